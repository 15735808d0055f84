"""What a report's names mean: its world, learners, scenarios, options and measures."""

from contextlib import suppress
from typing import Any

from gcl_env.agents.loading import load_registered, registered
from gcl_env.core.notation import name_in
from gcl_env.core.options import Catalog, Option, as_text
from gcl_env.core.stats.text import LONGEST_VALUE, options_in_words, options_sentence, table
from gcl_env.core.world import world_class
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.results import StudyResults


def world_in_words(comparison: StudyResults) -> str:
    env, options = comparison.manifest["env"], _options_by_scenario(comparison)
    changed = next(iter(comparison.changed_options.values()))
    shared = {key: value for key, value in changed.items() if not _varies(options, key)}
    settings = options_sentence(shared, " in every scenario" * (len(options) > 1)) if shared else ""
    return f"The world is {env}. {_summary(world_class(env))} {settings}"


def learners_in_words(comparison: StudyResults) -> dict[str, str]:
    baseline, found = world_class(comparison.manifest["env"]).baseline, {}
    for condition in comparison.conditions:
        if (family := condition["family"]) not in found:
            found[family] = "The baseline. " * (family == baseline) + _about_learner(condition)
    return found


def scenarios_in_words(comparison: StudyResults) -> dict[str, str]:
    """The options that set each apart from the others, unless its name says just that."""
    declared, options = world_class(comparison.manifest["env"]).options, _options_by_scenario(comparison)
    varied = [key for key in next(iter(options.values())) if _varies(options, key)]
    found = {OVERALL: "Each run's mean over all scenarios."} if len(options) > 1 else {}
    for name, own in options.items() if varied else ():
        if not all(f"{key}=" in name for key in varied):
            kinds = (_about_kind(declared.get(key), own[key]) for key in varied)
            found[name] = " ".join([f"{options_in_words({key: own[key] for key in varied})}.", *filter(None, kinds)])
    return found


def measures_in_words(comparison: StudyResults, tested: list[str]) -> dict[str, dict[str, Any]]:
    found = {}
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


def _about_kind(declared: Option | None, value: Any) -> str:
    """What a built-in network, game or other part is."""
    kinds = declared.read.kinds if declared and isinstance(declared.read, Catalog) else {}
    return _summary(kinds[name]) if (name := str(value).partition("(")[0]) in kinds else ""


def _about_learner(condition: dict[str, Any]) -> str:
    """A user's own file is not loaded for this, and may bear the name of a registered learner."""
    given = (condition.get("origin") or {}).get("learner", repr(condition["family"]))
    if (name := name_in(given[1:-1])) in registered() and given[0] in "'\"":
        with suppress(ImportError):
            return _summary(load_registered(name))
    return "Given by the author of the study."


def _summary(kind: Any) -> str:
    return " ".join((kind.__doc__ or "").partition("\n\n")[0].split())
