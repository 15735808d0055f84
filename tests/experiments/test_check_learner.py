import random
from typing import ClassVar

import numpy as np
import pytest

from gcl_env import AgentMemory, Mixed, check_learner, run
from gcl_env.agents.probe import LearnerCheckError
from learners import CollectiveQ, Vote


class Population:
    def reset(self, spec, seeds):
        self.rng, self.n_actions = np.random.default_rng(seeds[0]), spec.n_actions

    def act(self, view):
        return np.where(self.rng.random(view.n_agents) < 0.1, 0, view.behavior)

    def learn(self, view):
        pass


class CopiesSomeone:
    def __init__(self, rng):
        self.rng = rng

    def act(self, me):
        return me.links[self.rng.integers(len(me.links))].behavior if me.links else me.behavior


class OutOfRange(Population):
    def act(self, view):
        return view.behavior + 1


class ForgetsBirths(Population):
    def act(self, view):
        self.first = getattr(self, "first", view.behavior)
        return self.first


class NeedsANeighbor:
    def act(self, me):
        return me.links[0].behavior


class Unseeded:
    def act(self, me):
        return random.SystemRandom().randrange(me.n_actions)


class DrawsGlobally(Population):
    batched = True

    def act(self, view):
        return np.random.randint(self.n_actions, size=view.n_agents)


class RemembersOtherRuns(Population):
    seen: ClassVar = set()

    def reset(self, spec, seeds):
        RemembersOtherRuns.seen.update(seeds)

    def act(self, view):
        return np.full(view.n_agents, len(self.seen))


class TableInTheClass:
    seen: ClassVar = [0] * 10

    def act(self, me):
        for link in me.links:
            self.seen[link.behavior] += 1
        return int(np.argmax(self.seen))


class MixesItsBatch(Population):
    batched = True


class ReadsTheGlobalMajority(Population):
    def act(self, view):
        return np.full(view.n_agents, np.bincount(view.behavior).argmax())


class SharesOneTable(Population):
    def reset(self, spec, seeds):
        self.worth = np.zeros(spec.n_actions)

    def act(self, view):
        return view.behavior if view.generation < 3 else np.full(view.n_agents, self.worth.argmax())

    def learn(self, view):
        np.add.at(self.worth, view.played, view.reward)


class TellsNewbornsTheMajority(Population):
    def act(self, view):
        is_newborn = (view.played == -1) & (view.generation > 1)
        return np.where(is_newborn, np.bincount(view.behavior).argmax(), view.behavior)


class Loyal(Population):
    """Plays its first behavior for life."""

    handles_turnover = True

    def reset(self, spec, seeds):
        self.first = AgentMemory(dtype=int, fill=-1)

    def act(self, view):
        first = self.first.of(view)
        first[:] = np.where(first == -1, view.behavior, first)
        return first.copy()


class LoyalByRow(Loyal):
    handles_turnover = True

    def reset(self, spec, seeds):
        self.first = []

    def act(self, view):
        self.first += view.behavior[len(self.first) :].tolist()
        return self.first[: view.n_agents]


def test_a_learner_that_does_not_say_that_it_copes_is_kept_out_of_worlds_with_turnover():
    class OwnVote(Vote):
        def reset(self, spec, seeds):
            super().reset(spec, seeds)
            self.by_row = []

    mixed = Mixed(learners=["follower", Population])
    for learner, name in (Population, "Population"), (CollectiveQ(voting=OwnVote), "OwnVote"), (mixed, "Population"):
        for options in {"death_rate": 0.1}, {"rewiring": "leave_worst"}, {"events": {9: {"death_rate": 0.1}}}:
            with pytest.raises(ValueError, match=f"{name} could take .* handles_turnover = True"):
                run(learner, runs=1, **options)


def test_a_subclass_copes_with_turnover_unless_it_comes_to_hold_a_table():
    class ByDegree(Vote):
        def weights(self, view):
            return view.neighbor_degree

    class Remembers(Vote):
        def learn(self, view):
            self.last = view.reward

    class Heir(Loyal):
        pass

    options = {"runs": 2, "death_rate": 0.1, "max_cycles": 9, "workers": 1}
    for own, same in (CollectiveQ(voting=ByDegree), "collective_q(voting=structure)"), (Heir, Loyal):
        assert np.array_equal(run(own, **options).shares, run(same, **options).shares)
    with pytest.raises(ValueError, match="Remembers could take"):
        run(CollectiveQ(voting=Remembers), game="crossing", encounters="pairs", **options)


@pytest.mark.parametrize(
    "learner",
    [
        Loyal,
        Population,
        CopiesSomeone,
        DrawsGlobally,
        lambda observations: observations[:, 5:15].argmax(1),
    ],
)
def test_a_sound_learner_of_each_form_passes(learner):
    assert check_learner(learner) is None


@pytest.mark.parametrize(
    ("learner", "check"),
    [
        (OutOfRange, "valid actions"),
        (ForgetsBirths, "births"),
        (NeedsANeighbor, "isolated agents"),
        (Unseeded, "same seed same run"),
        (RemembersOtherRuns, "shared state"),
        (TableInTheClass, "shared state"),
        (MixesItsBatch, "independent runs"),
        (ReadsTheGlobalMajority, "locality"),
        (SharesOneTable, "locality"),
        (TellsNewbornsTheMajority, "locality"),
        (LoyalByRow, "heirs"),
    ],
)
def test_catches(learner, check):
    with pytest.raises(LearnerCheckError, match=f"^{check}: "):
        check_learner(learner)


def test_catches_a_memory_in_a_file(tmp_path):
    class Archivist(Population):
        def reset(self, spec, seeds):
            (tmp_path / str(seeds[0])).touch()

        def act(self, view):
            return np.full(view.n_agents, len(list(tmp_path.iterdir())))

    with pytest.raises(LearnerCheckError, match=r"^same seed same run: "):
        check_learner(Archivist)


def test_locality_can_be_waived():
    assert check_learner(ReadsTheGlobalMajority, local=False) is None


def test_a_bad_option_is_not_blamed_on_the_learner():
    with pytest.raises(ValueError, match="did you mean 'n_actions'"):
        check_learner("follower", n_action=3)
