"""What importing `gcl_env` registers: the envs' ids with PettingZoo and Gymnasium, and the hints on options."""

import gymnasium
import pettingzoo

from gcl_env.core.options import HOME_FINDERS
from gcl_env.core.world import WORLDS
from gcl_env.experiments.benchmark.names import register_tasks


def register() -> None:
    HOME_FINDERS.append(_home_of)
    register_tasks()
    for world in WORLDS:
        env_id, module = f"gcl_env/{world.capitalize()}-v0", f"gcl_env.{world}_v0"
        gymnasium.register(env_id, f"{module}:single_agent_env")
        if hasattr(pettingzoo, "register"):  # 1.26 has no registry.
            pettingzoo.register("parallel", env_id, f"{module}:parallel_env")
            pettingzoo.register("aec", env_id, f"{module}:env")


def _home_of(owner: str, name: str) -> str | None:
    from gcl_env.option_hints import home_of  # It loads every world and learner.

    return home_of(owner, name)
