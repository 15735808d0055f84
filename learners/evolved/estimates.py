"""Eight more inputs of each kind, which rest on running means and so bear noisy payoffs. None of this is evolved.

mean_regret, mean_reply     as `regret` and `reply`, from the means of all that matches and mismatches have paid
unmoved                     what the action loses against neighbors who have never changed theirs
conflicts                   a moving average of the share of neighbors on it, in which old rivals weigh more
hubs, hub_arrivals, hub_converts    the neighbors on it, new to it and lately won to it, by their degree squared
success                     the neighbors on it, by what they earn

matching_pays, calm         whether matching all neighbors is what pays, and the same damped by their slips
surprise                    how often a match pays something other than it last did
two_roles                   whether the game has them
waiting, border             how long the agent has kept its choice, and how long a steady neighbor has differed
standing, fickleness        its degree against its neighbors', and the share of them who keep switching
"""

from typing import Any

import numpy as np
from numpy import float32

from gcl_env.core.kernels.arrays import NONE, Floats, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined
from learners.evolved.senses import ONE, TRACE, TWO, WIDTH, ZERO, EvolvedState, Round

ACTION_INPUTS = "mean_regret", "mean_reply", "unmoved", "conflicts", "hubs", "hub_arrivals", "hub_converts", "success"
MEAN_REGRET, MEAN_REPLY, UNMOVED, CONFLICTS, HUBS, HUB_ARRIVALS, HUB_CONVERTS, SUCCESS = range(WIDTH, 2 * WIDTH)

AGENT_INPUTS = "matching_pays", "calm", "surprise", "two_roles", "waiting", "border", "standing", "fickleness"
MATCHING_PAYS, CALM, SURPRISE, TWO_ROLES, WAITING, BORDER, STANDING, FICKLENESS = range(WIDTH, 2 * WIDTH)

FOUR, EIGHT, LONGEST_MEAN = float32(4), float32(8), float32(150)


@inlined
def estimate(agent: Any, seen: Round, notes: EvolvedState, inputs: Floats) -> None:
    """Fill the second half of each row of zeros. It reads the notes on links before `sense` renews them."""
    own, me = unsigned(len(inputs) - 1), notes.agents[agent]
    _note_means(agent, seen, notes)
    heard, unmoved, grudges, scale = _weigh_neighbors(agent, seen, notes, inputs)
    if heard == 0:
        return
    least_shortfall, mean_mismatch, best_reply = ONE, ZERO, ZERO
    for action in range(own):
        noted = notes.actions[agent, action]
        if noted["n_mismatches"] == 0:
            noted["mean_mismatch"] = me["mismatch"]
        noted["conflicts"] += float32(0.22) * (inputs[action, CONFLICTS] / grudges - noted["conflicts"]) + TRACE
        reply = (
            noted["conflicts"] * (ONE - noted["mean_shortfall"]) + (ONE - noted["conflicts"]) * noted["mean_mismatch"]
        )
        inputs[action, MEAN_REPLY], best_reply = reply, max(best_reply, reply)
        least_shortfall = min(least_shortfall, noted["mean_shortfall"])
        mean_mismatch += noted["mean_mismatch"] / float32(own)
    gain = ONE - least_shortfall - mean_mismatch
    for action in range(own):
        noted = notes.actions[agent, action]
        loss = (
            (unmoved - inputs[action, UNMOVED])
            / heard
            * (ONE - noted["mean_shortfall"] - noted["mean_mismatch"] - gain)
        )
        inputs[action, MEAN_REGRET] = min(EIGHT * (noted["mean_shortfall"] - least_shortfall), float32(3))
        inputs[action, MEAN_REPLY] = max(EIGHT * (inputs[action, MEAN_REPLY] - best_reply), -float32(3))
        inputs[action, UNMOVED] = min(max(-EIGHT * loss, -FOUR), FOUR)
        inputs[action, CONFLICTS] = TWO * noted["conflicts"]
        inputs[action, HUBS] = TWO * inputs[action, HUBS] * scale / heard
        inputs[action, HUB_ARRIVALS] = min(inputs[action, HUB_ARRIVALS] * scale, float32(3))
        inputs[action, HUB_CONVERTS] = min(inputs[action, HUB_CONVERTS] * scale, float32(3))
        inputs[action, SUCCESS] *= TWO / heard
    follows = float32((gain > float32(1e-3)) & (not seen.in_pairs))
    inputs[own, MATCHING_PAYS], inputs[own, CALM] = follows, follows / (ONE + float32(20) * me["all_slips"])
    inputs[own, SURPRISE], inputs[own, TWO_ROLES] = min(FOUR * me["surprise"], ONE), seen.has_roles
    inputs[own, WAITING], inputs[own, BORDER] = me["waited"] / (me["waited"] + EIGHT), me["border"]


