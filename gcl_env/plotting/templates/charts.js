// Draws the charts of charts.py with Plotly. Titles, legends and tooltips are plain HTML, which wraps on a narrow page.
const DASHES = {"-": [1, 0], "--": [8, 4], "-.": [8, 3, 2, 3], ":": [2, 3]};  // Pixels drawn and left out, in turn.
const SYMBOLS = {"●": "circle", "■": "square", "◆": "diamond", "✚": "cross", "★": "star"};
const LETTER_WIDTH = 7.2, LINE_HEIGHT = 16;

// Plotly reads tags in its labels.
const literal = text => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function lineSample({color, dashes}) {
  let end = 0;
  const stops = DASHES[dashes].map((length, i) => `${i % 2 ? "transparent" : color} ${end}px ${end += length}px`);
  return element("span", {className: "sample", style: `background: repeating-linear-gradient(to right, ${stops})`});
}

const markerSample = ({color, marker}) => element("span", {className: "marker", style: `color: ${color}`}, marker);
const legendOf = (series, sample = lineSample) => element("div", {className: "row legend"}, ...series.map(each => element("span", {}, sample(each), each.name)));

// The lines of a text that must fit in so many pixels.
function linesOf(text, width) {
  const letters = Math.max(6, Math.floor(width / LETTER_WIDTH));
  return text.match(new RegExp(`.{1,${letters}}$|.{0,${letters - 1}}[ (]|.{${letters}}`, "gsu")) ?? [""];
}
const wrapped = (text, width) => linesOf(text, width).map(line => literal(line.trim())).join("<br>");

function showTip(event, heading, ...lines) {
  const tip = byId("tip"), {clientX, clientY} = event?.changedTouches?.[0] ?? event;
  tip.replaceChildren(element("b", {}, heading), ...lines);
  tip.hidden = false;
  const beside = (pointer, size, room) => `${Math.max(4, pointer + 18 + size < room ? pointer + 14 : pointer - 14 - size)}px`;
  const {clientWidth, clientHeight} = document.documentElement;
  Object.assign(tip.style, {left: beside(clientX, tip.offsetWidth, clientWidth), top: beside(clientY, tip.offsetHeight, clientHeight)});
}
const hideTip = () => byId("tip").hidden = true;
addEventListener("scroll", hideTip);

// `tell` gives the heading and the lines of the tooltip for a point of a trace.
function plot(box, traces, {xaxis, yaxis, ...layout}, tell, onclick = () => {}) {
  const axis = ({title = "", ...rest}, length) => ({
    title: {text: wrapped(title, length), standoff: 6, font: {size: 12}}, automargin: true, fixedrange: true, zeroline: false, gridcolor: "#e8e8e8", ...rest,
  });
  Plotly.react(box, traces.map(trace => ({hoverinfo: "skip", ...trace})), {
    width: box.clientWidth, height: box.clientHeight, margin: {l: 45, r: 12, t: 8, b: 38}, showlegend: false, hoverdistance: -1,
    font: {family: "system-ui, sans-serif", size: 12, color: "#1c2430"},
    xaxis: axis(xaxis, box.clientWidth - 60), yaxis: axis(yaxis, box.clientHeight - 40), ...layout,
  }, {displayModeBar: false});
  const point = ({event, points}) => showTip(event, ...tell(points[0]));
  const handlers = {plotly_hover: point, plotly_unhover: hideTip, plotly_click: click => { point(click); onclick(click.points[0]); }};
  for (const [name, handler] of Object.entries(handlers)) {
    box.removeAllListeners(name);
    box.on(name, handler);
  }
}

// An axis with names at some of its places, each wrapped to a width. Plotly would hide those that pass its edge.
function namedAxis(title, ticks, width) {
  return {title, tickvals: ticks.map(([place]) => place), ticktext: ticks.map(([, name]) => wrapped(name, width)), ticklabeloverflow: "allow", showgrid: false};
}

