from pathlib import Path

from gcl_env.cli.commands.compare import run_plan
from gcl_env.cli.flags import Parser
from gcl_env.experiments.study.study_file import read_study


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("study", "FILE.toml")
    parser.add_argument("file", type=Path, help="the study file")
    parser.add_study_flags()
    parsed, given = parser.read(arguments)
    plan = read_study(parsed.file)
    plan.command = command_line
    run_plan(plan, parsed.out, parsed.file.stem, parsed.scheduler, **given["machine"])
