from dataclasses import replace

from gcl_env import papers
from gcl_env.cli.flags import Parser, results_folder
from gcl_env.config.errors import unknown
from gcl_env.core.world import DEFAULT_WORLD, WORLDS
from gcl_env.running.runs import Sampling
from gcl_env.studies.study_file import read_study


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("reproduce", f"[{'|'.join(WORLDS)}]")
    parser.add_argument("paper", nargs="?", default=DEFAULT_WORLD, help="the world whose paper to rerun")
    parser.add_study_flags()
    parser.add_options(
        "design", {"runs": replace(Sampling.options["runs"], default=None), "seed": Sampling.options["seed"]}
    )
    parser.add_options("machine", {"workers": Sampling.options["workers"]})
    parsed, given = parser.read(arguments)
    if parsed.paper not in WORLDS:
        raise unknown("paper", parsed.paper, WORLDS)
    plan = read_study(papers.study_file(parsed.paper), **given["design"])
    plan.command = command_line

    from gcl_env.papers.publishing import findings_in_words, publish_findings
    from gcl_env.studies.comparison import Comparison
    from gcl_env.studies.execution import execute

    def publish(comparison: Comparison) -> None:
        found = papers.findings(parsed.paper, comparison)
        print(findings_in_words(comparison, found), flush=True)
        publish_findings(comparison, found)

    with results_folder(parsed.out, parsed.paper) as folder:
        comparison = execute(plan, folder, scheduler=parsed.scheduler, publish=publish, **given["machine"])
    print(f"\nFigures, data and report.html: {comparison.folder}")
