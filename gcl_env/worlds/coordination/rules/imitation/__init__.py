"""Imitation: after the learning round, agents take up what better-paid neighbors played."""

from gcl_env.core.options import Catalog
from gcl_env.worlds.coordination.rules.imitation.all_at_once import (
    AllNeighbors,
    BestNeighbor,
    OneNeighbor,
    Proportional,
)
from gcl_env.worlds.coordination.rules.imitation.base import Imitation, Off, OwnImitation
from gcl_env.worlds.coordination.rules.imitation.in_turn import Sequential
from gcl_env.worlds.coordination.rules.imitation.moran import BirthDeath, DeathBirth

__all__ = ["IMITATIONS", "Imitation"]

IMITATIONS = Catalog(
    "imitation", Imitation, AllNeighbors, OneNeighbor, BestNeighbor, Proportional, Sequential, DeathBirth, BirthDeath,
    Off, adapt=OwnImitation.if_callable,
)  # fmt: skip
