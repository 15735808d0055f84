// What every page needs. Text from data enters the page only through `element`, which never reads it as HTML.
const byId = id => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

const parse = json => JSON.parse(json, (_, value) => value?.typedArray ? new window[value.typedArray](bytesOf(value.base64).buffer) : value);

async function unpack(base64) {
  return parse(await new Response(new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip"))).text());
}

function inWords(value) {
  if (Number.isNaN(value)) return "n/a";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const digits = Number.isInteger(value) ? 0 : Math.abs(value) < 10 ? 3 : 1;
  return value.toLocaleString("en-US", {minimumFractionDigits: digits, maximumFractionDigits: digits});
}

// Only a time can be infinite.
const withInterval = (value, low = NaN, high) => (value === Infinity ? "not reached" : inWords(value)) + (Number.isNaN(low) ? "" : ` [${inWords(low)},\u00a0${inWords(high)}]`);

// A button that saves the rows that `rows()` gives.
function csvButton(name, rows) {
  const cell = value => {
    if (typeof value !== "string") return Number.isNaN(value) ? "" : value;
    return `"${value.replace(/^(?=[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;  // A spreadsheet must not see a formula.
  };
  const onclick = () => {
    const href = URL.createObjectURL(new Blob([rows().map(row => row.map(cell).join() + "\n").join("")], {type: "text/csv"}));
    element("a", {href, download: `${name}.csv`}).click();
  };
  return element("button", {className: "download", type: "button", onclick}, "Download CSV");
}

// Each of these is called whenever the page's width changes, and before and after printing.
const layouts = [];
{
  let width = innerWidth, closed = [];
  const layOut = () => layouts.forEach(each => each());
  addEventListener("resize", () => { if (width !== innerWidth) layOut(); width = innerWidth; });
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open], .screen-only)")];
    for (const details of closed) details.open = true;
    document.body.classList.add("printing");
    layOut();
  });
  addEventListener("afterprint", () => {
    for (const details of closed) details.open = false;
    document.body.classList.remove("printing");
    layOut();
  });
}
