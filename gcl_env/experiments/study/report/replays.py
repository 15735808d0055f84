"""A comparison's options and replay commands, in words and tables."""

from tabulate import tabulate

from gcl_env.core.stats.text import as_command, options_in_words, options_sentence
from gcl_env.experiments.study.results import StudyResults

MOST_SCENARIOS_LISTED = 8


def replay_sections(comparison: StudyResults, html: bool = False) -> list[str]:
    """The options that differ from the defaults, and one command as an example."""
    changed = comparison.changed_options
    first, *others = changed.values()
    shared = {key: value for key, value in first.items() if all(key in each and each[key] == value for each in others)}
    lines = [options_sentence(shared, " in every scenario" if others else "")] if shared or not others else []
    for scenario, options in list(changed.items())[:MOST_SCENARIOS_LISTED]:
        if own := {key: value for key, value in options.items() if key not in shared}:
            lines.append(f"{scenario} sets {options_in_words(own)}.")
    if len(changed) > MOST_SCENARIOS_LISTED:
        places = 'The table "Every scenario and learner" lists' if html else "The report and .changed_options list"
        lines.append(f"{places} the other {len(changed) - MOST_SCENARIOS_LISTED:,} scenarios.")
    where = f" of {comparison.scenarios[0]}" if others else ""
    command = comparison.replay(scenario=comparison.scenarios[0])
    replay = as_command(f"To replay the first run{where} (seeds count up from it)", command, html)
    return [*lines, replay] if html else [*filter(None, ["\n".join(lines)]), replay]


def replay_table(comparison: StudyResults) -> str:
    """Every condition, in escaped HTML."""
    rows = []
    for condition in comparison.conditions:
        scenario, learner = condition["scenario"], condition["learner"]
        options = options_in_words(comparison.changed_options[scenario])
        rows.append([scenario, learner, options, comparison.replay(learner, scenario)])
    return tabulate(rows, ["scenario", "learner", "options", "first run"], "html", disable_numparse=True)
