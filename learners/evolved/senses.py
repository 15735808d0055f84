"""What the cell is told: eight numbers about each action, and eight about the agent. estimates.py adds as many.

Pay is scaled so that the least a link can pay is 0 and the most is 1. A match is a game of two equal actions.

    chosen, novelty     whether the agent chose the action last, and if so how lately it switched to it
    custom              a moving average of the share of neighbors who play it
    arrivals, converts  the neighbors who have just switched to it, and those who did so lately and have stayed
    regret              how much less a match on it paid than on the best action. An untried match is taken to pay the
                        most, and all are forgotten once a match pays something other than before
    reply               what it would have paid against the neighbors' last actions
    chance              a random number that is seldom large

    pay, mismatch_pay   the agent's last mean pay, and what mismatches last paid
    agreement           the share of neighbors who play its choice
    slips               how often neighbors have lately strayed and come straight back
    clock, solitude     10 / (5 + generation), and 1 / the number of neighbors seen

In `arrivals`, `converts` and `reply`, a neighbor who switches often counts for less.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from gcl_env.chance import scrambled
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined

WIDTH = 8
"""The number of inputs in a bank, and of each action's hidden numbers."""
ACTION_INPUTS = "chosen", "novelty", "custom", "arrivals", "converts", "regret", "reply", "chance"
CHOSEN, NOVELTY, CUSTOM, ARRIVALS, CONVERTS, REGRET, REPLY, CHANCE = range(8)
AGENT_INPUTS = "constant", "pay", "mismatch_pay", "agreement", "slips", "clock", "solitude", "in_pairs"
CONSTANT, PAY, MISMATCH_PAY, AGREEMENT, SLIPS, CLOCK, SOLITUDE, IN_PAIRS = range(8)


def _record(**fields: type) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


# Notes start as zeros, so actions are noted as 1 more than they are.
AGENT_NOTES = _record(
    choice=np.int32,
    leaves=np.int32,
    novelty=float32,
    mismatch=float32,
    slips=float32,
    all_slips=float32,
    surprise=float32,
    waited=float32,
    border=float32,
)
ACTION_NOTES = _record(
    custom=float32,
    shortfall=float32,
    mismatch=float32,
    mean_shortfall=float32,
    n_matches=float32,
    mean_mismatch=float32,
    n_mismatches=float32,
    last_match=float32,
    conflicts=float32,
    was_matched=bool,
    was_mismatched=bool,
)
"""`shortfall` is 1 minus what a match last paid, so a match that is untried is taken to pay the most."""
LINK_NOTES = _record(
    last=np.int32,
    settled=np.int32,
    novelty=float32,
    restlessness=float32,
    fickleness=float32,
    grudge=float32,
    has_moved=bool,
)
"""`settled` is the last action that the neighbor played twice in a row, and `novelty` fades from when that changed."""

ZERO, ONE, TWO = float32(0), float32(1), float32(2)
TRACE = float32(1e-6)
"""Added to whatever fades, which would otherwise sink to denormal numbers. Those are slow."""


class Round(NamedTuple):
    """What agents saw of the last round."""

    played: Ints
    offsets: Ints
    link_id: Ints
    neighbor_played: Ints
    link_played: Bools
    link_reward: Floats
    least_pay: float
    pay_scale: float
    clock: float
    in_pairs: bool
    keys: Keys
    neighbor_degree: Ints
    neighbor_payoff: Floats
    rounds_counted: int
    has_roles: bool


class EvolvedState(NamedTuple):
    agents: NDArray[np.void]
    actions: NDArray[np.void]
    """By agent and action."""
    links: NDArray[np.void]


@inlined
def sense(agent: Any, seen: Round, notes: EvolvedState, inputs: Floats) -> bool:
    """Fill the first half of a row for each action, and of the last for the agent. Says whether it saw anybody."""
    own, me = unsigned(len(inputs) - 1), notes.agents[agent]
    heard, weights, slips = _watch_neighbors(agent, seen, notes.links, inputs)
    if heard == 0:
        return False
    chosen, per_link, per_weight = me["choice"] - 1 if me["choice"] else seen.played[agent], ONE / heard, ONE / weights
    me["slips"] = float32(0.95) * me["slips"] + slips * per_link + TRACE

    inputs[own, CONSTANT], inputs[own, PAY] = ONE, _note_pay(agent, seen, notes)
    inputs[own, MISMATCH_PAY], inputs[own, SLIPS] = me["mismatch"], min(me["slips"], TWO)
    inputs[own, CLOCK], inputs[own, SOLITUDE], inputs[own, IN_PAIRS] = seen.clock, per_link, seen.in_pairs
    inputs[own, AGREEMENT] = ZERO
    if chosen != NONE:
        inputs[own, AGREEMENT] = TWO * inputs[unsigned(chosen), CUSTOM] * per_link - ONE
        inputs[unsigned(chosen), CHOSEN], inputs[unsigned(chosen), NOVELTY] = ONE, TWO * me["novelty"]

    least_shortfall = ONE
    for action in range(own):
        least_shortfall = min(least_shortfall, notes.actions[agent, action]["shortfall"])
    for action in range(own):
        noted, share = notes.actions[agent, action], inputs[action, REPLY] * per_weight
        noted["custom"] = float32(0.75) * noted["custom"] + float32(0.5) * inputs[action, CUSTOM] * per_link + TRACE
        mismatch = noted["mismatch"] if noted["was_mismatched"] else me["mismatch"]
        inputs[action, CUSTOM] = noted["custom"]
        inputs[action, ARRIVALS] = min(inputs[action, ARRIVALS], TWO)
        inputs[action, CONVERTS] = min(TWO * inputs[action, CONVERTS], float32(3))
        inputs[action, REGRET] = min(float32(8) * (noted["shortfall"] - least_shortfall), TWO)
        inputs[action, REPLY] = TWO * (share * (ONE - noted["shortfall"]) + (ONE - share) * mismatch)
        inputs[action, CHANCE] = _whim(seen.keys[agent], action)
    return True


