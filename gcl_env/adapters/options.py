"""How the envs of all worlds take options, show them to `help()`, and treat those of `reset()`."""

import difflib
import inspect
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypeVar

from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.options import Configured, option, unknown_option
from gcl_env.core.world import World

Maker = TypeVar("Maker", bound=Callable[..., Any])
_PETTINGZOO_PROBE = "options"
"""The key that PettingZoo's API tests pass to every env."""


class EnvOptions(Configured):
    """The options that an env has beyond those of its world."""

    render_mode: Literal["human", "rgb_array", "ansi"] | None = option(None, "what render() does")


def split_options(given: dict[str, Any], own: type[Configured], world_class: type[World]) -> tuple[Any, Any]:
    """The env's own options, and the world that the others describe."""
    for key in given.keys() - own.options.keys() - world_class.options.keys():
        raise unknown_option(world_class.name, key, [*own.options, *world_class.options])
    world_class.refuse_run_options(given)
    env_options = own(**{key: value for key, value in given.items() if key in own.options})
    return env_options, world_class(**{key: value for key, value in given.items() if key not in own.options})


def takes_options(world_class: type[World], *own: type[Configured], without: str = "") -> Callable[[Maker], Maker]:
    """Spell out the `**options` of a function or class in its signature and its docstring."""
    declared = {name: held for kind in (*own, world_class) for name, held in kind.options.items()}
    declared = {name: held for name, held in declared.items() if name not in (without, *world_class.run_options)}

    def spell_out(make: Any) -> Any:
        signature, keyword = inspect.signature(make), inspect.Parameter.KEYWORD_ONLY
        plain = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        named = [inspect.Parameter(name, keyword, default=held.default) for name, held in declared.items()]
        make.__signature__ = signature.replace(parameters=[*plain, *named])
        lines = [f"    {name}: {held.help}. Takes {held.accepted}." for name, held in declared.items()]
        make.__doc__ = "\n".join([inspect.cleandoc(make.__doc__ or ""), "", "Args:", *lines])
        return make

    return spell_out


def check_reset_options(given: object, env_options: Collection[str], taken: Collection[str] = ()) -> None:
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
