const MOST_EVENTS_MARKED = 50, EVENT_COLOR = "#a3101a";

// Plays several learners' frames side by side. At each tick, a panel shows its latest frame.
class Player {
  ticks = [];
  panels = [];
  at = 0;
  isPlaying = false;
  // A live view sets these: whether other runs are about to be loaded, and how to fetch frames on the way to a time.
  isWaiting = false;
  supply = async time => {};

  constructor() {
    const moves = {
      first: () => this.go(0), back: () => this.go(this.at - 1), forward: () => this.go(this.at + 1),
      last: () => this.go(Infinity), play: () => this.isPlaying ? this.pause() : this.play(),
    };
    for (const [id, move] of Object.entries(moves)) byId(id).onclick = move;
    byId("scrub").oninput = event => this.go(event.target.valueAsNumber);
    byId("time").onchange = event => this.goToTime(event.target.valueAsNumber);
    const keys = {" ": moves.play, ArrowLeft: moves.back, ArrowRight: moves.forward, Home: moves.first, End: moves.last};
    const jumps = {ArrowLeft: () => this.jump(-1), ArrowRight: () => this.jump(1)};
    addEventListener("keydown", event => {
      const move = event.shiftKey ? jumps[event.key] : keys[event.key];
      // Space never presses the button that was clicked last, which would repeat a shock. Enter does.
      const isOwn = event.key !== " " && event.target.matches("input:not(#scrub), select");
      if (!move || isOwn || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      move();
    });
    const redraw = () => { if (this.ticks.length) { this.drawCurves(); this.show(this.at); } };
    byId("coloring").onchange = event => { this.chosenColoring = event.target.value; redraw(); };
    layouts.push(redraw);
  }

  // `setting` and the `runs` of `add` come from replay/page.py.
  load(setting) {
    for (const chart of byId("panels").querySelectorAll(".chart")) Plotly.purge(chart);
    Object.assign(this, {setting, ticks: [], times: [], at: 0, move: null, chart: element("div", {className: "chart over-time"})});
    this.panels = setting.panels.map(each => this.panelOf(each));
    const events = setting.events.map(({time, changes}) => element("li", {}, `From ${setting.unit} ${time}: ${changes}`));
    const curves = element("div", {},
      element("h3", {}, setting.measure, csvButton("curves", () => this.rows())), element("div", {className: "small"}, setting.definition),
      this.chart, legendOf(this.panels), element("ul", {id: "events"}, ...events));
    byId("panels").replaceChildren(...this.panels.map(panel => panel.box), curves);
    byId("unit").textContent = setting.unit;
    byId("explanation").textContent = setting.explanation;
  }

  rows() {
    const {unit, measure} = this.setting, rowsOf = (learner, curve, {x, value}) => Array.from(x, (time, i) => [learner, curve, time, value[i]]);
    return [["learner", "curve", unit, "value"], ...this.panels.flatMap(panel => [
      ...rowsOf(panel.name, measure, panel.curve),
      ...panel.colorings.map(name => this.curveOf(panel, name)).flatMap(({label, series}) => series.flatMap(each => rowsOf(panel.name, `${label}: ${each.name}`, each))),
    ])];
  }

  panelOf(given) {
    const [caption, description, key] = ["caption", "description small", "key"].map(className => element("p", {className}));
    const canvas = element("canvas", {role: "img"}), panel = {...given, caption, description, key, canvas, frames: [], label: element("div", {className: "small"}), chart: element("div", {className: "chart over-time"}), painter: painter(given.facts)};
    panel.box = element("div", {className: "panel"}, element("h3", {}, lineSample(given), given.name), caption, canvas, panel.label, panel.chart, key, description);
    const point = pointer => { panel.pointer = pointer; this.paint(panel); };
    canvas.onpointermove = canvas.onpointerdown = event => point([event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight]);
    canvas.onpointerleave = event => event.pointerType === "touch" || point(null);
    return panel;
  }

  // Each batch has further frames of all learners.
  extend(batches, isComplete = true) {
    for (const runs of batches) this.add(runs);
    this.isComplete = isComplete;
    if (!this.panels[0].colorings) this.offerColorings();
    byId("scrub").max = Math.round(this.ticks.length * (isComplete ? 1 : this.setting.end / this.times.at(-1))) - 1;
    this.drawCurves();
  }

  add(runs) {
    const times = new Map();
    runs.forEach(({frames, curve}, i) => {
      this.panels[i].curve = curve;
      for (const frame of frames) {
        this.panels[i].frames.push(frame);
        this.panels[i].painter.add(frame.scene);
        times.set(frame.tick, frame.time);
      }
    });
    for (const tick of [...times.keys()].sort((one, other) => one - other)) {
      this.ticks.push(tick);
      this.times.push(times.get(tick));
    }
  }

  offerColorings() {
    for (const panel of this.panels) panel.colorings = panel.painter.colorings?.() ?? [];
    const longestFirst = this.panels.map(panel => panel.colorings).sort((one, other) => other.length - one.length), names = [...new Set(longestFirst.flat())];
    byId("coloring").replaceChildren(...names.map(name => new Option(name, name, false, name === this.chosenColoring)));
    byId("coloring").parentElement.hidden = names.length < 2;
  }

  // A learner that plays alone has no groups, and keeps its own first coloring.
  coloringOf({colorings}) {
    return colorings.find(name => name === byId("coloring").value) ?? colorings[0];
  }

  curveOf({painter, frames}, coloring) {
    const x = frames.map(frame => frame.time), curve = painter.curve(coloring);
    return {...curve, series: curve.series.map(each => ({x, dashes: "-", ...each}))};
  }

  drawCurves() {
    this.drawOverTime(this.chart, {series: this.panels.map(panel => ({...panel, ...panel.curve})), within: [0, 1]});
    for (const panel of this.panels) {
      if (panel.chart.hidden = !panel.colorings.length) continue;
      const curve = this.curveOf(panel, this.coloringOf(panel));
      panel.label.textContent = curve.label;
      this.drawOverTime(panel.chart, curve);
    }
  }

  drawOverTime(box, {series, within}) {
    const {unit, end, events} = this.setting, [least, most] = extent([within, ...series.map(each => each.value)]), margin = 0.03 * (most - least || 1);
    const shapes = events.slice(0, MOST_EVENTS_MARKED).map(({time, names}) => ({
      type: "line", x0: time, x1: time, yref: "paper", y0: 0, y1: 1, line: {color: EVENT_COLOR, width: 1},
      label: {text: literal(names), textangle: -90, textposition: "end", xanchor: "right", yanchor: "top", font: {color: EVENT_COLOR, size: 11}},
    }));
    const layout = {xaxis: {range: [0, end], automargin: false}, yaxis: {automargin: false}, shapes};
    drawSeries(box, {xLabel: unit, scale: [least - margin, most + margin]}, {series}, layout, point => this.goToTime(point.x));
  }

  show(at) {
    this.at = byId("scrub").value = Math.max(0, Math.min(at, this.ticks.length - 1));
    const time = this.times[this.at];
    if (document.activeElement !== byId("time") || !this.isPlaying) byId("time").value = time;
    byId("panels").style.setProperty("--now", time / this.setting.end);
    for (const panel of this.panels) {
      panel.index = Math.max(0, panel.frames.findLastIndex(frame => frame.tick <= this.ticks[this.at]));
      panel.canvas.ariaLabel = panel.caption.textContent = panel.frames[panel.index].caption;
      panel.key.replaceChildren(...panel.painter.key(panel.index, this.coloringOf(panel)).map(({mark = "●", color = "inherit", text, share}) => element("span", {},
        element("span", {style: `color: ${color}`}, mark), ` ${text} `, share === undefined ? "" : element("b", {}, percent(share)))));
      this.paint(panel);
    }
  }

  paint(panel) {
    const {canvas, painter, index, pointer, description} = panel;
    const side = Math.round(canvas.clientWidth * devicePixelRatio) || 1, pen = canvas.getContext("2d");
    if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
    if (!this.setting.isPictures) pen.clearRect(0, 0, side, side);
    painter.draw(pen, index, this.coloringOf(panel));
    let nearest = null, reach = 0.05;
    for (const thing of pointer ? painter.things(index) : []) {
      const distance = Math.hypot(thing.at[0] - pointer[0], thing.at[1] - pointer[1]);
      if (distance < reach) [nearest, reach] = [thing, distance];
    }
    description.textContent = nearest?.tell() ?? (this.setting.isPictures ? "" : "Point at an agent to learn about it.");
    if (nearest) {
      pen.beginPath();
      pen.arc(nearest.at[0] * side, nearest.at[1] * side, 0.025 * side, 0, 2 * Math.PI);
      Object.assign(pen, {strokeStyle: "#1c2430", lineWidth: side / 300}).stroke();
    }
  }

  // Fetches frames until `isLoaded()`, and shows how far it has come. False if another move has taken over meanwhile.
  async reach(time, isLoaded) {
    this.pause();
    const move = this.move = Symbol();
    while (this.move === move && !this.isComplete && !isLoaded()) {
      this.show(Infinity);
      await this.supply(time);
    }
    return this.move === move;
  }

  async go(at) {
    if (await this.reach(this.setting.end * Math.min(1, at / byId("scrub").max || 0), () => at < this.ticks.length)) this.show(at);
  }

  // To the first frame of the nearest time that the replay has.
  async goToTime(time) {
    if (Number.isNaN(time)) return this.go(this.at);
    if (!await this.reach(time, () => time <= this.times.at(-1))) return;
    const gaps = this.times.map(each => Math.abs(each - time));
    this.show(gaps.indexOf(extent([gaps])[0]));
  }

  // By ten frames, or to the next time where a time has several frames, as a trial has.
  jump(direction) {
    const now = this.times[this.at], first = this.times.indexOf(now), last = this.times.lastIndexOf(now);
    this.go(first === last ? this.at + 10 * direction : direction > 0 ? last + 1 : this.times.indexOf(this.times[Math.max(first - 1, 0)]));
  }

  async play() {
    const move = this.isPlaying = Symbol(), isAtLast = () => this.at >= this.ticks.length - 1;
    this.move = null;
    byId("play").textContent = "Pause";
    if (isAtLast() && this.isComplete) this.show(0);
    for (let due = performance.now(); this.isPlaying === move;) {
      const lingers = this.panels.every(panel => panel.frames[panel.index]?.lingers);
      due = Math.max(due + (lingers ? 4000 : 1000) / byId("speed").value, performance.now());
      if (!this.isComplete && this.at + 8 >= this.ticks.length) this.supply(0);
      await new Promise(resolve => setTimeout(resolve, due - performance.now()));
      if (this.isPlaying !== move || this.isWaiting) continue;
      if (!isAtLast()) this.show(this.at + 1);
      else if (this.isComplete) this.pause();
    }
  }

  pause() {
    this.isPlaying = this.move = false;
    byId("play").textContent = "Play";
  }
}

function extent(arrays) {
  let least = Infinity, most = -Infinity;
  for (const array of arrays) for (const value of array) if (Number.isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return [least, most];
}

// Only all is 100%, and only none is 0%.
const percent = share => share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
