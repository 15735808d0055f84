"""The forms in which a user may give a game."""

from typing import Any

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Catalog
from gcl_env.worlds.coordination.model.games import (
    CoordinationGame,
    Crossing,
    Donation,
    Game,
    Matrix,
    PrisonersDilemma,
    RockPaperScissors,
    Snowdrift,
    StagHunt,
    TwoRoles,
)
from gcl_env.worlds.coordination.rules.group_games import Lottery, OwnGame, PublicGoods


def _other_forms(value: Any) -> Game | None:
    if isinstance(value, str) and value.lstrip().startswith(("[", "(")):
        value = parse_value(value)
    elif not isinstance(value, list | tuple | np.ndarray):
        return OwnGame.if_callable(value)
    try:
        has_three_axes = np.ndim(value[0]) == 2
    except (IndexError, TypeError, ValueError):  # It is no list, or a ragged one, which `Matrix` will say.
        has_three_axes = False
    return _with_two_roles(value) if has_three_axes else Matrix(value)


def _with_two_roles(value: Any) -> Game:
    """From two matrices, or from a table with a pair of payoffs in each cell. With two actions, both have one shape."""
    if np.shape(value[0]) != (len(value), 2):
        return TwoRoles(*value) if len(value) == 2 else Matrix(value)
    if len(value) == 2 and not isinstance(value[0][0], tuple):
        return TwoRoles(*value)
    try:
        as_pairs = TwoRoles(*([[cell[role] for cell in row] for row in value] for role in (0, 1)))
    except (IndexError, TypeError):
        as_pairs = None
    if as_pairs is None or any(len(cell) != 2 for row in value for cell in row):
        raise InputError(f"each cell of the game must hold the row's payoff and the column's, not {shown(value)}")
    if len(value) == 2:
        raise InputError(
            f"the game {shown(value)} can be read in two ways. If each tuple holds the row's payoff and the column's, "
            f"give game={as_pairs!r}. If it is a row of one role's matrix, give game={TwoRoles(*value)!r}"
        )
    return as_pairs


GAMES = Catalog(
    "game", Game, CoordinationGame, StagHunt, PrisonersDilemma, Donation, Snowdrift, RockPaperScissors, Crossing,
    PublicGoods, Lottery, adapt=_other_forms,
)  # fmt: skip
