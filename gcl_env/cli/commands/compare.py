from gcl_env.cli.flags import Parser, results_folder
from gcl_env.core.errors import InputError
from gcl_env.core.notation import parse_value
from gcl_env.experiments.study.plan import Design, Plan, make_plan


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("compare", "LEARNER [LEARNER ...]")
    parser.add_argument("learners", nargs="+", help="name, name(key=value, ...), module:Class or file.py:Class")
    parser.add_argument(
        "--sweep", action="append", default=[], metavar="KEY=A,B", help="values to try; repeat for a grid"
    )
    parser.add_study_flags()
    parser.add_options("design", Design.options)
    parser.add_world(arguments)
    parsed, given = parser.read(arguments)
    sweep = {}
    for text in parsed.sweep:
        key, _, values = text.partition("=")
        if key.replace("-", "_") in sweep:
            raise InputError(f"--sweep {key} is given twice")
        sweep[key.replace("-", "_")] = parse_value(f"[{values}]")
    plan = make_plan(parsed.learners, parsed.env, Design(**given["design"]), given["world"], sweep=sweep)
    plan.command = command_line
    run_plan(plan, parsed.out, "compare", parsed.scheduler, **given["machine"])


def run_plan(plan: Plan, out: str | None, name: str, scheduler: str | None, workers: int | None = None) -> None:
    from gcl_env.experiments.study.api import publish
    from gcl_env.experiments.study.execution import execute
    from gcl_env.experiments.study.storage.folder import REPORT

    with results_folder(out, name) as folder:
        comparison = execute(plan, folder, workers, scheduler, publish=publish)
    print(f"{comparison}\n\nReport: {comparison.folder / REPORT}")