// The same down the side of a box, which it makes tall enough.
function sideAxis(box, title, ticks, count, {leastRow = 0, below = 60}) {
  const width = 0.4 * box.clientWidth, lines = Math.max(...ticks.map(([, name]) => linesOf(name, width).length));
  box.style.height = `${below + ticks.length * (Math.max(lines * LINE_HEIGHT, leastRow) + 10)}px`;
  return {...namedAxis(title, ticks, width), range: [count - 0.5, -0.5], ticklabelstandoff: 6};
}

function lineOf({color, dashes}, shape) {
  return {color, shape, width: 2, dash: dashes === "-" ? "solid" : DASHES[dashes].map(length => `${length}px`).join()};
}

function bandTraces(series, {kind}) {
  const {x, value, start, end, color} = series, shape = kind === "steps" ? "hv" : "linear";
  const mean = {x, y: value, line: lineOf(series, shape), mode: x.length === 1 ? "lines+markers" : "lines"};
  const edge = {x, mode: "lines", line: {width: 0, shape}};
  return start ? [{...edge, y: start}, {...edge, y: end, fill: "tonexty", fillcolor: `${color}33`}, mean] : [mean];
}

function barTraces(series, {kind, scale}) {
  const {place, point, start, end, low, color} = series, inRows = kind === "rows", all = [...place.keys()];
  const at = (places, values) => inRows ? {x: values, y: places} : {x: places, y: values};
  const bars = {...at(all.flatMap(i => [place[i], place[i], null]), all.flatMap(i => [start[i], end[i], null])), mode: "lines", line: {color, width: 1.3}};
  const arrows = [start, end].map((ends, side) => {
    const cut = all.filter(i => ends[i] === scale[side]), symbol = `triangle-${(inRows ? ["left", "right"] : ["down", "up"])[side]}`;
    return {...at(cut.map(i => place[i]), cut.map(i => ends[i])), name: "arrows", mode: "markers", marker: {color, symbol, size: 9}, cliponaxis: false};
  });
  const marker = {symbol: SYMBOLS[series.marker], size: 7, color: all.map(i => Number.isNaN(low[i]) ? "white" : color), line: {color, width: 1.2}};
  return [bars, ...arrows, {...at(place, point), marker, line: lineOf(series), mode: inRows ? "markers" : "lines+markers"}];
}

// One panel of a Chart. The pointer chooses one x, and the tooltip has every series at that very x.
function drawSeries(box, chart, {series}, layout = {}, onclick) {
  const {kind, names, xLabel, yLabel, scale} = chart, inRows = kind === "rows";
  const xs = [...new Set(series.flatMap(each => [...each.x]))], middle = xs.map(() => (scale[0] + scale[1]) / 2);
  const targets = {x: inRows ? middle : xs, y: inRows ? xs : middle, mode: "lines", opacity: 0, hoverinfo: "none"};
  const traces = [...series.flatMap(each => (inRows || kind === "points" ? barTraces : bandTraces)(each, chart)), targets];
  const values = {title: yLabel, range: [...scale]}, spike = {showspikes: true, spikemode: "across", spikethickness: -1, spikecolor: "#55606e"};
  const axes = !inRows ? {xaxis: {title: xLabel, ...spike, ...chart.isLog && {type: "log", dtick: 1, exponentformat: "none"}, ...layout.xaxis}, yaxis: {...values, ...layout.yaxis}} : {
    xaxis: values, yaxis: sideAxis(box, xLabel, chart.ticks, names.length, {leastRow: Math.min(8 * series.length, 100)}),
    shapes: chart.ticks.slice(1).map(([row]) => ({type: "line", xref: "paper", x0: 0, x1: 1, y0: row - 0.5, y1: row - 0.5, layer: "below", line: {color: "#cfd5dc", width: 1}})),
  };
  plot(box, traces, {...layout, ...axes, hovermode: inRows ? "y" : "x"}, point => {
    const x = xs[point.pointIndex], present = series.map(each => [each, each.x.indexOf(x)]).filter(([, i]) => i >= 0);
    const line = ([each, i]) => element("div", {}, (inRows ? markerSample : lineSample)(each), `${each.name}: ${withInterval(each.value[i], each.low?.[i], each.high?.[i])}`);
    return [inRows ? names[x] : `${xLabel} ${x}`, ...present.map(line)];
  }, onclick);
}

