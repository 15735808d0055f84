"""What becomes of the `options` of `reset()` that an env has no use for."""

import difflib
import warnings
from collections.abc import Collection, Mapping
from typing import Any

from gcl_env.config.errors import InputError, InputTypeError, shown

_PETTINGZOO_PROBE = "options"
"""The key that PettingZoo's API tests pass to every env."""


def check_reset_options(given: Any, env_options: Collection[str], taken: Collection[str] = ()) -> None:
    """Refuse what was meant to change the episode. Any other key may be a wrapper's, so it only gets a warning."""
    if given is None:
        return
    if not isinstance(given, Mapping):
        raise InputTypeError(f"the options of reset() must be a dict, not {shown(given)}")
    for key in given:
        if key in taken or key == _PETTINGZOO_PROBE:
            continue
        problem = f"reset() has no option {shown(key)}"
        match difflib.get_close_matches(str(key).lower(), [*env_options, *taken, "seed"], n=1, cutoff=0.7):
            case []:
                warnings.warn(f"{problem}, so it has no effect on this env", stacklevel=4)
            case ["seed"]:
                raise InputError(f"{problem}: a seed is an argument of its own, as in reset(seed=0)")
            case [name] if name in taken:
                raise InputError(f"{problem}: did you mean {name!r}?")
            case [name]:
                raise InputError(f"{problem}: give {name}=... when you make the env, which keeps it for all episodes")
