"""Imitation: when an agent plays what a fitter one would play in its place. No weights are copied.

The paper's formulas were not available, so these rules are reconstructions.
"""

from typing import Any

import numpy as np

from gcl_env.chance import uniform
from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, option
from gcl_env.core.trial_view import Table, TrialView
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, Keys
from gcl_env.kernels.compiling import inlined, kernel
from learners.base import Rule
from learners.falcon.network import Networks, action_match, predict, state_match, working_room
from learners.falcon.team import Team
from learners.minefield.choosing import ADVICE, TEACHERS_TIE, best, highest, key_of


class Imitation(Rule):
    """Never advises. Subclasses do."""

    name = "none"
    batched = True

    def advise(self, team: Team, view: TrialView, actions: Ints, students: Bools) -> Ints | None:
        """For each agent an action to play instead of its own, or -1. Only `students`, who do not explore, listen."""
        return None


class Elitist(Imitation):
    """Now and then follows the fittest agent of its run."""

    batched = True

    p: float = option(0.35, "chance of following a teacher in a step", ge=0, le=1)

    def advise(self, team: Team, view: TrialView, actions: Ints, students: Bools) -> Ints:
        asking = _by_chance(view.situation, students, self.chance.run_keys, self.p)
        teachers = self.teachers(team, view, asking)
        return _advice(team.nets, teachers, team.states, view.situation, view.action_mask, self.chance.run_keys)

    def teachers(self, team: Team, view: TrialView, asking: Bools) -> Ints:
        return _fitter_elites(team.members, asking)


class LikeAttractsLike(Elitist):
    """Now and then follows the fitter agent with the best mix of likeness and fitness."""

    batched = True

    likeness: float = option(0.5, "K in K · similarity + (1 - K) · F / F_max", ge=0, le=1)

    def teachers(self, team: Team, view: TrialView, asking: Bools) -> Ints:
        return _most_alike(team.nets, team.members, team.states, team.q, view.action_mask, asking, self.likeness)


class Bidirectional(Imitation):
    """Follows the fittest agent if it is unsure and asks, or if that agent finds the choice important and offers."""

    batched = True

    ask_above: float = option(0.4, "uncertainty above which a student asks", ge=0, le=1)
    offer_above: float = option(0.2, "importance above which the elite offers", ge=0, le=1)

    def advise(self, team: Team, view: TrialView, actions: Ints, students: Bools) -> Ints:
        return _exchange(
            team.nets, _fitter_elites(team.members, students), team.states, team.winner, actions,
            view.situation, view.action_mask, self.chance.run_keys, self.ask_above, self.offer_above,
        )  # fmt: skip


IMITATIONS = Catalog("imitation", Imitation, Imitation, Elitist, LikeAttractsLike, Bidirectional)


@inlined
def uncertainty(nets: Networks, agent: Any, node: int, state: Floats, action: int) -> float:
    """1 - the state match of the node that predicts an action, or 1 if it is uncommitted or holds another action."""
    if node == nets.committed[agent] or action_match(nets, agent, node, action) == 0:
        return 1.0
    return 1 - state_match(nets, agent, node, state)


@inlined
def importance(q: Floats, legal: Bools) -> float:
    """max Q - min Q over the legal actions."""
    lowest = 1.0
    for action in range(len(q)):
        lowest = min(lowest, q[action]) if legal[action] else lowest
    return highest(q, legal) - lowest


@inlined
def similarity(q: Floats, other_q: Floats, legal: Bools) -> float:
    """1 - the mean absolute gap over the legal actions."""
    gap, count = 0.0, 0
    for action in range(len(q)):
        if legal[action]:
            gap, count = gap + abs(q[action] - other_q[action]), count + 1
    return 1 - gap / count


@kernel
def _by_chance(situation: Table, students: Bools, run_keys: Keys, p: float) -> Bools:
    asking = students.copy()
    for agent in range(len(asking)):
        asking[agent] &= uniform(key_of(run_keys, situation[agent], ADVICE), 0) < p
    return asking


