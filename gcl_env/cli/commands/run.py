import json
import math
from typing import Any

from gcl_env.cli.flags import Parser
from gcl_env.core.result import Result
from gcl_env.core.world import world_class
from gcl_env.experiments.run import Sampling, run


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("run", "[LEARNER]")
    parser.add_argument("learner", nargs="?", help="name, name(key=value, ...), module:Class or file.py:Class")
    parser.add_argument("--out", metavar="DIR", help="save the results and a report in this folder")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.add_options("sampling", Sampling.options)
    parser.add_world(arguments)
    parsed, given = parser.read(arguments)
    learner = parsed.learner or world_class(parsed.env).default_learner
    if parsed.out is None:
        result = run(learner, env=parsed.env, **given["sampling"], **given["world"])
    else:
        result = _run_saved(
            learner, parsed.env, Sampling(**given["sampling"]), given["world"], parsed.out, command_line
        )
    print(_as_json(result) if parsed.json else result)


def _run_saved(
    learner: str, env: str, sampling: Sampling, options: dict[str, Any], out: str, command_line: str
) -> Result:
    from gcl_env.experiments.study.api import publish
    from gcl_env.experiments.study.execution import execute
    from gcl_env.experiments.study.plan import Design, make_plan

    plan = make_plan(
        [learner], env, Design(runs=sampling.runs, seed=sampling.seed, baseline=False), options, fair=False
    )
    plan.title, plan.command = plan.conditions[0].learner, command_line
    return execute(plan, out, sampling.workers, publish=publish).result()


def _as_json(result: Result) -> str:
    # JSON has no infinity or NaN: a censored time and a missing interval are null.
    measures = {
        name: {key: value if math.isfinite(value) else None for key, value in facts.items()}
        for name, facts in result.estimates().items()
    }
    summary = {
        "learner": result.learner,
        "env": result.env,
        "runs": len(result.seeds),
        "options": result.options,
        "changed_options": result.changed_options,
        "replay": result.replay(),
    }
    return json.dumps(summary | {"measures": measures, "notes": result.notes(), "seeds": result.seeds}, indent=1)
