// The report's charts, its definitions, and the places where a reader looks up estimates and tests.
function main({charts, scenarios, measures, scenario, summary, tests}) {
  const notes = new Map(Object.entries(scenarios));
  for (const figure of document.querySelectorAll("figure")) showChart(figure, charts[figure.dataset.name], notes);
  const terms = [...Object.values(measures).map(({label, definition}) => [label, definition]), ...notes];
  for (const section of document.querySelectorAll(".results")) define(section, terms);
  const about = {measures, notes, first: {scenario, measure: Object.keys(measures)[0]}};
  if (tests) {
    showTests("differences", tests.differences, "learner", "scenario", about);
    showTests("contrasts", tests.contrasts, "scenario", "learner", about);
  }
  showSummary(summary, about);
  document.querySelectorAll("h2").forEach((heading, i) => {
    heading.id = `section-${i + 1}`;
    document.querySelector("nav").append(element("a", {href: `#${heading.id}`}, heading.textContent.replace(/ \(\*.*/, "")));
  });
  layouts.unshift(fitTables);
  fitTables();
  for (const details of document.querySelectorAll("details")) details.ontoggle = fitTables;
}

// Beneath a table, explain the measures and scenarios that it names.
function define(section, terms) {
  const cells = new Set(Array.from(section.querySelectorAll("th, td"), cell => cell.textContent.trim()));
  const heading = section.querySelector("h2").textContent.toLowerCase();
  const isNamed = term => cells.has(term) || heading === term.toLowerCase() || heading.startsWith(`${term} by `);
  const named = terms.filter(([term, text]) => text && isNamed(term));
  section.append(element("dl", {}, ...named.map(([term, text]) => element("div", {}, element("dt", {}, term), element("dd", {}, text)))));
}

function fitTables() {
  const tables = [...document.querySelectorAll("table")];
  for (const table of tables) table.classList.remove("stacked");
  const room = document.querySelector("h1").offsetWidth;
  const isCramped = table => room < 600 && [...table.rows].some(row => row.offsetHeight > 140);
  for (const table of tables.filter(table => table.offsetWidth > room || isCramped(table))) {
    const headings = Array.from(table.querySelectorAll("th"), cell => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) {
      cell.dataset.heading = headings[cell.cellIndex];
      cell.classList.toggle("blank", !cell.textContent.trim());
    }
    table.classList.add("stacked");
  }
}

function tableOf(headings, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));
  return element("table", {}, element("thead", {}, row("th", headings)), element("tbody", {}, ...rows.map(cells => row("td", cells))));
}

const distinct = values => [...new Set(values)];

// Menus for some columns of a table, each of which narrows the next. `show` makes elements of the rows that remain.
function chooser(name, columns, keys, {measures, first}, show) {
  const names = Object.keys(columns), all = Array.from(columns.measure, (_, i) => Object.fromEntries(names.map(key => [key, columns[key][i]])));
  if (!all.length) return;
  const menus = keys.map(key => element("select", {name: key, onchange: update})), found = element("div");
  const download = csvButton(name, () => [names, ...all.map(Object.values)]);
  byId(name).append(element("div", {className: "row"}, ...menus.map(menu => element("label", {}, `${menu.name} `, menu)), download), found);
  function update() {
    let rows = all;
    for (const menu of menus) {
      const values = distinct(rows.map(row => row[menu.name])), wanted = [menu.value, first[menu.name]].find(value => values.includes(value));
      menu.replaceChildren(...values.map(value => new Option(menu.name === "measure" ? measures[value].label : value, value)));
      menu.value = wanted ?? values[0];
      menu.parentElement.hidden = values.length === 1 && values[0] === "default";
      rows = rows.filter(row => row[menu.name] === menu.value);
    }
    found.replaceChildren(...show(rows));
    fitTables();
  }
  update();
}

// The tests of one `subject`, a learner or a scenario, against each other one.
function showTests(name, columns, subject, fixed, about) {
  if (!columns) return byId(name).append(element("p", {}, `There are too many tests for a page. All are in ${name}.csv.`));
  chooser(name, columns, [fixed, "measure", subject], about, rows => {
    const [row] = rows, {label, definition, isTime} = about.measures[row.measure];
    const level = each => `${Number((100 - (100 - 100 * each.confidence).toPrecision(2)).toFixed(12))}% interval`;
    const difference = each => Number.isNaN(each.low) ? `${inWords(each.difference)}, with no interval` : `${withInterval(each.difference, each.low, each.high)} (${level(each)})`;
    const advice = each => each.needed ? `; a test needs ${inWords(each.needed)} ${each.unit}s` : "";
    const table = tableOf(["against", `${row[subject]} is`, `${isTime ? "median " : ""}difference in ${label}`, "corrected p-value", "probability of improvement"],
      rows.map(each => [each.other, each.verdict + advice(each), difference(each), each.p_value < 0.001 ? "< 0.001" : inWords(each.p_value), `${Math.round(100 * each.probability_of_improvement)}%`]));
    const where = about.notes.has(row.scenario) ? ` ${row.scenario}: ${about.notes.get(row.scenario)}` : "";
    const reading = "The probability of improvement is the chance that it does better than the other in a run, with ties counting half.";
    return [table, element("p", {className: "small"}, `${label}: ${definition} ${reading}`, element("br"), where)];
  });
}

function showSummary(columns, about) {
  chooser("summary", columns, ["scenario"], about, rows => {
    const learners = distinct(rows.map(row => row.learner));
    const cell = (row, isTime) => !row ? "" : !isTime ? withInterval(row.value, row.low, row.high)
      : `${Number.isFinite(row.value) ? withInterval(row.value, row.low, row.high) : "not reached"} (${Math.round(100 * row.reached)}%)`;
    const body = Object.entries(about.measures).flatMap(([name, {label, definition, isTime}]) => {
      const own = new Map(rows.filter(row => row.measure === name).map(row => [row.learner, row]));
      return own.size ? [[label, ...learners.map(learner => cell(own.get(learner), isTime)), element("span", {className: "small"}, definition)]] : [];
    });
    return [tableOf(["measure", ...learners, "meaning"], body), element("p", {className: "small"}, about.notes.get(rows[0].scenario) ?? "")];
  });
}