@kernel
def _none_per_run(members: Table) -> Ints:
    runs = 0
    for agent in range(len(members)):
        runs = max(runs, members[agent].run + 1)
    return np.full(runs, NONE)


@kernel
def _fitter_elites(members: Table, asking: Bools) -> Ints:
    """For each agent that asks, the first of the fittest of its run, if that one is strictly fitter. Else -1."""
    elite, teachers = _none_per_run(members), np.full(len(members), NONE)
    for agent in range(len(members)):
        run = members[agent].run
        if elite[run] == NONE or members[agent].fitness > members[elite[run]].fitness:
            elite[run] = agent
    for agent in range(len(members)):
        teacher = elite[members[agent].run]
        if asking[agent] and members[teacher].fitness > members[agent].fitness:
            teachers[agent] = teacher
    return teachers


@kernel
def _most_alike(
    nets: Networks, members: Table, states: Floats, q: Floats, action_mask: Bools, asking: Bools, likeness: float
) -> Ints:
    teachers, room = _fitter_elites(members, asking), working_room(nets)
    their_q, winner = np.empty(q.shape[1]), np.empty(q.shape[1], np.int64)
    first, following = _none_per_run(members), np.empty(len(members), np.int64)  # Each run's agents as a chain.
    for agent in range(len(members) - 1, -1, -1):
        following[agent], first[members[agent].run] = first[members[agent].run], agent

    for student in np.flatnonzero(teachers != NONE):
        top_fitness, top_score, other = members[teachers[student]].fitness, -1.0, first[members[student].run]
        while other != NONE:
            if members[other].fitness > members[student].fitness:
                predict(nets, other, states[student], action_mask[student], their_q, winner, room)
                alike = similarity(q[student], their_q, action_mask[student])
                score = likeness * alike + (1 - likeness) * members[other].fitness / top_fitness
                if score > top_score:
                    teachers[student], top_score = other, score
            other = following[other]
    return teachers


@kernel
def _advice(
    nets: Networks, teachers: Ints, states: Floats, situation: Table, action_mask: Bools, run_keys: Keys
) -> Ints:
    """The greedy legal action that each teacher finds for its student's state."""
    advice, room = np.full(len(situation), NONE, np.int32), working_room(nets)
    q, winner = np.empty(action_mask.shape[1]), np.empty(action_mask.shape[1], np.int64)
    if len(teachers) != len(situation) or teachers.min() < NONE or teachers.max() >= len(situation):
        raise InputError("teachers() must give each agent the row of another, or -1")
    for student in np.flatnonzero(teachers != NONE):
        predict(nets, teachers[student], states[student], action_mask[student], q, winner, room)
        advice[student] = best(q, action_mask[student], key_of(run_keys, situation[student], TEACHERS_TIE))
    return advice


@kernel
def _exchange(
    nets: Networks, elites: Ints, states: Floats, own_winner: Ints, actions: Ints,
    situation: Table, action_mask: Bools, run_keys: Keys, ask_above: float, offer_above: float,
) -> Ints:  # fmt: skip
    advice, room = np.full(len(situation), NONE, np.int32), working_room(nets)
    q, winner = np.empty(action_mask.shape[1]), np.empty(action_mask.shape[1], np.int64)
    for student in np.flatnonzero(elites != NONE):
        elite, state, legal, own = elites[student], states[student], action_mask[student], actions[student]
        predict(nets, elite, state, legal, q, winner, room)
        advised = best(q, legal, key_of(run_keys, situation[student], TEACHERS_TIE))
        unsure = uncertainty(nets, student, own_winner[student, own], state, own)
        asks = unsure > ask_above and uncertainty(nets, elite, winner[advised], state, advised) < unsure
        offers = importance(q, legal) > offer_above and advised != own
        if asks or offers:
            advice[student] = advised
    return advice
