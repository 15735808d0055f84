// The live view: controls from controls.py, and a player that asks the server for its frames.

// Gives the control's element, and `read()`, which gives what Control.read takes.
function controlOf(name, {help, value, span, menu, parts}) {
  const members = new Map(parts.map(([key, part]) => [key, controlOf(key, part)]));
  const boxOf = (...inputs) => element("div", {className: "control"}, element("label", {}, name, ...inputs), element("div", {className: "small"}, help));
  if (span) {
    const [min, max, step] = span, slider = element("input", {type: "range", min, max, step, value: value ?? min, ariaLabel: name});
    const number = element("input", {type: "number", name, min, max, step: step < 1 ? "any" : 1, value: value ?? "", placeholder: "auto"});
    slider.oninput = () => number.value = slider.value;
    number.oninput = () => slider.value = number.value;
    return {box: boxOf(slider, number), read: () => number.value === "" ? undefined : number.valueAsNumber};
  }
  if (menu.length) {
    const select = element("select", {name}, ...menu.map(entry => new Option(entry, entry, false, entry === value))), own = element("div");
    (select.onchange = () => own.replaceChildren(members.get(select.value)?.box ?? ""))();
    return {box: element("div", {className: "control"}, ...boxOf(select).children, own), read: () => [select.value, members.get(select.value)?.read() ?? {}]};
  }
  const box = element("div", {}, ...Array.from(members.values(), member => member.box));
  return {box, members, read: () => Object.fromEntries(Array.from(members, ([key, member]) => [key, member.read()]))};
}

async function main({choice: first, learners, mostLearners, ...controls}) {
  const player = window.player = new Player(), say = text => byId("status").textContent = text;
  const options = controlOf("", controls.options), shocks = controlOf("", controls.shocks).members;
  let choice = first, isDone = false, pending = null, queue = Promise.resolve();

  // Requests take turns, so that the frames of one run never join those of another.
  const inTurn = task => queue = queue.then(task).catch(error => { player.pause(); say(error.message); });
  const lastTick = () => player.ticks.at(-1) ?? -1;

  async function ask(wanted, after, reach) {
    const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({choice: wanted, after, reach})};
    const response = await fetch("frames", request).catch(() => { throw new Error("gcl-env explore is no longer running."); });
    if (!response.ok) throw new Error(response.status === 400 ? `Not applied: ${await response.text()}.` : "The run failed. The terminal says why.");
    const answer = parse(await response.text());
    [choice, isDone, byId("command").textContent] = [wanted, answer.done, answer.command];
    return answer;
  }

  // Show other runs, as far as the tick `reach`.
  async function replace(wanted, reach) {
    say("Working…");
    const {setting, runs} = await ask(wanted, -1, reach);
    player.load({...setting, marks: wanted.shocks.map(([time]) => time)});
    player.extend(runs);
    player.show(player.ticks.findLastIndex(tick => tick <= reach));
    say("");
  }

  player.supply = () => pending ??= inTurn(async () => isDone || player.extend((await ask(choice, lastTick(), -1)).runs)).then(() => pending = null);

  const menus = Array.from({length: mostLearners}, (_, place) => element("select", {ariaLabel: `learner ${place + 1}`},
    ...place ? [new Option("(no learner)", "")] : [], ...learners.map(name => new Option(name, name, false, name === first.learners[place]))));
  const restart = () => inTurn(() => replace({
    learners: menus.map(menu => menu.value).filter(Boolean), seed: byId("seed").value, options: options.read(), shocks: [],
  }, -1));
  byId("seed").value = first.seed;
  byId("learners").append(...menus);
  byId("options").append(options.box);
  for (const id of ["learners", "seed", "options"]) byId(id).addEventListener("change", restart);

  byId("shock").hidden = !shocks.size;
  byId("what").append(...Array.from(shocks.keys(), name => new Option(name)));
  (byId("what").onchange = () => byId("how").replaceChildren(shocks.get(byId("what").value)?.box ?? ""))();
  byId("clear").onclick = () => inTurn(() => replace({...choice, shocks: []}, -1));
  byId("apply").onclick = () => {
    const wasPlaying = player.isPlaying, name = byId("what").value, changes = {[name]: shocks.get(name).read()};
    player.pause();
    inTurn(async () => {
      const tick = player.ticks[player.at], now = player.times[player.at];
      const past = () => JSON.stringify(player.panels.map(({curve}) => curve.value.filter((_, i) => curve.x[i] <= now))), seen = past();
      await replace({...choice, shocks: [...choice.shocks, [now + 1, changes]]}, tick);
      if (past() !== seen) say("This shock changes what learners are told at the start, so the earlier steps have changed too.");
      if (wasPlaying) player.play();
    });
  };
  byId("copy").onclick = () => navigator.clipboard.writeText(byId("command").textContent).then(() => say("Copied."));
  await inTurn(() => replace(first, -1));
}
