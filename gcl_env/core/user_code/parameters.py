"""Values for the parameters of a user's function, as in `rules.py:voter(p=0.2)`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gcl_env.core.errors import UnknownOption, unknown
from gcl_env.core.user_code.signatures import signature

Function = Callable[..., Any]


class _Made(partial[Any]):
    """The function that a class or a factory made, which remembers how."""

    origin: tuple[Function, dict[str, Any]]


def with_parameters(function: Function, values: dict[str, Any]) -> Any:
    """A class, or a function that needs nothing else, is called with them. Any other gets them in each call."""
    source, earlier = parameters_of(function)
    values, known = earlier | values, signature(source).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for name in values.keys() - known.keys():
            raise unknown(f"{getattr(source, '__name__', 'function')} parameter", name, known, UnknownOption)
    if not isinstance(source, type) and missing_parameters(source, (), values):
        return partial(source, **values)
    if callable(made := source(**values)):
        made = _Made(made)
        made.origin = source, values
    return made


def parameters_of(function: Function) -> tuple[Function, dict[str, Any]]:
    """What the user wrote, and the values that it was given."""
    if isinstance(function, _Made):
        return function.origin
    return (function.func, function.keywords) if isinstance(function, partial) and not function.args else (function, {})


def missing_parameters(function: Function, arguments: tuple[str, ...], values: dict[str, Any]) -> list[str]:
    """Those without a default that such a call would leave unfilled."""
    bound = signature(function).bind_partial(*arguments, **values)
    bound.apply_defaults()
    return [name for name in bound.signature.parameters if name not in bound.arguments]


def declared(function: Function, name: str, default: object) -> Any:
    """An attribute that the user has set on the function, whatever parameters it was given."""
    return getattr(function.func if isinstance(function, partial) else function, name, default)
