from gcl_env.cli.flags import Parser
from gcl_env.core.notation import parse_value


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("watch", "[LEARNER ...]")
    parser.add_argument("learners", nargs="*", help="up to four, which play the same start side by side")
    parser.add_argument(
        "--out", metavar="FILE", default="replay.html", help="a .gif or .html file; default replay.html"
    )
    parser.add_argument("--seed", type=parse_value, default=0, help="the run's own seed, as results list it; default 0")
    parser.add_argument("--paths-from", metavar="DIR", default=".", help="where the learners' and options' paths start")
    parser.add_world(arguments)
    parsed, given = parser.read(arguments)

    from gcl_env.experiments.watch import watch

    chosen = {"env": parsed.env, "seed": parsed.seed, "paths_from": parsed.paths_from}
    print(f"Replay: {watch(parsed.learners or None, parsed.out, **chosen, **given['world'])}")
