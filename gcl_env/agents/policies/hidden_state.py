"""The hidden state of some agents: arrays, tensors or lists with an entry for each, in any tuples and dicts."""

import sys
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Ints


def agent_axes(state: object, count: int, state_of_one_more: Callable[[], object]) -> Any:
    """For each part of the state of `count` agents, the axis that runs over them."""
    is_unclear: list[bool] = []
    _mapped(lambda part: is_unclear.append(_shape(part).count(count) > 1), state)

    def axis(part: Any, larger: Any) -> int:
        sizes = zip(_shape(part), _shape(larger), strict=True)
        fitting = [axis for axis, size in enumerate(sizes) if size == (count, count + any(is_unclear))]
        return _checked(part, fitting[0] if fitting else 0, count)

    return _mapped(axis, state, state_of_one_more() if any(is_unclear) else state)


def taken(state: Any, axes: Any, places: Ints) -> Any:
    """The state of the agents in these places."""

    def take(part: Any, axis: int) -> Any:
        return [part[at] for at in places] if isinstance(part, list) else part[(*[slice(None)] * axis, places)]

    return _mapped(take, state, axes)


def joined(states: list[Any], axes: Any, counts: list[int]) -> Any:
    """The states of several sets of agents as one."""

    def join(axis: int, *parts: Any) -> Any:
        for part, count in zip(parts, counts, strict=True):
            _checked(part, axis, count)
        if isinstance(parts[0], list):
            return list(chain(*parts))
        return sys.modules["torch"].cat(parts, axis) if hasattr(parts[0], "detach") else np.concatenate(parts, axis)

    return _mapped(join, axes, *states)


def _mapped(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    if isinstance(first, dict):
        return {key: _mapped(function, part, *(other[key] for other in others)) for key, part in first.items()}
    if isinstance(first, tuple):
        parts = [_mapped(function, *each) for each in zip(first, *others, strict=True)]
        return getattr(first, "_make", tuple)(parts)
    return None if first is None else function(first, *others)


def _shape(part: object) -> tuple[int, ...]:
    return (len(part),) if isinstance(part, list) else tuple(getattr(part, "shape", ()))


def _checked(part: object, axis: int, count: int) -> int:
    if _shape(part)[axis : axis + 1] != (count,):
        found = f"has the shape {_shape(part)}" if _shape(part) else f"is {shown(part)}"
        raise InputError(
            f"a policy's state must be an array, tensor or list with an entry for each of the {count} agents that it "
            f"was asked about, or a tuple or dict of those, but a part of it {found}"
        )
    return axis
