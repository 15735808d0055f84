"""Telling whether a class has been translated before, so that an edit takes effect and a repeat costs nothing."""

import dis
import hashlib
import io
import pickle
from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType

from gcl_env.agents.compiler.kinds import Kind
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.agents.compiler.sources import Code, is_users, outer_values


class Fingerprint(pickle.Pickler):
    """A digest of values, with the code and the global values that the user's functions among them can reach."""

    def __init__(self, *values: object) -> None:
        super().__init__(stream := io.BytesIO())
        self.names: set[str] = set()
        """The names and texts in that code."""
        self.codes: list[CodeType] = []
        try:
            self.dump(values)
            self.digest: bytes | None = hashlib.sha256(stream.getbuffer()).digest()
        except Exception:  # Libraries refuse in many ways.
            self.digest = None

    def reducer_override(self, value: Dynamic) -> Dynamic:
        value = value.origin if isinstance(value, Code) else getattr(value, "py_func", value)
        parts: object
        if isinstance(value, Kind):
            parts = [type(value), *(getattr(value, each.name) for each in fields(value))]  # type: ignore[arg-type]
        elif isinstance(value, FunctionType) and is_users(value):
            names = sorted(set(_names_in(value.__code__)))
            self.names.update(names)
            used = _named(value.__globals__, _globals_in(value.__code__), names, ())
            parts = value.__code__, used, outer_values(value), value.__defaults__, value.__kwdefaults__
        elif isinstance(value, CodeType):
            self.codes.append(value)
            parts = value.co_filename, value.co_firstlineno, value.co_linetable, value.co_code, value.co_consts
            parts = parts, value.co_names, value.co_varnames
        elif isinstance(value, type) and is_users(value):
            parts = id(value), value.__bases__, [item for item in vars(value).items() if _is_written(*item)]
        elif isinstance(value, property | staticmethod | classmethod):
            parts = [getattr(value, name, None) for name in ("fget", "fset", "__func__")]
        elif value is not tuple and (isinstance(value, ModuleType | type) or hasattr(type(value), "__get__")):
            parts = getattr(value, "start", id(value))  # Declared memory has a start.
        else:
            return NotImplemented
        return tuple, (), [parts]


def _is_written(name: str, held: object) -> bool:
    """Whether an attribute of a class is its author's, and not one that Python keeps there."""
    is_method = isinstance(held, FunctionType) and not name.startswith("__annotate")  # Python 3.14 writes that one.
    return is_method or not (name[0] == name[-1] == "_" or name == "_abc_impl")


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for held in code.co_consts:
        yield from _names_in(held) if isinstance(held, CodeType) else [held] * isinstance(held, str)


@lru_cache(4096)
def _globals_in(code: CodeType) -> list[str]:
    """Not the names of attributes, since a script's own `reward` or `rng` changes all the time."""
    own = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    return own + [name for held in code.co_consts if isinstance(held, CodeType) for name in _globals_in(held)]


def _named(namespace: dict[str, object], keys: list[str], names: list[str], within: tuple[object, ...]) -> list[object]:
    """The values of these keys. Of the user's modules among them, also the attributes that have one of the names."""
    found = [namespace[key] for key in keys if key in namespace]
    modules = [each for each in found if isinstance(each, ModuleType) and is_users(each) and each not in within]
    return [*found, *(_named(vars(module), names, names, (*within, *modules)) for module in modules)]
