"""A learner that spreads conventions in waves, and counts the waves to tell which of two gives way.

A *call* takes two rounds. In the first an agent plays anything but its convention, and in the second the convention
that it holds from then on. Neighbors can count calls under any labels, since that only takes noticing a change.

For `warmup` generations an agent plays the local majority. After that it does the first of these that applies:

1. In the middle of a call, it ends the call on the commonest convention among the neighbors who have already ended it.
   If there are none, it has *led* the call, and keeps its own.
2. If a neighbor has called more often, it calls. So a call spreads as a wave, one link in each generation.
3. If it has just led a call, it calls again with the chance `persistence`. The longest series covers the network.
4. If a neighbor has the same count and another convention, and it has not called for `rest` generations, it calls with
   the chance `initiative`.
5. It plays its convention.

Counts compare only if they began together. So an agent born after the warm-up makes no calls, is not heeded, and plays
the commonest convention among its neighbors at birth. Imitation then changes behaviors but not conventions. The
defaults were chosen on seeds 0 to 2 of the `norms` suite, and of larger or denser rings, tori and communities.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcl_env.chance import below, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Floats, Ints, Keys, links_of
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.memory import AgentMemory, LinkMemory
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.classic.majority import LocalMajority
from learners.collective_q.voting import plurality

Notes = NDArray[np.void]

_CALLER = [("convention", np.int32), ("calls", np.int32), ("is_calling", np.bool_)]
"""What anyone can tell from an agent's play. `is_calling` holds between the two rounds of a call."""
_OWN = np.dtype(
    [*_CALLER, ("has_notes", np.bool_), ("is_latecomer", np.bool_), ("led_call", np.bool_), ("call_ended", np.int32)],
    align=True,
)
_NEIGHBOR = np.dtype([*_CALLER, ("is_heeded", np.bool_)], align=True)


class CascadeState(NamedTuple):
    own: Notes
    """By row."""
    neighbors: Notes
    """By link id."""
    offsets: Ints
    link_id: Ints


class CascadeParams(NamedTuple):
    initiative: float
    persistence: float
    rest: int


class Cascade(LocalMajority):
    """Follows neighbors who have called more often than itself, and leads calls where conventions meet."""

    batched = True

    warmup: int = option(10, "generations of local majority before the first call", ge=1)
    initiative: float = option(0.03, "probability that a rested agent on a border leads a call", ge=0, le=1)
    persistence: float = option(0.6, "probability that an agent who led a call leads another at once", ge=0, lt=1)
    rest: int = option(10, "generations after a call in which an agent on a border leads none", ge=0, le=10**9)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        if spec.in_pairs:
            raise InputError('cascade cannot play encounters="pairs", as it must hear every neighbor in every round')
        self._own, self._neighbors, self._last_heard = AgentMemory(dtype=_OWN), LinkMemory(dtype=_NEIGHBOR), 0

    def act(self, view: SocietyView) -> Ints:
        if view.generation <= self.warmup:
            return super().act(view)
        n_actions = self.checked_n_actions(view)
        notes = CascadeState(self._own.of(view), self._neighbors.of(view), view.offsets, view.link_id)
        if view.generation != self._last_heard:  # A round heard twice would end the calls that it opened.
            _meet(notes, view.played, view.neighbor_played, view.behavior)
            _listen(notes, view.played, view.neighbor_played, view.generation)
            self._last_heard = view.generation

        ballots, weights = _ballots(notes)
        keys = self.chance.key_source(view, "convention")
        convention = plurality(view, ballots, weights, notes.own["convention"].copy(), keys)
        params = CascadeParams(self.initiative, self.persistence, self.rest)
        return _open_calls(convention, notes, params, view.generation, n_actions, self.chance.keys(view, "call"))


