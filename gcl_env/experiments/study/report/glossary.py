"""What a report's names mean: its world, learners, scenarios, options and measures."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from gcl_env.agents.loading import load_registered, registered
from gcl_env.core.expressions import is_text
from gcl_env.core.notation import name_in, parse_call, parse_value
from gcl_env.core.options import Catalog, Option, as_text
from gcl_env.core.stats.text import LONGEST_VALUE, options_in_words, options_sentence, table
from gcl_env.core.world import world_class
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.results import StudyResults
from gcl_env.experiments.study.sweeps import LEARNER


def world_in_words(comparison: StudyResults) -> str:
    env, options = comparison.manifest["env"], _options_by_scenario(comparison)
    changed = next(iter(comparison.changed_options.values()))
    shared = {key: value for key, value in changed.items() if not _varies(options, key)}
    settings = options_sentence(shared, " in every scenario" * (len(options) > 1)) if shared else ""
    return f"The world is {env}. {_summary(world_class(env))} {settings}"


def learners_in_words(comparison: StudyResults) -> dict[str, str]:
    baseline = world_class(comparison.manifest["env"]).baseline
    families = {condition["family"]: condition for condition in reversed(comparison.conditions)}
    return {
        family: "The baseline. " * (family == baseline) + _about_learner(families[family], families)
        for family in dict.fromkeys(condition["family"] for condition in comparison.conditions)
    }


def scenarios_in_words(comparison: StudyResults) -> dict[str, str]:
    """What a task asks. For any other scenario, the options that set it apart, unless its name says just that."""
    if scoring := comparison.manifest.get("scoring"):
        found = {OVERALL: "The mean over the tasks."}
        for name, task in scoring["tasks"].items():
            found |= dict.fromkeys([name, *task["arenas"]], f"Can agents {task['question']}?")
        return found
    declared, options = world_class(comparison.manifest["env"]).options, _options_by_scenario(comparison)
    varied = [key for key in next(iter(options.values())) if _varies(options, key)]
    found = {OVERALL: "Each run's mean over all scenarios."} if len(options) > 1 else {}
    for name, changed in comparison.changed_options.items() if varied else ():
        if not all(f"{key}=" in name for key in varied):
            own = {key: changed[key] for key in varied if key in changed}
            found[name] = _about_options(own, declared) or f"The defaults of {', '.join(varied)}."
    return found


def measures_in_words(comparison: StudyResults, tested: list[str]) -> dict[str, dict[str, object]]:
    found: dict[str, dict[str, object]] = {}
    for name in dict.fromkeys([*comparison.headline, *comparison.summary["measure"], *tested]):
        meaning = comparison.meaning(name)
        direction = {1: "Higher is better.", -1: "Lower is better."}.get(meaning.better, "")
        definition = f"{meaning.definition} {direction}".strip()
        found[name] = {"label": meaning.label, "definition": definition, "isTime": meaning.is_time}
    return found


def options_table(comparison: StudyResults) -> str:
    """Every option of the world, in escaped HTML."""
    declared, options = world_class(comparison.manifest["env"]).options, _options_by_scenario(comparison)
    rows = []
    for key, value in next(iter(options.values())).items():
        text = "depends on the scenario" if _varies(options, key) else as_text(value)
        cut = text[:LONGEST_VALUE] + "..." * (len(text) > LONGEST_VALUE)
        meaning = declared[key].help if key in declared else ""
        rows.append([key, cut, meaning])
    return table(rows, ["option", "value", "meaning"], html=True)


def _options_by_scenario(comparison: StudyResults) -> dict[str, dict[str, Any]]:
    return {condition["scenario"]: condition["options"] for condition in comparison.conditions}


def _varies(options: dict[str, dict[str, Any]], key: str) -> bool:
    first, *others = (each[key] for each in options.values())
    return any(other != first for other in others)


def _about_options(chosen: Mapping[str, object], declared: Mapping[str, Option]) -> str:
    """The options, and what the built-in networks, games or other parts among them are."""
    sentences = [f"{options_in_words(dict(chosen))}."] if chosen else []
    for key, value in chosen.items():
        catalog = declared[key].read if key in declared else None
        if isinstance(catalog, Catalog) and (kind := catalog.kinds.get(str(value).partition("(")[0])):
            sentences.append(_summary(kind))
    return " ".join(sentences)


def _about_learner(condition: dict[str, Any], families: Collection[str]) -> str:
    """A user's own file is not loaded for this, and may bear the name of a registered learner."""
    given = (condition.get("origin") or {}).get("learner", repr(condition["family"]))
    if is_text(given) and name_in(text := parse_value(given)) in registered():
        with suppress(ImportError):
            name, options = parse_call(text)
            kind = load_registered(name)
            own = {key: value for key, value in options.items() if LEARNER + key not in condition["swept"]}
            if not own:
                return _summary(kind)
            lead = f"As {name}, but with" if name in families else f"{_summary(kind)} Here it has"
            return f"{lead} {_about_options(own, getattr(kind, 'options', {}))}"
    return "Given by the author of the study."


def _summary(kind: type) -> str:
    return " ".join((kind.__doc__ or "").partition("\n\n")[0].replace("`", "").split())
