"""`compare`, `study` and `load`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.expressions import as_python
from gcl_env.core.world import DEFAULT_WORLD, world_class
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.execution import execute
from gcl_env.experiments.study.plan import Design, Scenario, make_plan
from gcl_env.experiments.study.scoreboard import Scoreboard
from gcl_env.experiments.study.storage.folder import damaged_table
from gcl_env.experiments.study.storage.manifest import read_manifest
from gcl_env.experiments.study.study_file import read_study, scenario_of


def compare(
    learners: Sequence[object] | Mapping[str, object],
    *,
    env: str = DEFAULT_WORLD,
    scenarios: Mapping[str, dict[str, Any]] | Sequence[dict[str, Any]] | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **options: object,
) -> Comparison:
    """Run learners on the same graphs and starts, and compare them run by run.

    Args:
        learners: A list of learners, or a dict of them by name. A list under one name holds the trainings of one
            method, which share its runs.
        env: The name of the world.
        scenarios: Sets of options to try, either in a dict by name or listed as in a study file.
        sweep: For each option, a list of values to try. Every combination is run.
        out: A folder for the results and the report. If it holds runs of the same comparison, and a replay shows that
            they still hold, the work resumes from them.
        workers: How many cores to use. The default is all of them.
        scheduler: The address of a Dask scheduler, to run on a cluster.
        progress: Whether to show a progress bar.
        **options: The options of the world, and `runs`, `seed`, `suite`, `baseline`, `measure` and `reference`.
    """
    given = dict(options)
    design = Design(**{key: options.pop(key) for key in Design.options if key in options})
    plan = make_plan(learners, env, design, options, _scenarios(scenarios, env), sweep)
    asked = {"env": env, **given} | {k: v for k, v in [("scenarios", scenarios), ("sweep", sweep)] if v}
    arguments = [
        as_python(learners if isinstance(learners, Mapping) else list(learners)),
        *(f"{key}={as_python(value)}" for key, value in asked.items()),
    ]
    plan.command = f"gcl_env.compare({', '.join(arguments)})"
    return execute(plan, out, workers, scheduler, progress, publish if out is not None else None)


def study(
    file: str | Path,
    out: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Run the study in a TOML file, as `compare` does."""
    return execute(read_study(file), out, workers, scheduler, progress, publish if out is not None else None)


def load(folder: str | Path) -> Comparison:
    """Open the results that were saved in a folder."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    if manifest.get("complete") and (damaged := damaged_table(folder, manifest)):
        raise InputError(f"{folder / damaged} is damaged or missing: run the study again with --out {folder}")
    return (Scoreboard if manifest.get("scoring") else Comparison)(folder)


def publish(comparison: Comparison) -> None:
    """Write the CSV files, the figures and the report beside the results."""
    from gcl_env.experiments.study.report.report import write_comparison_report

    comparison.to_csv(comparison.folder)
    if isinstance(comparison, Scoreboard):
        comparison.write_report()
    else:
        write_comparison_report(comparison)


def _scenarios(given: object, env: str) -> list[Scenario]:
    if isinstance(given, Mapping) and all(isinstance(options, Mapping) for options in given.values()):
        return [Scenario(name, dict(options)) for name, options in given.items()]
    if isinstance(given, list | tuple | None) and all(isinstance(entry, Mapping) for entry in given or []):
        return [scenario_of(entry, world_class(env).options) for entry in given or []]
    raise InputTypeError(
        "scenarios must be dicts of options, by name as in {'few': {'n_actions': 2}} "
        f"or listed as in [{{'name': 'few', 'n_actions': 2}}], not {shown(given)}"
    )
