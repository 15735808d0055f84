"""Write docs/reference.md from the declared options: python scripts/write_reference.py"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcl_env.adapters.slots import BatchOptions
from gcl_env.agents.loading import built_in_learners
from gcl_env.cli.listings import catalogs, default_of, summary_of
from gcl_env.core.memory import MAX_TABLE_CELLS
from gcl_env.core.options import Option
from gcl_env.core.records import MAX_RESULT_BYTES
from gcl_env.core.world import WORLDS, world_class
from gcl_env.experiments.run import MAX_RUNS, Sampling
from gcl_env.experiments.study.plan import MAX_CONDITIONS, MAX_STUDY_RUNS, Design
from gcl_env.experiments.study.study_file import MAX_FILE_BYTES
from gcl_env.experiments.study.sweeps import MAX_LEARNERS
from gcl_env.networks import limits
from gcl_env.networks.files.reading import MAX_BYTES, MAX_MARKUP_BYTES
from gcl_env.worlds.coordination.envs.controlled_agents import CoordinationEnvOptions, PaidOptions
from gcl_env.worlds.coordination.envs.single_agent import SingleAgentOptions
from gcl_env.worlds.coordination.view.observations import MAX_WIDTH
from gcl_env.worlds.minefield.options import MAX_BATCH_BYTES
from learners.falcon.team import MAX_WEIGHTS
from learners.minefield.tabular_q import MAX_VALUES

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
INTRODUCTION = """# Reference

`scripts/write_reference.py` writes this page from the declarations in the code. An option has one name in Python and
in study files, and is a flag with dashes on the command line: `n_actions=4` is `--n-actions 4`.

Bad input raises a `ValueError` that names the value and what would be accepted. The command prints that message and
exits with status 2."""
LIMITS = {
    "agents in a society, or in one batch of the array API": limits.MAX_AGENTS,
    "edges in a society, or in one batch": limits.MAX_EDGES,
    "nodes plus edges of a named network": limits.MAX_GENERATED,
    "cells of a table with a column for each action, such as Q-values or private labels": MAX_TABLE_CELLS,
    "numbers in one observation": MAX_WIDTH,
    "bytes of a network file, unpacked": MAX_BYTES,
    "the same for GraphML, GEXF, GML, JSON, DL, GDF and workbooks": MAX_MARKUP_BYTES,
    "bytes of the minefields in one batch": MAX_BATCH_BYTES,
    "weights of all FALCON agents in a batch": MAX_WEIGHTS,
    "values of all `tabular_q` agents in a batch": MAX_VALUES,
    "runs": MAX_RUNS,
    "bytes of results that `run` holds in memory": MAX_RESULT_BYTES,
    "bytes of a study file": MAX_FILE_BYTES,
    "learners in a study": MAX_LEARNERS,
    "conditions in a study": MAX_CONDITIONS,
    "runs in a study, over all conditions": MAX_STUDY_RUNS,
}


def table(headers: list[str], rows: list[list[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def option_table(options: Mapping[str, Option]) -> str:
    rows = [[f"`{name}`", f"`{default_of(held)}`", held.accepted, held.help] for name, held in options.items()]
    return table(["option", "default", "accepts", "meaning"], rows)


def kind_table(kinds: Mapping[str, Any]) -> str:
    def options_of(kind: Any) -> str:
        declared = getattr(kind, "options", {}).items()
        return "<br>".join(f"`{name}={default_of(held)}`: {held.help} ({held.accepted})" for name, held in declared)

    return table(
        ["name", "what it is", "options"], [[f"`{n}`", summary_of(k), options_of(k)] for n, k in kinds.items()]
    )


def page() -> str:
    sections = {f"Options of the {env} world": option_table(world_class(env).options) for env in WORLDS}
    sections["Further options of the coordination envs"] = option_table(CoordinationEnvOptions.options)
    own = {name: held for name, held in SingleAgentOptions.options.items() if name not in PaidOptions.options}
    sections["Further options of its single-agent env"] = option_table(own)
    sections["Further options of the batched envs"] = option_table(BatchOptions.options)
    sections["Options of runs and comparisons"] = option_table(Sampling.options | Design.options)
    sections["Learners"] = kind_table(dict(built_in_learners()))
    sections |= {f"Kinds of {what}": kind_table(kinds) for what, kinds in catalogs().items()}
    sections["Limits"] = table(["what", "at most"], [[what, f"{most:,}"] for what, most in LIMITS.items()])
    return "\n\n".join([INTRODUCTION, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
