"""What an agent can do, what it senses, and what it is paid."""

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.trial_view import Channel
from gcl_env.worlds.shooter.game import GameState, Move
from gcl_env.worlds.shooter.options import ShooterOptions

FAR_LEFT, LEFT, AHEAD, RIGHT, FAR_RIGHT, UNSEEN = range(6)
"""Bearings. The first five are also actions: the turn toward that bearing, and for AHEAD a shot."""
WALK = 5
MOVES = Move(-15), Move(-3), Move(fires=True, rest=18), Move(3), Move(15), Move(walks=True, tics=4)
"""A shot lasts until the pistol is ready again, so that its kill falls in the same step."""
NEAR = 14
"""Pixels from the sights, about 10 degrees, up to which a thing is LEFT or RIGHT."""
FULL_HEALTH, FULL_AMMUNITION = 100, 26
ENEMIES, ITEMS = {"Monster"}, {"Ammo", "Armor", "Health", "Powerup", "Weapon"}
"""ViZDoom's categories of labels."""

_BEARINGS = np.eye(UNSEEN + 1)
CHANNELS = Channel("enemy", 6, one_hot=True), Channel("health", 1), Channel("ammunition", 1), Channel("item", 6, True)


def bearing(now: GameState, categories: set[str]) -> int:
    """Where the thing of these categories is that is closest to the sights."""
    offsets = [min(max(0, thing.left), thing.right - 1) for thing in now.things if thing.category in categories]
    if not offsets:
        return UNSEEN
    offset = min(offsets, key=abs)
    return AHEAD + (offset > 0) + (offset > NEAR) - (offset < 0) - (offset < -NEAR)


def observation(now: GameState, with_items: bool) -> Floats:
    supplies = [min(max(now.health / FULL_HEALTH, 0), 1), min(max(now.ammunition / FULL_AMMUNITION, 0), 1)]
    items = _BEARINGS[bearing(now, ITEMS)] if with_items else []
    return np.concatenate([_BEARINGS[bearing(now, ENEMIES)], supplies, items])


def is_beaten(now: GameState) -> bool:
    return now.is_over or now.ammunition == 0


def reward_of(world: ShooterOptions, before: GameState, action: int, now: GameState, is_last: bool) -> float:
    """1 for a kill and 0 for a miss. Another move pays 0.5 / (1 + d), where the enemy is d bearings from the sights.

    The last step pays for the whole trial instead, as it does in the minefield: 1 if the goal was reached, else 0.
    """
    if is_last:
        return float(now.kills >= world.goal)
    if now.kills > before.kills:
        return 1.0
    if action == AHEAD or world.reward == "kills":
        return 0.0
    return 0.5 / (1 + abs(bearing(now, ENEMIES) - AHEAD))
