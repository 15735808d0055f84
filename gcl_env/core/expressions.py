"""Learners and parts as Python expressions. Text is in quotes, and an object that has none is in <angle brackets>."""

import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gcl_env.core.errors import InputError
from gcl_env.core.notation import format_call, parse_call, parse_value
from gcl_env.core.options import Catalog, Configured, Option, as_text
from gcl_env.core.user_code.parameters import parameters_of


def learner_expression(given: Any, options: dict[str, Any] | None) -> str:
    """For a learner as the user gave it, with any further options. Empty if only its label can stand for it."""
    if isinstance(given, str) and options:
        name, written = parse_call(given)
        return _call_expression(name, written | options)
    if isinstance(given, str):
        return repr(given)
    return given.__name__ if not options and _is_named(given) else ""


def option_expression(name: str, value: Any, options: dict[str, Option]) -> str:
    """For an option that holds something of the user's own, and otherwise empty. A dict may hold further options."""
    if isinstance(catalog := options[name].read, Catalog):
        return _part_expression(value, catalog)
    own: list[str] = []

    def written(key: Any, held: Any, described: Any) -> str:
        if key in options and key != name and (expression := option_expression(key, held, options)):
            own.append(expression)
            return expression
        if isinstance(held, dict) and isinstance(described, dict):
            return "{" + ", ".join(f"{key!r}: {written(key, held[key], described[key])}" for key in held) + "}"
        return repr(described)

    whole = written(name, value, parse_value(as_text(value))) if isinstance(value, dict) else ""
    return "" if not own else repr(whole) if all(map(is_text, own)) else whole


def as_python(value: object) -> str:
    """An argument, for the call that a result names as its origin."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key!r}: {as_python(held)}' for key, held in value.items())}}}"
    return repr(value) if isinstance(value, str) else as_text(value)


def is_text(expression: str) -> bool:
    return expression.startswith(("'", '"'))


def _part_expression(part: Any, catalog: Catalog) -> str:
    """For a part of a world. Empty if the catalog reads its description, as it does a built-in part's or a matrix."""
    if type(part) in catalog.kinds.values() or repr(part).startswith("["):
        return ""
    if hasattr(part, "function"):
        source, options = parameters_of(part.function)
    elif type(part).__init__ is Configured.__init__:
        source, options = type(part), part.settings()
    else:
        return f"<{repr(part).strip('<>')}>"
    if reference := _reference_to(source):
        return _call_expression(reference, options) or f"<{part!r}>"
    return source.__name__ if not options and _is_named(source) else f"<{repr(part).strip('<>')}>"


def _call_expression(name: str, options: dict[str, Any]) -> str:
    text = format_call(name, {key: as_text(value) for key, value in options.items()})
    with suppress(InputError):
        if repr(parse_call(text)) == repr((name, options)):
            return repr(text)
    return ""


def _is_named(source: Any) -> bool:
    """Whether it is a class or function that was defined at the top of a module."""
    return (inspect.isclass(source) or inspect.isfunction(source)) and source.__qualname__.isidentifier()


def _reference_to(source: Any) -> str:
    """Never to the script that is running, as loading that would run it again."""
    if not _is_named(source) or source.__module__ == "__main__":
        return ""
    home, name = source.__module__, source.__name__
    module = sys.modules.get(home)
    if module is None or not hasattr(module, "__file__") or vars(module).get(name) is not source:
        return ""
    return f"{home if module.__package__ else module.__file__}:{name}"
