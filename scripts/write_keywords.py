"""Write the envs' options as typed dicts, which editors can read without running anything."""

import textwrap
from pathlib import Path
from typing import Literal, get_args, get_origin

from gcl_env.adapters.options import EnvOptions
from gcl_env.adapters.slots import BatchOptions
from gcl_env.core.world import world_class
from gcl_env.worlds.coordination.envs.controlled_agents import CoordinationEnvOptions
from gcl_env.worlds.coordination.envs.single_agent import SingleAgentOptions

PACKAGE = Path(__file__).parents[1] / "gcl_env" / "worlds"
HEAD = '''"""The envs' options, for editors. scripts/write_keywords.py writes this file from their declarations."""

from typing import Any, Literal, TypedDict
'''
BATCH = "Batch", "Env", BatchOptions
FURTHER = {
    "coordination": [("Env", "World", CoordinationEnvOptions), ("SingleAgent", "World", SingleAgentOptions), BATCH],
    "minefield": [("Env", "World", EnvOptions), BATCH],
}


def type_of(held):
    if held.read is None and get_origin(held.type) is Literal:
        text = f"Literal{list(get_args(held.type))}".replace("'", '"')
    elif held.read is None and held.type in (int, float, bool):
        text = held.type.__name__
    else:
        return "Any"
    return text + " | None" * (held.default is None)


def typed_dict(name, base, options):
    lines = [f"\n\nclass {name}Keywords({base}, total=False):"]
    for key, held in options.items():
        meaning = f'"""{held.help[0].upper()}{held.help[1:]}. Default: {held.default}."""'
        lines += [f"    {key}: {type_of(held)}", *("    " + line for line in textwrap.wrap(meaning, 116))]
    return "\n".join(lines) + "\n"


def files():
    for world, further in FURTHER.items():
        kind = world_class(world)
        own = {key: held for key, held in kind.options.items() if key not in kind.run_options}
        parts = [typed_dict(name, f"{base}Keywords", more.options) for name, base, more in further]
        yield PACKAGE / world / "envs" / "keywords.py", "".join([HEAD, typed_dict("World", "TypedDict", own), *parts])


if __name__ == "__main__":
    for path, text in files():
        path.write_text(text, "utf-8")
