"""The founders' behaviors, when the user gives them: each node's action, by order or by label, or shares."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from gcl_env.chance import Agents, Chance
from gcl_env.core.errors import InputError, shown, unknown
from gcl_env.core.kernels.actions import checked_action, checked_actions
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.notation import parse_value

_FORMS = "Give a list with one action for each node, or shares by action as a dict such as {0: 0.9, 1: 0.1}"


def checked_initial_behavior(
    given: Any, n_agents: int, n_actions: int, action_names: Sequence[str]
) -> Ints | dict[int, float]:
    given = parse_value(given) if isinstance(given, str) else given
    try:
        if isinstance(given, Mapping):
            return _checked_shares(given, n_agents, n_actions, action_names)
        return checked_actions(given, n_agents, n_actions, "node {}".format)
    except InputError as error:
        raise type(error)(f"{error}. {_FORMS}") from None


def is_labeled(given: Any) -> bool:
    """Whether it is a pandas Series, which is told without importing pandas."""
    return hasattr(given, "reindex")


def in_node_order(series: Any, nodes: Sequence[Hashable]) -> Any:
    """The Series with the nodes as its index. Only an index that names nothing but places is read by place."""
    import pandas as pd

    index, labels = series.index.to_flat_index(), pd.Index(list(nodes), tupleize_cols=False)
    missing = labels[~labels.isin(index)]
    if len(index) == len(labels) and missing.empty:
        return series.set_axis(index).reindex(labels)
    if len(index) == len(labels) and index.equals(pd.RangeIndex(len(labels))):
        return series.set_axis(labels)
    fault = f"lacks the node {shown(missing.tolist()[0])}" if len(missing) else f"has {len(index):,} entries"
    raise InputError(
        f"a Series must have each of the {len(labels):,} nodes in its index once, but this one {fault}. "
        "To go by the network's order instead, give its to_list()"
    )


def dealt(shares: dict[int, float], founders: Agents, chance: Chance) -> Ints:
    """Each action for its share of every run's founders, to within one agent, at uniformly random places."""
    shuffled = np.lexsort((chance.keys(founders, "behavior"), founders.run))
    # Founders are in order of run and number, so these are evenly spaced points of (0, 1) for each run.
    quantile = (founders.number + 0.5) / np.bincount(founders.run)[founders.run]
    behavior = np.empty(len(shuffled), np.int32)
    behavior[shuffled] = np.array(list(shares))[np.searchsorted(np.cumsum(list(shares.values()))[:-1], quantile)]
    check_each_share_seats_someone(shares, behavior, founders, "initial_behavior: the share of action {}".format)
    return behavior


def check_each_share_seats_someone(
    shares: Mapping[int, float], dealt: Ints, founders: Agents, name_of: Callable[[int], str]
) -> None:
    population = np.bincount(founders.run)
    for kind, share in shares.items():
        is_empty = np.bincount(founders.run[dealt == kind], minlength=len(population)) == 0
        if share > 0 and is_empty.any():
            n = population[is_empty][0]
            raise InputError(
                f"{name_of(kind)} is {share:g}, which is nobody among {n:,} agents: give 0, or at least {1 / n:.3g}"
            )


def _checked_shares(given: Mapping[Any, Any], n_agents: int, n_actions: int, names: Sequence[str]) -> dict[int, float]:
    values = list(given.values())
    if len(given) == n_agents and all(isinstance(value, Integral) for value in values):
        raise InputError(f"{shown(given)} looks like an action for each node, but a dict holds shares")
    if not all(isinstance(value, Real) and float(value) >= 0 for value in values) or not math.isclose(sum(values), 1):
        raise InputError(f"shares must be numbers ≥ 0 that add up to 1, not {shown(given)}")
    shares = {checked_action_name(key, n_actions, names): float(share) for key, share in given.items()}
    if len(shares) < len(given):
        raise InputError(f"{shown(given)} names an action twice")
    return dict(sorted(shares.items()))


def checked_action_name(key: Any, n_actions: int, names: Sequence[str]) -> int:
    if isinstance(key, str) and key in names:
        return names.index(key)
    number = parse_value(key) if isinstance(key, str) else key  # In TOML every key is text.
    if names and isinstance(number, str):
        raise unknown("action", key, names)
    return checked_action(number, n_actions, "a share")
