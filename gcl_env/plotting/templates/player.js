// Plays several learners' frames side by side. At each tick, a panel shows its latest frame.
class Player {
  ticks = [];
  panels = [];
  at = 0;
  isPlaying = false;
  supply = async () => {};  // A live view fetches more frames here.

  constructor() {
    const moves = {
      first: () => this.go(0), back: () => this.go(this.at - 1), forward: () => this.go(this.at + 1),
      last: () => this.go(this.ticks.length - 1), play: () => this.isPlaying ? this.pause() : this.play(),
    };
    for (const [id, move] of Object.entries(moves)) byId(id).onclick = move;
    byId("scrub").oninput = event => this.go(event.target.valueAsNumber);
    byId("time").onchange = event => this.goToTime(event.target.valueAsNumber);
    const keys = {" ": moves.play, ArrowLeft: moves.back, ArrowRight: moves.forward, Home: moves.first, End: moves.last};
    const jumps = {ArrowLeft: () => this.jump(-1), ArrowRight: () => this.jump(1)};
    addEventListener("keydown", event => {
      const move = event.shiftKey ? jumps[event.key] : keys[event.key];
      const isOwn = event.target.matches("input:not(#scrub), select") || (event.key === " " && event.target.matches("summary, button:not(.playback *)"));
      if (!move || isOwn || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      move();
    });
    layouts.push(() => { if (this.ticks.length) { this.drawCurves(); this.show(this.at); } });
  }

  // `setting` and the `runs` of `extend` come from replay/page.py.
  load(setting) {
    if (this.chart) Plotly.purge(this.chart);
    Object.assign(this, {setting, ticks: [], times: [], at: 0, chart: element("div", {className: "chart"})});
    this.panels = setting.panels.map(each => this.panelOf(each));
    const rows = () => [["learner", setting.unit, setting.measure], ...this.panels.flatMap(({name, curve}) => Array.from(curve.x, (x, i) => [name, x, curve.value[i]]))];
    this.cursor = element("div", {style: "position: absolute; border-left: 1px solid #1c2430; pointer-events: none"});
    const curves = element("div", {style: "position: relative"},
      element("h3", {}, setting.measure, csvButton("curves", rows)), element("div", {className: "small"}, setting.definition),
      this.chart, this.cursor, legendOf(this.panels));
    byId("panels").replaceChildren(...this.panels.map(panel => panel.box), curves);
    byId("unit").textContent = setting.unit;
    byId("explanation").textContent = setting.explanation;
  }

  panelOf(given) {
    const [caption, description, key] = ["caption", "description small", "key"].map(className => element("p", {className}));
    const canvas = element("canvas", {role: "img"}), panel = {...given, caption, description, key, canvas, frames: [], painter: painter(given.facts)};
    panel.box = element("div", {className: "panel"}, element("h3", {}, lineSample(given), given.name), caption, canvas, key, description);
    const point = pointer => { panel.pointer = pointer; this.paint(panel); };
    canvas.onpointermove = canvas.onpointerdown = event => point([event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight]);
    canvas.onpointerleave = event => event.pointerType === "touch" || point(null);
    return panel;
  }

  extend(runs) {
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
    byId("scrub").max = this.ticks.length - 1;
    this.drawCurves();
  }

  drawCurves() {
    const {unit, end} = this.setting, [least, most] = extent([[0, 1], ...this.panels.map(panel => panel.curve.value)]);
    this.axis = {left: 45, width: this.chart.clientWidth - 45 - 12, end};
    plot(this.chart, this.panels.flatMap(panel => tracesOf({...panel, ...panel.curve})), {
      xaxis: {title: unit, range: [0, end], automargin: false}, yaxis: {range: [least, 1.03 * most], automargin: false},
      hovermode: "x unified", shapes: (this.setting.marks ?? []).map(x => ({type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: {color: "#c1121f", width: 1}})),
    });
    this.chart.removeAllListeners("plotly_click");
    this.chart.on("plotly_click", event => this.goToTime(event.points[0].x));
  }

  show(at) {
    this.at = byId("scrub").value = Math.max(0, Math.min(at, this.ticks.length - 1));
    const time = this.times[this.at], {left, width, end} = this.axis;
    if (document.activeElement !== byId("time") || !this.isPlaying) byId("time").value = time;
    Object.assign(this.cursor.style, {left: `${left + width * time / end}px`, top: `${this.chart.offsetTop + 8}px`, height: `${this.chart.clientHeight - 46}px`});
    for (const panel of this.panels) {
      panel.index = Math.max(0, panel.frames.findLastIndex(frame => frame.tick <= this.ticks[this.at]));
      panel.canvas.ariaLabel = panel.caption.textContent = panel.frames[panel.index].caption;
      panel.key.replaceChildren(...panel.painter.key(panel.index).map(({mark = "●", color = "inherit", text, share}) => element("span", {},
        element("span", {style: `color: ${color}`}, mark), ` ${text} `, share === undefined ? "" : element("b", {}, percent(share)))));
      this.paint(panel);
    }
  }

  paint({canvas, painter, index, pointer, description}) {
    const side = Math.round(canvas.clientWidth * devicePixelRatio) || 1, pen = canvas.getContext("2d");
    if (canvas.width !== side || canvas.height !== side) canvas.width = canvas.height = side;
    if (!this.setting.isPictures) pen.clearRect(0, 0, side, side);
    painter.draw(pen, index);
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

  async go(at) {
    this.pause();
    if (at >= this.ticks.length) await this.supply();
    if (this.ticks.length) this.show(at);
  }

  // To the first frame of the nearest time that the replay has.
  goToTime(time) {
    const gaps = this.times.map(each => Math.abs(each - time));
    this.go(Number.isNaN(time) ? this.at : gaps.indexOf(extent([gaps])[0]));
  }

  // By ten frames, or to the next time where a time has several frames, as a trial has.
  jump(direction) {
    const now = this.times[this.at], first = this.times.indexOf(now), last = this.times.lastIndexOf(now);
    this.go(first === last ? this.at + 10 * direction : direction > 0 ? last + 1 : this.times.indexOf(this.times[Math.max(first - 1, 0)]));
  }

  async play() {
    const turn = this.isPlaying = Symbol(), hasEnded = () => this.at >= this.ticks.length - 1;
    byId("play").textContent = "Pause";
    if (hasEnded()) await this.supply();
    if (hasEnded() && this.ticks.length) this.show(0);
    for (let due = performance.now(); this.isPlaying === turn;) {
      const lingers = this.panels.every(panel => panel.frames[panel.index]?.lingers);
      due = Math.max(due + (lingers ? 4000 : 1000) / byId("speed").value, performance.now());
      const supplied = this.at + 8 >= this.ticks.length && this.supply();
      await new Promise(resolve => setTimeout(resolve, due - performance.now()));
      if (hasEnded()) await supplied;
      if (this.isPlaying === turn) hasEnded() ? this.pause() : this.show(this.at + 1);
    }
  }

  pause() {
    this.isPlaying = false;
    byId("play").textContent = "Play";
  }
}

// Only all is 100%, and only none is 0%.
const percent = share => share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
