// The live view: controls from controls.py, and a player that asks the server for its frames.

// Gives the control's element, `read()`, which gives what Control.read takes, and `write`, which shows that again.
function controlOf(name, {help, value, span, menu, parts}) {
  const members = new Map(parts.map(([key, part]) => [key, controlOf(key, part)])), remark = element("span", {className: "remark"});
  const boxOf = (...inputs) => element("div", {className: "control"}, element("label", {}, name, ...inputs), element("div", {className: "small"}, `${help}. `, remark));
  if (span) {
    // A box of the type "number" would drop what it cannot read, and turn 0,2 into 2.
    const [min, max, step] = span, slider = element("input", {type: "range", min, max, step, ariaLabel: name});
    const text = element("input", {name, ariaLabel: `${name} as a number`, placeholder: value === null ? "auto" : ""});
    const write = (held = value ?? "") => slider.value = text.value = held;
    const read = () => text.value.trim() && (Number.isFinite(Number(text.value)) ? Number(text.value) : text.value);
    slider.oninput = () => text.value = slider.value;
    text.oninput = () => slider.value = text.value;
    return {box: boxOf(slider, text), remark, read, write};
  }
  if (menu.length) {
    const select = element("select", {name}, ...menu.map(entry => new Option(entry))), own = element("div"), box = boxOf(select);
    select.onchange = () => own.replaceChildren(members.get(select.value)?.box ?? "");
    const write = ([entry, values] = [value]) => {
      for (const [key, member] of members) member.write(key === entry ? values : undefined);
      select.value = entry;
      select.onchange();
    };
    box.append(own);
    return {box, remark, read: () => [select.value, members.get(select.value)?.read() ?? {}], write};
  }
  return {
    box: element("div", {}, ...Array.from(members.values(), member => member.box)), members,
    read: () => Object.fromEntries(Array.from(members, ([key, member]) => [key, member.read()])),
    write: (values = {}) => members.forEach((member, key) => member.write(values[key])),
  };
}

// The learners, the seed and the options.
function startControls({learners, mostLearners, options: described}, onchange) {
  const options = controlOf("", described), seed = byId("seed");
  const menus = Array.from({length: mostLearners}, (_, place) => element("select", {ariaLabel: `learner ${place + 1}`},
    ...place ? [new Option("(no learner)", "")] : [], ...learners.map(name => new Option(name, name))));
  byId("learners").append(...menus);
  byId("options").append(options.box);
  for (const id of ["learners", "seed", "options"]) byId(id).onchange = onchange;
  return {
    read: () => ({learners: menus.map(menu => menu.value).filter(Boolean), seed: seed.value.trim(), options: options.read(), shocks: []}),
    write(choice) {
      menus.forEach((menu, place) => menu.value = choice.learners[place] ?? "");
      seed.value = choice.seed;
      options.write(choice.options);
    },
    remark: remarks => options.members.forEach(({remark}, name) => remark.textContent = remarks[name] ?? ""),
  };
}

// Gives a function that reads what the shock changes.
function shockControls(described) {
  const shocks = controlOf("", described), what = byId("what");
  shocks.write();
  byId("shock").hidden = !shocks.members.size;
  what.append(...Array.from(shocks.members.keys(), name => new Option(name)));
  (what.onchange = () => byId("how").replaceChildren(shocks.members.get(what.value)?.box ?? ""))();
  return () => ({[what.value]: shocks.members.get(what.value).read()});
}

const say = (text, isRefusal = false) => Object.assign(byId("status"), {textContent: text, className: isRefusal ? "refusal" : ""});

async function ask(choice, after, time) {
  const request = {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({choice, after, time})};
  const response = await fetch("frames", request).catch(() => { throw new Error("gcl-env explore is no longer running"); });
  if (!response.ok) throw new Error(response.status === 400 ? await response.text() : "the run failed, and the terminal says why");
  return parse(await response.text());
}

async function main(offer) {
  const player = window.player = new Player(), readShock = shockControls(offer.shocks);
  const start = startControls(offer, () => replace(start.read(), 0));
  let shown = offer.choice, wanted, pending;

  // Plays another choice as far as a time, and then shows it there. False if it was refused, or a later one took over.
  async function replace(choice, time) {
    const wait = isWaiting => player.isWaiting = byId("shocking").inert = isWaiting, answers = [];
    wanted = choice;
    wait(true);
    try {
      for (let last = {tick: -1, time: -1}; last.time < time && !answers.at(-1)?.done;) {
        say(last.time < 0 ? "Working…" : `Working: ${last.time} of ${time}…`);
        answers.push(await ask(choice, last.tick, time));
        if (wanted !== choice) return false;
        last = answers.at(-1).runs.flatMap(run => run.frames).reduce((one, other) => other.tick > one.tick ? other : one, last);
      }
    } catch (error) {
      if (wanted !== choice) return false;
      start.write(shown);
      say(`Not applied: ${error.message}.`, true);
      return wait(false);
    }
    const [{setting, command, remarks}] = answers;
    [shown, pending, byId("command").textContent, byId("undo").disabled] = [choice, null, command, !choice.shocks.length];
    start.remark(remarks);
    player.load(setting);
    player.extend(answers.map(answer => answer.runs), answers.at(-1).done);
    player.show(player.times.findLastIndex(each => each <= time));
    say("");
    wait(false);
    return true;
  }

  async function supply(choice, time) {
    try {
      const {runs, done} = await ask(choice, player.ticks.at(-1), time);
      if (choice === shown) player.extend([runs], done);
    } catch (error) {
      if (choice === shown) player.pause(), say(`Stopped: ${error.message}.`, true);
    }
    if (choice === shown) pending = null;
  }
  player.supply = time => pending ??= supply(shown, time);

  byId("apply").onclick = async () => {
    const now = player.times[player.at], {unit, end} = player.setting;
    if (now >= end || (player.isComplete && now === player.times.at(-1))) return say("Not applied: the run has ended. Step back, and apply the shock there.", true);
    const before = player.panels.map(({curve}) => new Map(Array.from(curve.x, (x, i) => [x, curve.value[i]])));
    if (!await replace({...shown, shocks: [...shown.shocks, [now + 1, readShock()]]}, now)) return;
    const hasChanged = ({curve}, i) => curve.x.some((x, j) => x <= now && before[i].has(x) && !Object.is(before[i].get(x), curve.value[j]));
    const warning = player.panels.some(hasChanged) ? " It changes what learners are told at the start, so the earlier steps have changed too." : "";
    say(`The shock takes effect in ${unit} ${now + 1}.${warning}`);
  };
  byId("undo").onclick = () => replace({...shown, shocks: shown.shocks.slice(0, -1)}, player.times[player.at]);
  byId("copy").onclick = () => navigator.clipboard.writeText(byId("command").textContent).then(() => say("Copied."));
  addEventListener("pointerdown", () => player.isWaiting || say(""));
  start.write(shown);
  await replace(shown, 0);
}
