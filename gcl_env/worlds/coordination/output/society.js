// Draws the scenes of frames.py.
function painter(facts) {
  const MOST_PAIRS_DRAWN = 500, MOST_THICK_LINKS = 2000, MOST_CURVES = 12, INK = "#1c2430";
  const LOW_SHADE = [240, 200, 60], HIGH_SHADE = [50, 20, 120];
  const scenes = [], agents = new Map(), places = new Map();
  const edges = [], present = new Map();  // An edge lasts from the scene `first` until just before the scene `end`.
  const marks = new Map();  // Those that the key must explain.
  const linkLayer = document.createElement("canvas");
  let linkLayerOf = -1;
  const ranges = facts.traits.map(({bounds}) => extent([bounds]));  // Of each trait, widened by the values that occur.
  const peaks = new Map();  // The largest share that each action has had.

  const hue = action => facts.hues[action % facts.hues.length];
  const placeOf = number => places.get(agents.get(number)?.node);
  const actionName = (scene, action) => scene.shares.names[action] ?? `action ${action}`;

  const groupName = group => scenes[0].groupNames[group];
  const traitOf = (scene, row, trait) => scene.traits[row * ranges.length + trait];
  const rounded = value => Number(value.toPrecision(5));

  // Each gives an agent's color, the key, and the chart over time.
  const byAction = {
    color: (scene, row) => hue(scene.played[row]),
    key(scene) {
      const {actions, values} = scene.shares, rest = 1 - values.reduce((sum, share) => sum + share);
      const entries = actions.map((action, i) => ({color: hue(action), text: actionName(scene, action), share: values[i]}));
      return rest > 1e-9 ? [...entries, {mark: "…", text: "others", share: rest}] : entries;
    },
    curve() {  // Of many actions, a scene has only the most played. The curve of another has a gap there.
      const shown = [...peaks.keys()].sort((one, other) => peaks.get(other) - peaks.get(one)).slice(0, MOST_CURVES).sort((one, other) => one - other);
      const series = shown.map(action => ({
        name: actionName(scenes[0], action), color: hue(action), value: scenes.map(({shares}) => shares.values[shares.actions.indexOf(action)] ?? NaN),
      }));
      return {label: "share of each action", within: [0, 1], series};
    },
  };
  const byGroup = {
    color: (scene, row) => hue(scene.group[row]),
    key: scene => Array.from(scene.groupShares, (share, group) => ({color: hue(group), text: groupName(group), share})),
    curve() {
      const series = scenes[0].groupNames.map((name, group) => ({name, color: hue(group), value: scenes.map(scene => scene.groupShares[group])}));
      return {label: "share of each group", within: [0, 1], series};
    },
  };
  function byTrait({name}, trait) {
    const shade = value => {
      const [least, most] = ranges[trait], share = (value - least) / (most - least || 1);
      return `rgb(${LOW_SHADE.map((low, i) => Math.round(low + share * (HIGH_SHADE[i] - low)))})`;
    };
    return {
      color: (scene, row) => shade(traitOf(scene, row, trait)),
      key: scene => [...ranges[trait].map(end => ({color: shade(end), text: `${name} ${rounded(end)}`})), {mark: "", text: `mean ${inWords(scene.traitMeans[trait])}`}],
      curve: () => ({label: `mean ${name}`, within: ranges[trait], series: [{name, color: INK, value: scenes.map(scene => scene.traitMeans[trait])}]}),
    };
  }
  const byName = new Map([["action", byAction], ["group", byGroup], ...facts.traits.map((each, trait) => [`trait ${each.name}`, byTrait(each, trait)])]);

  function colorings() {
    const strategies = [...byName.keys()].slice(scenes[0].groupNames.length ? 1 : 2);
    return facts.passesStrategies ? [...strategies, "action"] : ["action", ...strategies];
  }

  function add(scene) {
    const index = scenes.length, dead = new Set(scene.died), before = scenes.at(-1)?.living ?? new Int32Array();
    const opened = new Set(), living = dead.size ? before.filter(number => !dead.has(number)) : before;
    const vacated = new Set([...dead].map(number => agents.get(number).node));
    scene.born.forEach((number, i) => {
      const node = scene.nodes[i];
      agents.set(number, {node, parent: scene.parents[i]});
      if (!vacated.delete(node)) opened.add(node);
      places.set(node, [scene.points[2 * i], scene.points[2 * i + 1]]);
    });
    const now = {...scene, living, joined: [], cut: [], losesEdges: false};
    if (scene.born.length) {
      now.living = new Int32Array(living.length + scene.born.length);
      now.living.set(living);
      now.living.set(scene.born, living.length);
    }
    for (let i = 0; i < scene.toggled.length; i += 2) {
      const nodes = [scene.toggled[i], scene.toggled[i + 1]], name = nodes.join();
      const hasMoved = !nodes.some(node => opened.has(node) || vacated.has(node));
      let edge = present.get(name);
      if (edge) {
        present.delete(name);
        [edge.end, now.losesEdges] = [index, true];
      } else {
        edge = {ends: nodes.map(node => places.get(node)), first: index, end: Infinity};
        present.set(name, edge);
        edges.push(edge);
      }
      if (hasMoved) (edge.end === index ? now.cut : now.joined).push(edge.ends);
    }
    if (dead.size) marks.set("✕", "an agent has just died here");
    if (now.cut.length || now.joined.length) marks.set("┄", "a link just cut").set("─", "a link just made");
    if (scene.partner && now.living.length <= 2 * MOST_PAIRS_DRAWN) marks.set("━", "a pair that met");
    if (scene.role) marks.set("●", "row player").set("■", "column player");
    if (scene.zealot) marks.set("◎", "zealot, who never changes");
    scene.shares.actions.forEach((action, i) => peaks.set(action, Math.max(peaks.get(action) ?? 0, scene.shares.values[i])));
    scene.traits?.forEach((value, i) => {
      const range = ranges[i % ranges.length];
      [range[0], range[1]] = [Math.min(range[0], value), Math.max(range[1], value)];
    });
    scenes.push(now);
  }

  function stroke(pen, lines, color, width, dashes = []) {
    const side = pen.canvas.width;
    Object.assign(pen, {strokeStyle: color, lineWidth: width * side / 420});
    pen.setLineDash(dashes.map(length => length * side / 420));
    for (const [one, other] of lines) {  // One by one is far quicker than one path that crosses itself.
      pen.beginPath();
      pen.moveTo(one[0] * side, one[1] * side);
      pen.lineTo(other[0] * side, other[1] * side);
      pen.stroke();
    }
    pen.setLineDash([]);
  }

  // Edges are the bulk of the work, so those of the last picture are kept unless one has gone.
  function drawEdges(index, side) {
    if (linkLayer.width !== side || index < linkLayerOf || scenes.slice(linkLayerOf + 1, index + 1).some(s => s.losesEdges)) {
      [linkLayer.width, linkLayer.height, linkLayerOf] = [side, side, -1];
    }
    const missing = edges.filter(edge => edge.first > linkLayerOf && edge.first <= index && index < edge.end);
    const width = edges.length > MOST_THICK_LINKS ? 420 / side : 1;  // A line of one pixel is far quicker to draw.
    stroke(linkLayer.getContext("2d"), missing.map(edge => edge.ends), facts.linkColor, width);
    linkLayerOf = index;
  }

  function draw(pen, index, coloring) {
    const scene = scenes[index], side = pen.canvas.width, radius = facts.radius * side;
    drawEdges(index, side);
    pen.drawImage(linkLayer, 0, 0);
    if (scene.partner && scene.living.length <= 2 * MOST_PAIRS_DRAWN) {
      const pairs = [...scene.living].map((number, row) => [number, scene.partner[row]]);
      const drawn = pairs.filter(([one, other]) => one < other && agents.has(other));
      stroke(pen, drawn.map(pair => pair.map(placeOf)), "#55606e", 2.6);
    }
    stroke(pen, scene.cut, INK, 1.4, [3, 3]);
    stroke(pen, scene.joined, INK, 1.4);
    Object.assign(pen, {strokeStyle: INK, lineWidth: radius / 2.5});
    scene.living.forEach((number, row) => {
      const [x, y] = placeOf(number);
      pen.fillStyle = byName.get(coloring).color(scene, row);
      pen.beginPath();
      if (scene.role?.[row] === 1) pen.rect(x * side - radius, y * side - radius, 2 * radius, 2 * radius);
      else pen.arc(x * side, y * side, radius, 0, 2 * Math.PI);
      pen.fill();
      if (scene.zealot?.[row]) pen.stroke();
    });
    const arm = Math.max(facts.radius, 0.005);
    const cross = ([x, y]) => [-arm, arm].map(tilt => [[x - arm, y - tilt], [x + arm, y + tilt]]);
    stroke(pen, [...scene.died].flatMap(number => cross(placeOf(number))), INK, 1.3);
  }

  const key = (index, coloring) => [...byName.get(coloring).key(scenes[index]), ...[...marks].map(([mark, text]) => ({mark, text}))];

  function things(index) {
    const scene = scenes[index];
    const living = Array.from(scene.living, (number, row) => ({at: placeOf(number), tell: () => description(scene, number, row)}));
    return [...living, ...Array.from(scene.died, number => ({at: placeOf(number), tell: () => `agent_${number} has just died.`}))];
  }

  function description(scene, number, row) {
    const {node, parent} = agents.get(number), label = facts.labels[node / facts.nodeStride], partner = scene.partner?.[row];
    const details = [
      label !== undefined && `at node ${label}`, parent >= 0 && `child of agent_${parent}`,
      scene.group && `in the group ${groupName(scene.group[row])}`, scene.zealot?.[row] && "a zealot",
      ...facts.traits.map(({name}, trait) => `${name} ${rounded(traitOf(scene, row, trait))}`),
    ].filter(Boolean);
    const who = `agent_${number}${details.length ? ` (${details.join(", ")})` : ""}`, action = actionName(scene, scene.played[row]);
    if (partner < 0) return `${who} met nobody, and would have played ${action}.`;
    const role = scene.role ? ` as the ${["row", "column"][scene.role[row]]} player` : "";
    const against = scene.partner ? ` against agent_${partner}` : "";
    return `${who} played ${action}${role}${against}, and earned ${rounded(scene.reward[row])}.`;
  }

  return {add, draw, key, things, colorings, curve: coloring => byName.get(coloring).curve()};
}
