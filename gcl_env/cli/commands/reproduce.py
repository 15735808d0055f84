from dataclasses import replace
from pathlib import Path
from typing import Any

from gcl_env.cli.flags import Parser, results_folder
from gcl_env.experiments import papers
from gcl_env.experiments.run import Sampling
from gcl_env.experiments.study.plan import Plan
from gcl_env.experiments.study.study_file import read_study


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("reproduce", f"[{'|'.join(papers.PAPERS)}]")
    listed = "; ".join(f"{name}: {about}" for name, about in papers.PAPERS.items())
    parser.add_argument("paper", nargs="?", default=papers.DEFAULT_PAPER, help=listed)
    parser.add_study_flags()
    parser.add_options(
        "design", {"runs": replace(Sampling.options["runs"], default=None), "seed": Sampling.options["seed"]}
    )
    parsed, given = parser.read(arguments)
    design = {key: value for key, value in given["design"].items() if value is not None}

    def plan_of(study: papers.Study) -> Plan:
        return replace(read_study(study.file, **{**study.changes, **design}), command=command_line)

    planned = [
        (each, {place: plan_of(study) for place, study in each.studies.items()})
        for each in papers.experiments(parsed.paper)
    ]
    with results_folder(parsed.out, parsed.paper) as folder:
        for experiment, plans in planned:
            _run_experiment(experiment, plans, folder, scheduler=parsed.scheduler, **given["machine"])
    print(f"Figures, data and report.html: {folder.absolute()}{', in a folder for each' * (len(planned) > 1)}")


def _run_experiment(experiment: papers.Experiment, plans: dict[str, Plan], folder: Path, **machine: Any) -> None:
    from gcl_env.experiments.papers.publishing import findings_in_words, publish_findings
    from gcl_env.experiments.study.comparison import Comparison
    from gcl_env.experiments.study.execution import execute

    (home, first), *others = plans.items()

    def publish(comparison: Comparison) -> None:
        found = experiment.findings(comparison, *(execute(plan, folder / place, **machine) for place, plan in others))
        print(findings_in_words(comparison, found), flush=True)
        print(f"\nThe study file, to copy and change: {experiment.studies[home].file}\n")
        publish_findings(comparison, found)

    execute(first, folder / home, publish=publish, **machine)
