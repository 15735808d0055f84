"""The ids under which PettingZoo and Gymnasium know the envs. Importing `gcl_env` registers them."""

from pkgutil import resolve_name

import gymnasium
import pettingzoo

from gcl_env.core.options import HOME_FINDERS
from gcl_env.core.world import WORLDS


def register_envs() -> None:
    # Like the envs it is given by name, and loaded only once it is needed.
    HOME_FINDERS.append(lambda owner, name: resolve_name("gcl_env.cli.option_hints:home_of")(owner, name))
    for world in WORLDS:
        env_id, module = f"gcl_env/{world.capitalize()}-v0", f"gcl_env.{world}_v0"
        gymnasium.register(env_id, f"{module}:single_agent_env")
        if hasattr(pettingzoo, "register"):  # 1.26 has no registry.
            pettingzoo.register("parallel", env_id, f"{module}:parallel_env")
            pettingzoo.register("aec", env_id, f"{module}:env")