const seriesRows = ({xLabel, yLabel, names, panels}) => [["panel", "series", xLabel || "name", yLabel, "low", "high"], ...panels.flatMap(
  ({title, series}) => series.flatMap(({name, x, value, low, high}) => Array.from(x, (at, i) => [title, name, names[at] ?? at, value[i], low[i], high[i]])))];

const cellsOf = ({rows, columns, values}, each) => rows.map((row, i) => columns.map((column, j) => each(values[i * columns.length + j], row, column)));

function drawMap(box, {xLabel, yLabel, label, scale: [zmin, zmax]}, panel) {
  const {rows, columns, rowTicks, columnTicks, values} = panel, column = 0.45 * box.clientWidth / columnTicks.length;
  const longest = LETTER_WIDTH * Math.max(...columnTicks.map(([, name]) => name.length)), isUpright = column < Math.min(longest, 110);
  const yaxis = sideAxis(box, yLabel, rowTicks, rows.length, {leastRow: 110 / rowTicks.length, below: 70 + Math.min(longest, 200) * (isUpright || 0.3)});
  plot(box, [{
    type: "heatmap", z: cellsOf(panel, value => Number.isFinite(value) ? value : null), zmin, zmax, colorscale: "Viridis", hoverinfo: "none",
    texttemplate: values.length <= 64 && 0.45 * box.clientWidth / columns.length > 26 ? "%{z:.3~r}" : "", colorbar: {thickness: 10},
  }], {xaxis: {...namedAxis(xLabel, columnTicks, isUpright ? 200 : 1.4 * column), tickangle: isUpright ? -90 : 0}, yaxis}, ({x, y}) => [
    `${xLabel} ${columns[x]}, ${yLabel} ${rows[y]}`, element("div", {}, `${label}: ${withInterval(values[y * columns.length + x])}`),
  ]);
}

const mapRows = ({xLabel, yLabel, label, panels}) => [["panel", yLabel, xLabel, label], ...panels.flatMap(
  panel => cellsOf(panel, (value, row, column) => [panel.title, row, column, value]).flat())];

// A box that is drawn once it comes near the screen or is printed, and again when its width changes.
function lazyChart(draw) {
  const box = element("div", {className: "chart"});
  let isNear = false, width = 0;
  const update = () => {
    if (box.clientWidth && box.clientWidth !== width && (isNear || document.body.classList.contains("printing"))) {
      width = box.clientWidth;
      draw(box);
    }
  };
  new IntersectionObserver(entries => { isNear = entries.at(-1).isIntersecting; update(); }, {rootMargin: "300px"}).observe(box);
  layouts.push(update);
  return box;
}

// `notes` say what a panel's title means.
function showChart(figure, chart, notes) {
  const isMaps = chart.kind === "maps", hasNames = isMaps || chart.kind === "rows";
  const plots = chart.panels.map(panel => element("div", {className: "plot"},
    element("div", {}, element("h3", {}, panel.title), element("div", {className: "small"}, notes.get(panel.title) ?? "")),
    lazyChart(box => (isMaps ? drawMap : drawSeries)(box, chart, panel))));
  const series = new Map(chart.panels.flatMap(panel => panel.series ?? []).map(each => [each.name, each]));
  figure.querySelector("figcaption").append(csvButton(figure.dataset.name, () => (isMaps ? mapRows : seriesRows)(chart)));
  figure.append(legendOf([...series.values()], hasNames ? markerSample : lineSample), element("div", {className: plots.length > 2 && !hasNames ? "plots" : "plots few"}, ...plots));
}
