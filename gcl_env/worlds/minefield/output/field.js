// Draws the scenes of drawing.py's FieldFrames.
function painter(facts) {
  const MARGIN = 0.025, MOST_GRID_LINES = 64, MOST_AGENTS_NAMED = 12, MINE = "#222222", TARGET = "#c1121f";
  const HEADINGS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"];
  const scenes = [], cell = (1 - 2 * MARGIN) / facts.size, radius = Math.max(0.4 * cell, 0.004);

  const center = (x, y) => [MARGIN + (x + 0.5) * cell, MARGIN + (y + 0.5) * cell];
  const hue = number => facts.hues[number % facts.hues.length];
  const hasFailed = outcome => outcome !== facts.underWay && outcome !== facts.succeeded;

  function add(scene) {
    if (!scene.field) return scenes.push({...scenes.at(-1), ...scene});
    const {mines, target} = scene.field;
    const places = Array.from({length: mines.length / 2}, (_, i) => center(mines[2 * i], mines[2 * i + 1]));
    scenes.push({...scene, first: scenes.length, mines: places, target: center(...target)});
  }

  function draw(pen, index) {
    const scene = scenes[index], side = pen.canvas.width;
    const trace = points => { pen.beginPath(); for (const [x, y] of points) pen.lineTo(x * side, y * side); };
    const line = (points, color, width) => {
      trace(points);
      Object.assign(pen, {strokeStyle: color, lineWidth: width * side / 420}).stroke();
    };
    const disk = ([x, y], scale, color) => {
      pen.beginPath();
      pen.arc(x * side, y * side, scale * radius * side, 0, 2 * Math.PI);
      Object.assign(pen, {fillStyle: color}).fill();
    };
    const label = ([x, y], text, color, isBelow) => {
      const down = isBelow ? y < 0.92 : y < 0.08;
      const at = [Math.min(Math.max(x, 0.06), 0.94) * side, (y + (down ? 1 : -1) * (radius + 0.022)) * side];
      Object.assign(pen, {font: `${side / 30}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle"});
      Object.assign(pen, {strokeStyle: "white", lineWidth: side / 140}).strokeText(text, ...at);
      Object.assign(pen, {fillStyle: color}).fillText(text, ...at);
    };

    const gaps = facts.size <= MOST_GRID_LINES ? facts.size : 1;
    for (let i = 0; i <= gaps; i++) {
      const at = MARGIN + i / gaps * (1 - 2 * MARGIN);
      line([[at, MARGIN], [at, 1 - MARGIN]], "#d9dde2", 1);
      line([[MARGIN, at], [1 - MARGIN, at]], "#d9dde2", 1);
    }
    for (const mine of scene.mines) disk(mine, 0.7, MINE);
    for (const [scale, color] of [[1.1, TARGET], [0.75, "white"], [0.4, TARGET]]) disk(scene.target, scale, color);
    if (scene.mines.length) label(scene.mines[0], "mine", MINE, true);
    label(scene.target, "target", TARGET, true);

    const earlier = scenes.slice(scene.first, index + 1);
    scene.outcome.forEach((outcome, number) => {
      const trail = earlier.map(each => center(each.x[number], each.y[number])), [x, y] = trail.at(-1);
      line(trail, hue(number), 2);
      if (hasFailed(outcome)) {
        for (const tilt of [-radius, radius]) line([[x - radius, y - tilt], [x + radius, y + tilt]], hue(number), 3.5);
      } else {
        const angle = scene.heading[number] * Math.PI / 4;
        const corner = ([turn, reach]) => [x + reach * radius * Math.sin(angle + turn), y - reach * radius * Math.cos(angle + turn)];
        trace([[0, 1.1], [2.4, 1.1], [Math.PI, 0.35], [-2.4, 1.1]].map(corner));
        Object.assign(pen, {fillStyle: hue(number)}).fill();
      }
      if (scene.outcome.length <= MOST_AGENTS_NAMED) label([x, y], `agent_${number}`, hue(number), false);
    });
  }

  const key = () => [
    {mark: "➤", color: hue(0), text: "agent, with its trail"}, {mark: "✕", color: hue(0), text: "agent that failed"},
    {mark: "●", color: MINE, text: "mine"}, {mark: "◎", color: TARGET, text: "target"},
  ];

  function things(index) {
    const scene = scenes[index];
    const agents = Array.from(scene.outcome, (outcome, number) => ({
      at: center(scene.x[number], scene.y[number]),
      tell: () => `agent_${number}, facing ${HEADINGS[scene.heading[number]]}: ${facts.outcomes[outcome]}.`,
    }));
    return [...agents, {at: scene.target, tell: () => "The target."}, ...scene.mines.map(at => ({at, tell: () => "A mine."}))];
  }

  return {add, draw, key, things};
}