@kernel
def _meet(notes: CascadeState, played: Ints, neighbor_played: Ints, behavior: Ints) -> None:
    """Start the notes of agents that have none. Each heeds, for life, the neighbors that have played by now.

    Counts compare only if they began together. So an agent born after the warm-up is a latecomer: it follows
    its elders, and they do not heed it.
    """
    own, neighbors, offsets, link_id = notes
    for agent in range(len(played)):
        me = own[agent]
        if me["has_notes"]:
            continue
        me["has_notes"], me["is_latecomer"] = True, played[agent] == NONE
        me["convention"] = behavior[agent] if me["is_latecomer"] else played[agent]
        for link in links_of(offsets, agent):
            if neighbor_played[link] != NONE:
                other = neighbors[link_id[link]]
                other["is_heeded"], other["convention"] = True, neighbor_played[link]


@kernel
def _listen(notes: CascadeState, played: Ints, neighbor_played: Ints, generation: int) -> None:
    """An agent counts its own calls from what it played, as its neighbors do, so even habit leaves them agreed."""
    own, neighbors, offsets, link_id = notes
    for agent in range(len(played)):
        me = own[agent]
        if played[agent] != NONE:
            _hear(me, played[agent])
        led = True
        for link in links_of(offsets, agent):
            other = neighbors[link_id[link]]
            if other["is_heeded"]:
                _hear(other, neighbor_played[link])
                led &= not _went_first(other, me)
        if me["is_calling"]:
            me["led_call"], me["call_ended"] = led, generation


@inlined
def _hear(caller: Any, played: Any) -> None:
    if caller["is_calling"]:
        caller["is_calling"], caller["convention"] = False, played
    elif played != caller["convention"]:
        caller["is_calling"] = True
        caller["calls"] += 1


@inlined
def _went_first(other: Any, me: Any) -> Any:
    """Whether a neighbor has already ended the call that this agent is making."""
    return other["calls"] - other["is_calling"] >= me["calls"]


@kernel
def _ballots(notes: CascadeState) -> tuple[Ints, Floats]:
    """For each link: the neighbor's convention, and whether it has a say in the agent's own.

    An agent ends a call with the convention of the neighbors who went first. A latecomer asks all its elders.
    """
    own, neighbors, offsets, link_id = notes
    ballots, weights = np.zeros(len(link_id), np.int32), np.zeros(len(link_id), np.float32)
    for agent in range(len(own)):
        me = own[agent]
        if me["is_latecomer"] or me["is_calling"]:
            for link in links_of(offsets, agent):
                other = neighbors[link_id[link]]
                ballots[link] = other["convention"]
                weights[link] = other["is_heeded"] and (me["is_latecomer"] or _went_first(other, me))
    return ballots, weights


@kernel
def _open_calls(
    convention: Ints, notes: CascadeState, params: CascadeParams, generation: int, n_actions: int, keys: Keys
) -> Ints:
    """What each agent plays: its convention, unless it opens a call."""
    own, neighbors, offsets, link_id = notes
    actions = convention.copy()
    for agent in range(len(own)):
        me = own[agent]
        if me["is_latecomer"] or me["is_calling"]:
            continue
        is_behind = on_border = False
        for link in links_of(offsets, agent):
            other = neighbors[link_id[link]]
            if other["is_heeded"]:
                is_level = other["calls"] == me["calls"] and not other["is_calling"]
                is_behind |= other["calls"] > me["calls"]
                on_border |= is_level and other["convention"] != me["convention"]

        since_call = generation - me["call_ended"]
        if is_behind:
            readiness = 1.0
        elif me["led_call"] and since_call == 1:
            readiness = params.persistence
        elif on_border and (me["calls"] == 0 or since_call > params.rest):
            readiness = params.initiative
        else:
            continue
        if uniform(keys[agent], 0) < readiness:
            actions[agent] = _any_other(me["convention"], n_actions, keys[agent])
    return actions


@inlined
def _any_other(action: Any, n_actions: int, key: Any) -> Any:
    return (action + 1 + below(key, 1, n_actions - 1)) % n_actions
