"""Where what a compiled agent holds differs from what the plain one does."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from gcl_env.agents.compiler.library.turns import Known
from gcl_env.agents.compiler.replacements import CLASSES, Dynamic
from gcl_env.agents.declared import LinkValues
from gcl_env.core.errors import shown
from gcl_env.core.user_code.global_generators import is_generator


def difference(plain: Dynamic, compiled: Dynamic, name: str = "self", seen: set[int] | None = None) -> str | None:
    """The first one, in words."""
    seen = set() if seen is None else seen
    if (
        plain is compiled
        or (hasattr(plain, "__dict__") and id(plain) in seen)
        or (callable(plain) and callable(compiled))
    ):
        return None
    seen.add(id(plain))
    own, other = _parts(plain), _parts(compiled)
    if isinstance(plain, LinkValues):
        own, other = (
            {key: each.by_id.get(key, each.start) for key in plain.by_id | compiled.by_id} for each in (plain, compiled)
        )
    if own is not None and other is not None and own.keys() == other.keys():
        step = "{}[{!r}]" if isinstance(plain, Sequence | dict | LinkValues) else "{}.{}"
        return next(filter(None, (difference(own[key], other[key], step.format(name, key), seen) for key in own)), None)
    if (
        own is None
        and np.shape(plain) == np.shape(compiled)
        and np.all((plain == compiled) | ((plain != plain) & (compiled != compiled)))
    ):
        return None
    return f"{name} is {shown(compiled)} where Python has {shown(plain)}"


def _parts(value: Dynamic) -> dict[object, object] | None:
    if isinstance(value, list | tuple | deque):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return value
    if is_generator(value) and type(value) in CLASSES:
        return CLASSES[type(value)].of(value)
    if isinstance(value, Known):
        return {"id": vars(value).get("id")}
    if isinstance(value, np.ndarray | np.generic | set) or not (
        hasattr(value, "__dict__") or hasattr(value, "__slots__")
    ):
        return None
    state: Dynamic = object.__getstate__(value)
    return (state[0] or {}) | state[1] if isinstance(state, tuple) else state or {}
