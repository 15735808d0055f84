// Charts, drawn by Plotly. Titles and legends are plain HTML, which wraps on a narrow page.
const DASHES = {"-": [1, 0], "--": [8, 4], "-.": [8, 3, 2, 3], ":": [2, 3]};  // Pixels drawn and left out, in turn.

// Plotly reads tags in its labels.
const literal = text => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function lineSample({color, dashes}) {
  let end = 0;
  const stops = DASHES[dashes].map((length, i) => `${i % 2 ? "transparent" : color} ${end}px ${end += length}px`);
  return element("span", {className: "sample", style: `background: repeating-linear-gradient(to right, ${stops})`});
}

const legendOf = series => element("div", {className: "row legend"}, ...series.map(each => element("span", {}, lineSample(each), each.name)));

function plot(box, traces, {xaxis, yaxis, ...layout}) {
  const axis = ({title = "", ...rest}) => ({
    title: {text: literal(title), standoff: 6, font: {size: 12}}, automargin: true, fixedrange: true, zeroline: false, gridcolor: "#e8e8e8", ...rest,
  });
  return Plotly.react(box, traces, {
    width: box.clientWidth, height: box.clientHeight, margin: {l: 45, r: 12, t: 8, b: 38}, showlegend: false,
    font: {family: "system-ui, sans-serif", size: 12, color: "#1c2430"}, hoverlabel: {bgcolor: "white"},
    xaxis: axis(xaxis), yaxis: axis(yaxis), ...layout,
  }, {displayModeBar: false});
}

// Names on an axis stand at 0, 1, 2 and so on.
function namedTicks(names) {
  const tickvals = [...names.keys()].filter(i => i % Math.ceil(names.length / 12) === 0);
  return {tickvals, ticktext: tickvals.map(i => literal(names[i].length > 24 ? `${names[i].slice(0, 23)}…` : names[i]))};
}

function tracesOf(series, {steps, points, ticks} = {}) {
  const {x, value, low, high, color} = series, shape = steps ? "hv" : "linear";
  const text = Array.from(value, (y, i) => literal(`${series.name}${ticks ? ` at ${ticks[x[i]]}` : ""}: ${withInterval(y, low?.[i], high?.[i])}`));
  const line = {color, shape, width: 2, dash: series.dashes === "-" ? "solid" : DASHES[series.dashes].map(length => `${length}px`).join()};
  const mean = {x, y: value, text, line, mode: points || x.length === 1 ? "lines+markers" : "lines", hovertemplate: "%{text}<extra></extra>"};
  if (!low) return [mean];
  if (points) {
    const reach = ends => Array.from(ends, (end, i) => Math.abs(end - value[i]));
    return [{...mean, error_y: {array: reach(high), arrayminus: reach(low), color, thickness: 1}}];
  }
  const edge = {x, mode: "lines", line: {width: 0, shape}, hoverinfo: "skip"};
  return [{...edge, y: low}, {...edge, y: high, fill: "tonexty", fillcolor: `${color}33`}, mean];
}

// What all panels of a chart share as their scale.
function extent(arrays) {
  let least = Infinity, most = -Infinity;
  for (const array of arrays) for (const value of array) if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return least <= most ? [least, most] : [0, 1];
}

// The kinds of chart in charts.py. Each gives its legend, a way to draw one panel, and its numbers.
const CHART_KINDS = {
  lines(chart) {
    const all = chart.panels.flatMap(panel => panel.series);
    const [least, most] = extent(all.flatMap(series => [series.value, series.low, series.high])), pad = 0.04 * (most - least || 1);
    return {
      legend: legendOf([...new Map(all.map(series => [series.name, series])).values()]),
      draw: (box, panel) => plot(box, panel.series.flatMap(series => tracesOf(series, chart)), {
        xaxis: {title: chart.x_label, ...chart.ticks && namedTicks(chart.ticks)},
        yaxis: {title: chart.y_label.length <= 26 ? chart.y_label : "", range: [least - pad, most + pad]}, hovermode: "x unified",
      }),
      rows: () => [["panel", "series", chart.x_label, chart.y_label, "low", "high"], ...chart.panels.flatMap(panel => panel.series.flatMap(
        ({name, x, value, low, high}) => Array.from(x, (at, i) => [panel.title, name, chart.ticks?.[at] ?? at, value[i], low[i], high[i]])))],
    };
  },
  intervals({label, color, panels: [{names, value, low, high, expected}]}) {
    const y = [...names.keys()], reach = ends => Array.from(ends, (end, i) => Math.abs(end - value[i]));
    const text = y.map(i => withInterval(value[i], low[i], high[i]) + (Number.isNaN(expected[i]) ? "" : `, expected ${inWords(expected[i])}`));
    return {
      legend: expected.every(Number.isNaN) ? "" : element("div", {className: "legend"}, "A black bar marks the expected value."),
      draw(box) {
        box.style.height = `${50 + 44 * names.length}px`;
        plot(box, [
          {x: value, y, text, mode: "markers", marker: {color, size: 8}, hovertemplate: "%{text}<extra></extra>", error_x: {array: reach(high), arrayminus: reach(low), color}},
          {x: expected, y, mode: "markers", marker: {symbol: "line-ns-open", color: "black", size: 14}, hoverinfo: "skip"},
        ], {  // Names stand above their rows, where a narrow page has room for them.
          xaxis: {title: label}, yaxis: {showticklabels: false, tickvals: y, range: [names.length - 0.7, -0.8]}, margin: {l: 8, r: 12, t: 0, b: 38}, hovermode: "y",
          annotations: y.map(i => ({text: literal(names[i]), xref: "paper", x: 0, y: i - 0.45, showarrow: false})),
        });
      },
      rows: () => [["name", label, "low", "high", "expected"], ...y.map(i => [names[i], value[i], low[i], high[i], expected[i]])],
    };
  },
  maps(chart) {
    const [zmin, zmax] = extent(chart.panels.map(panel => panel.values));
    const cells = ({rows, columns, values}, each) => rows.map((row, i) => columns.map((column, j) => each(row, column, values[i * columns.length + j])));
    return {
      legend: "",
      draw: (box, panel) => plot(box, [{
        type: "heatmap", z: cells(panel, (row, column, value) => Number.isFinite(value) ? value : null), zmin, zmax, colorscale: "Viridis",
        text: cells(panel, (row, column, value) => literal(`${column}, ${row}: ${inWords(value)}`)), hovertemplate: "%{text}<extra></extra>",
        texttemplate: panel.values.length <= 36 ? "%{z:.3~r}" : "", colorbar: {thickness: 10},
      }], {
        xaxis: {title: chart.x_label, showgrid: false, ...namedTicks(panel.columns)},
        yaxis: {title: chart.y_label, showgrid: false, ...namedTicks(panel.rows)},
      }),
      rows: () => [["panel", chart.y_label, chart.x_label, chart.label], ...chart.panels.flatMap(panel => cells(panel, (...row) => [panel.title, ...row]).flat())],
    };
  },
};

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
  const {legend, draw, rows} = CHART_KINDS[chart.kind](chart);
  const plots = chart.panels.map(panel => element("div", {className: "plot"},
    element("div", {}, element("h3", {}, panel.title), element("div", {className: "small"}, notes.get(panel.title) ?? "")),
    lazyChart(box => draw(box, panel))));
  figure.querySelector("figcaption").append(csvButton(figure.dataset.name, rows));
  figure.append(legend, element("div", {className: plots.length > 2 ? "plots" : "plots few"}, ...plots));
}
