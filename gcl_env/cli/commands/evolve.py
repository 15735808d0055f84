from gcl_env.cli.flags import Parser
from gcl_env.experiments.evolve.api import evolve
from gcl_env.experiments.evolve.strategy import SearchOptions


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("evolve", "[LEARNER] --out FILE")
    parser.add_argument("learner", nargs="?", default="evolved", help="the learner to start from; evolved by default")
    parser.add_argument("--out", metavar="FILE", required=True, help="the JSON file to write, or to resume from")
    parser.add_argument("--tune", action="append", metavar="OPTION", help="tune only this option; repeat for more")
    parser.add_argument("--suite", help="train on a suite. With no suite and no world, a wide random family is used")
    parser.add_argument("--measure", help="what to tune for in your own world; the world's first by default")
    parser.add_machine_flags()
    parser.add_options("strategy", SearchOptions.options)
    parser.add_world(arguments)
    parsed, given = parser.read(arguments)
    flags = {key: getattr(parsed, key) for key in ("env", "suite", "measure", "tune", "out", "scheduler")}
    options = given["strategy"] | given["machine"] | given["world"]
    print(f"{evolve(parsed.learner, command=command_line, **flags, **options)}\n\nTuned options: {parsed.out}")
