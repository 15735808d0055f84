"""The gate that actions pass before they reach a kernel."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import brief_kernel

_ACTION_TYPE = np.dtype(np.int32)
_KERNEL_TYPES = {_ACTION_TYPE, np.dtype(np.int64)}


def checked_actions(given: Any, count: int, n_actions: int, owner: Callable[[int], str]) -> Ints:
    """`given` as a new int32 array of `count` valid actions. `owner(i)` names who chose the i-th."""
    try:
        actions = given if type(given) is np.ndarray else _as_array(given)
    except ValueError:  # Ragged: the loop below finds the culprit.
        actions = np.fromiter(given, object)
    if actions.ndim == 0 or len(actions) != count:
        got = f"{len(actions):,}" if actions.ndim else shown(given)
        raise InputError(f"expected {count:,} actions, one for each living agent, but got {got}")
    if actions.ndim == 1 and actions.dtype.kind in "iubf":
        with_kernel = actions.dtype in _KERNEL_TYPES
        valid, all_valid = _as_actions(actions if with_kernel else actions.astype(np.float64), n_actions)
        if all_valid:
            return valid
    values = given if isinstance(given, list | tuple) else actions
    return np.array([checked_action(a, n_actions, owner(i)) for i, a in enumerate(values)], np.int32)


def _as_array(given: Any) -> Any:
    if type(given) is list:
        try:  # For small whole numbers this is several times as quick as NumPy's conversion.
            return np.array(bytearray(given), np.int32)
        except (TypeError, ValueError):
            pass
    return np.asarray(given)


def are_actions(given: Any, count: int, n_actions: int) -> bool:
    """Whether `checked_actions` would have nothing to convert or refuse. It makes no copy, and so is quicker."""
    return is_action_array(given, count) and _highest_unsigned(given) < n_actions


def is_action_array(given: Any, count: int) -> bool:
    """Whether it has the type and shape that kernels take, whatever its values."""
    return isinstance(given, np.ndarray) and given.dtype == _ACTION_TYPE and given.shape == (count,)


def checked_action(given: Any, n_actions: int, owner: str) -> int:
    action = given.item() if getattr(given, "ndim", None) == 0 else given
    is_number = isinstance(action, int | Real)
    if is_number and 0 <= action < n_actions and action % 1 == 0:
        return int(action)
    rule = f"the action of {owner} must be a whole number from 0 to {n_actions - 1}, not {shown(action)}"
    raise (InputError if is_number else InputTypeError)(rule)


@brief_kernel
def _as_actions(given: Any, n_actions: int) -> tuple[Ints, bool]:
    actions, all_valid = np.empty(len(given), np.int32), True
    for i in range(len(given)):
        actions[i] = given[i]
        all_valid &= (given[i] >= 0) & (given[i] < n_actions) & (given[i] == actions[i])
    return actions, all_valid


@brief_kernel
def _highest_unsigned(values: Ints) -> Any:
    highest = np.uint32(0)
    for i in range(len(values)):
        highest = max(highest, np.uint32(values[i]))
    return highest
