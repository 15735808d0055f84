"""The manifest: what a folder of results holds, and what made it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gcl_env.core.errors import InputError
from gcl_env.core.options import Configured, spelled_out
from gcl_env.core.seeds import run_seeds
from gcl_env.core.stats.measures import Measure
from gcl_env.core.version import versions
from gcl_env.experiments.study.plan import Condition, Plan
from gcl_env.experiments.study.storage import format_1, format_2
from gcl_env.experiments.study.storage.fingerprints import Fingerprints

FORMAT_VERSION = 3
MANIFEST = "manifest.json"

Manifest = dict[str, Any]


def manifest_of(plan: Plan, resumable: bool) -> Manifest:
    design, fingerprint = plan.design, Fingerprints().of if resumable else lambda value: None
    seeds = run_seeds(design.seed, design.runs)
    worlds = {id(condition.world): condition.world for condition in plan.conditions}  # Learners share them.
    of_world = {key: fingerprint(world) for key, world in worlds.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "title": plan.title,
        "command": plan.command,
        "study_file": plan.file_text,
        "env": plan.env,
        "runs": design.runs,
        "seed": design.seed,
        "run_seeds": {"first": seeds[0], "last": seeds[-1], "step": 1},
        "measure": design.measure,
        "reference": design.reference,
        "sweep": plan.sweep,
        "scoring": plan.scoring,
        "versions": versions(),
        "conditions": [_describe(each, fingerprint, of_world[id(each.world)]) for each in plan.conditions],
    }
    return json.loads(json.dumps(manifest))


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        found = manifest["format_version"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds no gcl-env results: its {MANIFEST} is missing or not ours") from None
    if found in (1, 2):
        return format_2.completed(format_1.completed(manifest) if found == 1 else manifest)
    if found != FORMAT_VERSION:
        raise InputError(f"{folder} has results of format {found}, and this gcl-env reads {FORMAT_VERSION}: upgrade it")
    return manifest


def meanings_in(condition: dict[str, Any]) -> dict[str, Measure]:
    """Those of the user's and the learner's own measures."""
    return {
        name: Measure(**facts | {"within": tuple(map(float, facts["within"]))})
        for name, facts in condition["meanings"].items()
    }


def first_difference(stored: Manifest, wanted: Manifest) -> str | None:
    """Why stored results cannot stand in for the wanted ones, if they cannot."""
    old, new = _identity(stored), _identity(wanted)
    for what in new:
        if old.get(what) != new[what]:
            is_digest = what.startswith("the source")
            return f"{what} has changed" if is_digest else f"{what} was {old.get(what)}, and is now {new[what]}"
    return None


def _identity(manifest: Manifest) -> dict[str, object]:
    facts = {key: manifest[key] for key in ("env", "runs", "seed")}
    facts["the version of gcl-env"] = manifest["versions"]["gcl-env"]
    for key in "learner", "scenario":
        facts[f"the list of {key}s"] = list(dict.fromkeys(condition[key] for condition in manifest["conditions"]))
    facts["the number of conditions"] = len(manifest["conditions"])
    for index, condition in enumerate(manifest["conditions"]):
        scenario, learner = condition["scenario"], condition["learner"]
        facts[f"condition {index}"] = f"{learner} in {scenario}"
        facts |= {f"{key} in scenario {scenario}": value for key, value in condition["options"].items()}
        facts[f"{learner} in scenario {scenario}"] = condition["learner_options"]
        facts[f"the number of trainings of {learner} in scenario {scenario}"] = condition["trainings"]
        facts[f"what is declared of the measures of {learner} in scenario {scenario}"] = condition["meanings"]
        facts[f"the source or data of {learner} in scenario {scenario}"] = condition["learner_fingerprint"]
        facts[f"the source or data of the env in scenario {scenario}"] = condition["env_fingerprint"]
    return facts


def _describe(
    condition: Condition, fingerprint: Callable[[object], str | None], of_world: str | None
) -> dict[str, object]:
    world, sources = condition.world, condition.sources
    options, fingerprints = [], []
    for source in sources:
        learner = source.build()
        options.append(spelled_out(learner) if isinstance(learner, Configured) else source.label)
        fingerprints.append(fingerprint(learner))
    origins = [world.origin(source.label, source.expression) for source in sources]
    origin = max(origins, key=lambda each: each["folder"]) | {"learner": origins[0]["learner"]}
    if len(sources) > 1:
        origin["trainings"] = [each["learner"] for each in origins]
    return {
        "scenario": condition.scenario,
        "learner": condition.learner,
        "family": condition.family,
        "learner_options": ", ".join(options),
        "trainings": len(sources),
        "is_trained": condition.is_trained,
        "fair_options": condition.fair_options,
        "remarks": condition.world.remarks,
        "shared": list(dict.fromkeys(name for source in sources for name in source.shared)),
        "swept": condition.swept,
        "options": world.describe(),
        "origin": origin,
        "headline": world.full_headline,
        # JSON has no infinity, so limits are written as text.
        "meanings": {n: m._asdict() | {"within": list(map(str, m.within))} for n, m in condition.meanings.items()},
        "learner_fingerprint": " ".join(filter(None, fingerprints)) or None,
        "env_fingerprint": of_world,
    }
