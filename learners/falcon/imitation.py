"""Imitation: when an agent plays what a fitter one would play in its place. No weights are copied.

The paper's formulas were not available, so these rules are reconstructions.
"""

from typing import NamedTuple

import numpy as np

from gcl_env.chance import uniform
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.options import Catalog, option
from gcl_env.core.trial_view import Table, TrialView, ViewArrays
from learners.base import LearnerBase
from learners.falcon.choice import evaluate
from learners.falcon.network import Networks, Scratch, action_match, new_scratch, state_match
from learners.falcon.team import AgentState, Team
from learners.minefield.choosing import ADVICE, TEACHERS_TIE, best, highest, key_of

NOBODY, ELITIST, LIKE_ATTRACTS_LIKE, BIDIRECTIONAL = range(4)


class ImitationParams(NamedTuple):
    """A built-in imitation, as kernels take it."""

    kind: int
    p: float = 1.0
    likeness: float = 0.0
    ask_above: float = 0.0
    offer_above: float = 0.0


NO_IMITATION = ImitationParams(NOBODY)


class AdviceState(NamedTuple):
    """Who listens in one step, what each would play, and where the advice goes."""

    students: Bools
    actions: Ints
    advice: Ints
    run_keys: Keys


class Imitation(LearnerBase):
    """Never advises. Subclasses do."""

    name = "none"
    batched = True

    def params(self) -> ImitationParams:
        return NO_IMITATION

    def advise(self, team: Team, view: TrialView, actions: Ints, students: Bools) -> Ints | None:
        """For each agent an action to play instead of its own, or -1. Only `students`, who do not explore, listen."""
        if (rule := self.params()) is NO_IMITATION:
            return None
        advising = AdviceState(students, actions, np.full(view.n_agents, NONE, np.int32), self.chance.run_keys)
        _advise_all(team.nets, team.agents, ViewArrays(*view.seen), rule, advising)
        return advising.advice


class Elitist(Imitation):
    """Now and then follows the fittest agent of its run."""

    batched = True

    p: float = option(0.35, "chance of following a teacher in a step", ge=0, le=1)

    def params(self) -> ImitationParams:
        return ImitationParams(ELITIST, self.p)


class LikeAttractsLike(Elitist):
    """Now and then follows the fitter agent with the best mix of likeness and fitness.

    It asks every fitter agent about the student's state, so its time grows with the square of the number of agents.
    """

    batched = True

    likeness: float = option(0.5, "K in K · similarity + (1 - K) · F / F_max", ge=0, le=1)

    def params(self) -> ImitationParams:
        return ImitationParams(LIKE_ATTRACTS_LIKE, self.p, self.likeness)


class Bidirectional(Imitation):
    """Follows the fittest agent if it is unsure and asks, or if that agent finds the choice important and offers."""

    batched = True

    ask_above: float = option(0.4, "uncertainty above which a student asks", ge=0, le=1)
    offer_above: float = option(0.2, "importance above which the elite offers", ge=0, le=1)

    def params(self) -> ImitationParams:
        return ImitationParams(BIDIRECTIONAL, ask_above=self.ask_above, offer_above=self.offer_above)


IMITATIONS = Catalog("imitation", Imitation, Imitation, Elitist, LikeAttractsLike, Bidirectional)


@inlined
def uncertainty(nets: Networks, agent: int, node: int, state: Floats, action: int) -> float:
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


@inlined
def advise(
    nets: Networks,
    agents: AgentState,
    seen: ViewArrays,
    peers: Ints,
    rule: ImitationParams,
    advising: AdviceState,
    scratch: Scratch,
) -> None:
    """Write the advice for the students among `peers`, who are the agents of one run."""
    members, elite = agents.members, _elite(agents.members, peers)
    for place in range(len(peers)):
        student = peers[place]
        if not (advising.students[student] and members[elite].fitness > members[student].fitness):
            continue
        me, state, legal = seen.situation[student], agents.states[student], seen.action_mask[student]
        if uniform(key_of(advising.run_keys, me, ADVICE), 0) >= rule.p:
            continue
        teacher = elite
        if rule.kind == LIKE_ATTRACTS_LIKE:
            teacher = _most_alike(nets, agents, student, legal, peers, rule.likeness, scratch)
        evaluate(nets, teacher, state, legal, scratch)
        own, advised = advising.actions[student], best(scratch.q, legal, key_of(advising.run_keys, me, TEACHERS_TIE))
        if rule.kind == BIDIRECTIONAL:
            unsure, node = uncertainty(nets, student, agents.winner[student, own], state, own), scratch.winner[advised]
            asks = unsure > rule.ask_above and uncertainty(nets, elite, node, state, advised) < unsure
            offers = importance(scratch.q, legal) > rule.offer_above and advised != own
            if not (asks or offers):
                continue
        advising.advice[student] = advised


@inlined
def _elite(members: Table, peers: Ints) -> int:
    """The first of the fittest."""
    elite = peers[0]
    for place in range(len(peers)):
        elite = peers[place] if members[peers[place]].fitness > members[elite].fitness else elite
    return elite


@inlined
def _most_alike(
    nets: Networks, agents: AgentState, student: int, legal: Bools, peers: Ints, likeness: float, scratch: Scratch
) -> int:
    """The fitter agent with the highest K · similarity + (1 - K) · F / F_max."""
    members, teacher = agents.members, _elite(agents.members, peers)
    top_fitness, top_score = members[teacher].fitness, -1.0
    for place in range(len(peers)):
        other = peers[place]
        if members[other].fitness > members[student].fitness:
            evaluate(nets, other, agents.states[student], legal, scratch)
            alike = similarity(agents.q[student], scratch.q, legal)
            score = likeness * alike + (1 - likeness) * members[other].fitness / top_fitness
            if score > top_score:
                teacher, top_score = other, score
    return teacher


@kernel
def _advise_all(
    nets: Networks, agents: AgentState, seen: ViewArrays, rule: ImitationParams, advising: AdviceState
) -> None:
    members, scratch = agents.members, new_scratch(nets)
    # A counting sort by run, since newborns come after the founders of all runs.
    starts, by_run = np.zeros(len(advising.run_keys) + 2, np.int64), np.empty(len(members), np.int64)
    for agent in range(len(members)):
        if members[agent].run >= len(advising.run_keys):
            raise ValueError("the view holds more runs than reset() was given seeds")
        starts[members[agent].run + 2] += 1
    for run in range(2, len(starts)):
        starts[run] += starts[run - 1]
    for agent in range(len(members)):
        by_run[starts[members[agent].run + 1]] = agent
        starts[members[agent].run + 1] += 1
    for run in range(len(advising.run_keys)):
        if starts[run] < starts[run + 1]:
            advise(nets, agents, seen, by_run[starts[run] : starts[run + 1]], rule, advising, scratch)