@inlined
def _note_means(agent: Any, seen: Round, notes: EvolvedState) -> None:
    """What matches and mismatches pay on average. A match begins with one imagined game that paid the most."""
    played, me = seen.played[agent], notes.agents[agent]
    if played == NONE:
        return
    noted, surprise, n_matches = notes.actions[agent, unsigned(played)], ZERO, ZERO
    for link in links_of(seen.offsets, agent):
        if seen.link_played[link]:
            pay = float32((seen.link_reward[link] - seen.least_pay) * seen.pay_scale)
            if seen.neighbor_played[link] == played:
                surprise += float32((noted["n_matches"] > 0) & (pay != noted["last_match"]))
                n_matches, noted["last_match"] = n_matches + ONE, pay
                noted["n_matches"] = min(noted["n_matches"] + ONE, LONGEST_MEAN)
                noted["mean_shortfall"] += (ONE - pay - noted["mean_shortfall"]) / (noted["n_matches"] + ONE)
            else:
                noted["n_mismatches"] = min(noted["n_mismatches"] + ONE, LONGEST_MEAN)
                noted["mean_mismatch"] += (pay - noted["mean_mismatch"]) / noted["n_mismatches"]
    if n_matches > 0:
        me["surprise"] += float32(0.15) * (surprise / n_matches - me["surprise"]) + TRACE


@inlined
def _weigh_neighbors(agent: Any, seen: Round, notes: EvolvedState, inputs: Floats) -> tuple[Any, Any, Any, Any]:
    """Tally the neighbors on each action. Hubs weigh more, and those who keep switching next to nothing."""
    me, own, degree = notes.agents[agent], unsigned(len(inputs) - 1), float32(len(links_of(seen.offsets, agent)))
    heard = unmoved = grudges = squares = slips = opposed = fickle = ZERO
    for link in links_of(seen.offsets, agent):
        action = seen.neighbor_played[link]
        if action == NONE:
            continue
        other, now, row = notes.links[seen.link_id[link]], np.int32(action + 1), unsigned(action)
        is_known = (other["last"] != 0) & (not seen.in_pairs)
        switched, is_away = is_known & (now != other["last"]), is_known & (now != other["settled"])
        trust, ratio = (ONE - other["fickleness"]) * (ONE - other["fickleness"]), seen.neighbor_degree[link] / degree
        trust, square = trust * trust, float32(ratio * ratio)
        other["fickleness"] += (
            float32(0.1) * (float32(switched & is_away & (other["last"] != other["settled"])) - other["fickleness"])
            + TRACE
        )
        other["grudge"] += float32(0.13) * (float32(action == seen.played[agent]) - other["grudge"]) + TRACE
        other["has_moved"] |= switched
        is_unmoved, grudge = float32(is_known & (not other["has_moved"])), ONE + other["grudge"] * float32(is_known)
        inputs[row, UNMOVED] += is_unmoved
        inputs[row, CONFLICTS] += grudge
        inputs[row, HUBS] += trust * square
        inputs[row, HUB_ARRIVALS] += trust * square * float32(is_away & switched)
        inputs[row, HUB_CONVERTS] += trust * square * float32(is_away & ~switched)
        if not seen.in_pairs:
            pay = seen.neighbor_payoff[link] / (seen.neighbor_degree[link] * seen.rounds_counted)
            inputs[row, SUCCESS] += trust * min(max(float32((pay - seen.least_pay) * seen.pay_scale), ZERO), ONE)
        heard, unmoved, grudges, squares = heard + ONE, unmoved + is_unmoved, grudges + grudge, squares + square
        slips += trust * float32(switched & ~is_away)
        opposed, fickle = max(opposed, trust * float32((now != me["choice"]) & ~is_away)), fickle + ONE - trust
    if heard == 0:
        return ZERO, ZERO, ZERO, ZERO
    me["all_slips"] = float32(0.99) * me["all_slips"] + slips / heard + TRACE
    me["border"] += float32(0.2) * (opposed - me["border"]) + TRACE
    inputs[own, STANDING], inputs[own, FICKLENESS] = (heard - squares) / (heard + squares), TWO * fickle / heard
    return heard, unmoved, grudges, min(ONE, heard / squares)