@inlined
def _watch_neighbors(agent: Any, seen: Round, links: Any, inputs: Floats) -> tuple[Any, Any, Any]:
    """Tally the neighbors on each action: their count in CUSTOM, and their weight in REPLY. The restless weigh less."""
    heard = weights = slips = ZERO
    for link in links_of(seen.offsets, agent):
        action = seen.neighbor_played[link]
        if action == NONE:
            continue
        other, now = links[seen.link_id[link]], np.int32(action + 1)
        if other["last"] == 0 or seen.in_pairs:  # A partner may be someone else each time.
            other["last"] = other["settled"] = now
        switched, is_away = now != other["last"], now != other["settled"]
        converted, weight = is_away & ~switched, (ONE - other["restlessness"]) * (ONE - other["restlessness"])
        novelty = max(float32(converted), float32(0.4) * other["novelty"] + TRACE)
        inputs[unsigned(action), CUSTOM] += ONE
        inputs[unsigned(action), REPLY] += weight
        inputs[unsigned(action), ARRIVALS] += weight * float32(is_away & switched)
        inputs[unsigned(action), CONVERTS] += weight * novelty * float32(~switched)
        heard, weights, slips = heard + ONE, weights + weight, slips + float32(switched & ~is_away)
        other["restlessness"] = float32(0.85) * other["restlessness"] + float32(0.14) * float32(switched) + TRACE
        other["last"], other["settled"], other["novelty"] = now, other["settled"] if switched else now, novelty
    return heard, weights, slips


@inlined
def _note_pay(agent: Any, seen: Round, notes: EvolvedState) -> Any:
    """Note what matches and mismatches paid, and return the mean pay, from -1 to 1."""
    played = seen.played[agent]
    games = matches = match = mismatches_paid = ZERO
    for link in links_of(seen.offsets, agent):
        if seen.link_played[link]:
            pay = float32((seen.link_reward[link] - seen.least_pay) * seen.pay_scale)
            is_match = float32(seen.neighbor_played[link] == played)
            games, matches = games + ONE, matches + is_match
            match, mismatches_paid = max(match, pay * is_match), mismatches_paid + pay * (ONE - is_match)
    if games == 0 or played == NONE:
        return ZERO
    noted = notes.actions[agent, unsigned(played)]
    if matches > 0:
        if noted["was_matched"] and noted["shortfall"] != ONE - match:  # The game has changed, so the notes are void.
            for action in range(notes.actions.shape[1]):
                stale = notes.actions[agent, action]
                stale["shortfall"], stale["was_matched"], stale["was_mismatched"] = ZERO, False, False
        noted["shortfall"], noted["was_matched"] = ONE - match, True
    if matches < games:
        noted["mismatch"], noted["was_mismatched"] = mismatches_paid / (games - matches), True
        notes.agents[agent]["mismatch"] = noted["mismatch"]
    return TWO * (match * matches + mismatches_paid) / games - ONE


@inlined
def _whim(key: Any, action: Any) -> Any:
    """A random number that is mostly small and now and then near 1, so that weights can make an act rare."""
    uniform = float32(np.int32(scrambled(np.uint32(key + action * unsigned(0x9E3779B9))) >> 8)) * float32(2.0**-24)
    fourth = (uniform * uniform) * (uniform * uniform)
    return float32(0.125) * uniform + fourth * fourth


@inlined
def note_choice(me: Any, action: Any, leaves: Any) -> None:
    switched = (me["choice"] != action + 1) & (me["choice"] != 0)
    me["novelty"] = max(float32(switched), float32(0.6) * me["novelty"] + TRACE)
    me["waited"] = ZERO if switched else me["waited"] + ONE
    me["choice"], me["leaves"] = action + 1, leaves
