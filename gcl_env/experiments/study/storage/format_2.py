"""What manifests of formats 1 and 2 leave unsaid."""

import re
from typing import Any

_EVOLVED_BY_DEFAULT = re.compile(r"(?<![\w./:-])([eE])volved(\(\))?(?![\w(./:-])")
_WITH_V1 = {"e": "evolved(weights=v1)", "E": "Evolved(weights='v1')"}


def completed(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with the entries of later formats."""
    for condition in manifest["conditions"]:
        condition["is_trained"], condition["fair_options"] = condition["trainings"] > 1, {}
        if manifest["env"] == "coordination":
            condition["options"]["link_order"] = "nodes"
            condition["idle_options"] = _idle_options(condition["options"])
            condition["origin"] = _with_first_weights(condition.get("origin"))
    return manifest


def _with_first_weights(held: Any) -> Any:
    """`evolved` then meant the weights v1."""
    if isinstance(held, dict):
        return {key: each if key == "folder" else _with_first_weights(each) for key, each in held.items()}
    if isinstance(held, list):
        return [*map(_with_first_weights, held)]
    if isinstance(held, str):
        return _EVOLVED_BY_DEFAULT.sub(lambda found: _WITH_V1[found[1]], held)
    return held


def _idle_options(options: dict[str, Any]) -> list[str]:
    """Those that had no effect and were accepted all the same. A replay has to leave them out."""
    events = options.get("events") or ""
    may_die = options.get("death_rate") or "'death_rate'" in events
    has_births = options["reproduction"] and (options["birth_rate"] or "'birth_rate'" in events)
    uses_fermi = options["imitation"] in ("all_neighbors", "one_neighbor", "sequential") or "'imitation'" in events
    has_effect = {
        "birth_rate": options["reproduction"],
        "attachment": options["reproduction"],
        "max_edges": options["reproduction"] and not options["network"].startswith("well_mixed"),
        "mutation_rate": has_births or (may_die and options.get("successor") == "child"),
        "successor": may_die,
        "imitation_noise": uses_fermi,
    }
    return [name for name, matters in has_effect.items() if not matters]
