import networkx as nx
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import gcl_env
from gcl_env import Trait, coordination_v0
from gcl_env.core.errors import InputError
from tests.support.societies import society

C_AND_D = "mixed(learners=[always(action=0), always(action=1)], shares={})"
SELECTING = {"transmission": "strategy", "reproduction": False, "mutation_rate": 0}
RULES = ["all_neighbors", "one_neighbor", "best_neighbor", "proportional", "sequential", "death_birth", "birth_death"]
C, D = "always(action=0)", "always(action=1)"


def test_a_lone_cooperator_takes_over_a_cycle_as_often_as_the_markov_chain_says():
    result = gcl_env.run(
        C_AND_D.format([0.1, 0.9]), network=nx.cycle_graph(10), game="donation(b=8, c=1)", runs=6000,
        imitation="death_birth(w=0.05, updates=1)", until="absorbed", max_cycles=1200, **SELECTING,
    )  # fmt: skip
    measures = result.measures()
    assert measures["absorbed"].all()
    assert measures[f"takeover of {C}"].mean() == pytest.approx(0.163, abs=0.016)  # 3.3 standard errors
    assert (measures[f"takeover of {C}"] + measures[f"takeover of {D}"] == 1).all()
    assert np.abs(np.diff(result.groups[C]["agents"])).max() == 1
    assert not {"payoff", "final_consensus", "share_cooperate"} & measures.keys()
    assert np.isnan(result.shares[:, -1]).all()
    assert "generations to one strategy" in repr(result)


@pytest.mark.parametrize("rule", RULES)
def test_defectors_take_over_a_clique_under_every_rule_but_only_if_strategies_are_passed_on(rule):
    rule += "(w=0.5, payoffs=mean)" * ("death" in rule)
    world = {"network": "complete(n=30)", "game": "prisoners_dilemma", "imitation": rule, "runs": 20, "max_cycles": 300}
    defectors = gcl_env.run(C_AND_D.format([0.5, 0.5]), **world, **SELECTING).groups[D]["agents"]
    assert defectors[:, 0].tolist() == [15] * 20
    assert (defectors[:, -1] == 30).mean() > 0.8
    assert (gcl_env.run(C_AND_D.format([0.5, 0.5]), **world, reproduction=False).groups[D]["agents"] == 15).all()


@pytest.mark.parametrize("rule", RULES[:4])
@pytest.mark.parametrize("more", [{}, {"network": "well_mixed(n=40)", "encounters": "pairs"}])
def test_a_strategy_goes_wherever_its_action_goes(rule, more):
    world = {"network": "small_world(n=40, k=4)", "game": "stag_hunt", "imitation": rule, "max_cycles": 8} | more
    by_action = coordination_v0.array_env(**world, reproduction=False)
    by_strategy = coordination_v0.array_env(**world, **SELECTING)
    by_action.reset(range(5)), by_strategy.reset(range(5))
    by_strategy.seat(by_strategy.view.behavior, [-1, -1])
    while not by_action.done:
        by_action.step(by_action.view.behavior), by_strategy.step(by_strategy.view.group)
        assert by_strategy.view.group.tolist() == by_strategy.view.behavior.tolist() == by_action.view.behavior.tolist()


def test_a_round_is_credited_to_the_group_that_played_it():
    learner = f"mixed(learners=[{C}, {D}], nodes=[[0], [1]])"
    world = {"network": nx.path_graph(2), "game": "prisoners_dilemma", "initial_behavior": [0, 1], "max_cycles": 2}
    groups = gcl_env.run(learner, **world, imitation="best_neighbor", runs=1, **SELECTING).groups
    np.testing.assert_array_equal([groups[C]["agents"][0], groups[C]["payoff"][0]], [[1, 0], [0, np.nan]])
    np.testing.assert_array_equal([groups[D]["agents"][0], groups[D]["payoff"][0]], [[1, 2], [5, 1]])


class Counts:
    """Plays 1 if its memory and its links' are blank, which is when it must also seem not to have played."""

    seen = gcl_env.per_link(0)

    def __init__(self):
        self.age = 0

    def act(self, me):
        is_blank = self.age == 0 and sum([self.seen[link] for link in me.links]) == 0
        return int(is_blank) if is_blank == (me.played is None) else 2

    def learn(self, me):
        self.age += 1
        for link in me.links:
            self.seen[link] += 1


class CountsInArrays:
    handles_turnover = batched = True

    def reset(self, spec, seeds):
        self.age, self.seen = gcl_env.AgentMemory(dtype=int), gcl_env.LinkMemory(dtype=int)

    def act(self, view):
        self.ids = view.agent_id
        seen = np.bincount(view.owner, self.seen.of(view)[view.link_id], view.n_agents)
        return (self.age.of(view) == 0) * (1 + (seen > 0))

    def learn(self, view):
        if len(view.acted_row):
            stayed = view.acted_row >= 0
            assert (view.agent_id[view.acted_row[stayed]] == self.ids[stayed]).all()
        self.age.of(view)[:] += view.played >= 0
        self.seen.of(view)[view.link_id] += view.link_played


@pytest.mark.parametrize("more", [{}, {"reproduction": True, "death_rate": 0.05, "successor": "child"}])
def test_who_changes_groups_keeps_its_name_and_links_and_starts_with_a_blank_memory(more):
    members = [Counts, CountsInArrays, gcl_env.compiled(type("Compiled", (Counts,), {}))]
    result = gcl_env.run(
        gcl_env.Mixed(learners=members), network="small_world(n=30, k=4)", n_actions=3, imitation="one_neighbor",
        **SELECTING | {"mutation_rate": 0.3} | more, record=["agents", "edges"], runs=3, max_cycles=30,
    )  # fmt: skip
    agents = result.agents
    is_new = agents["group"] != agents.groupby(["run", "agent"])["group"].shift()
    assert 0.15 < is_new.mean() < 0.7
    assert (agents["played"] == is_new).all()
    if not more:
        assert result.edges.groupby(["run", "agent", "other"]).size().eq(30).all()


class Draws:
    def __init__(self, rng):
        self.action = rng.integers(1000)

    def act(self, me):
        return self.action


def test_each_new_instance_of_an_agent_has_random_numbers_of_its_own():
    agents = gcl_env.run(
        gcl_env.Mixed(learners=[Draws, Draws]), network="complete(n=6)", n_actions=1000, imitation="one_neighbor",
        **SELECTING | {"mutation_rate": 0.5}, record="agents", runs=1,
    ).agents  # fmt: skip
    firsts = agents[agents["group"] != agents.groupby("agent")["group"].shift()]
    assert len(firsts) > 60
    assert firsts["played"].nunique() > 0.85 * len(firsts)


@pytest.mark.parametrize(
    "more",
    [
        {"imitation": "all_neighbors", "death_rate": 0.05, "successor": "child", "rewiring": "leave_worst"},
        {"imitation": "birth_death(w=0.1, payoffs=mean)", "selection_every": 3, "private_labels": True},
        {"imitation": "sequential", "encounters": "pairs", "game": "crossing", "sees_partner": True},
    ],
)
def test_a_run_is_the_same_in_any_batch(more):
    learner = "mixed(learners=[collective_q, evolved, naming_game, zealot], shares=[0.3, 0.3, 0.3, 0.1])"
    traits = {"tag": Trait([0, 1], public=True), "x": Trait(between=(0, 1), step=0.1)}
    world = {"network": "small_world(n=30, k=4)", "transmission": "strategy", "mutation_rate": 0.1, "traits": traits}
    together = gcl_env.run(learner, **world, **more, max_cycles=20, runs=4, workers=1)
    alone = gcl_env.run(learner, **world, **more, max_cycles=20, seeds=together.seeds[2:3])
    for name, values in alone.records.items():
        np.testing.assert_array_equal(values[0], together.records[name][2], name)


def test_zealots_stand_outside_selection():
    result = gcl_env.run(
        f"mixed(learners=[{C}, always(action=0), zealot(action=1)], shares=[0.4, 0.4, 0.2])", network="complete(n=10)",
        game="prisoners_dilemma", runs=5, **SELECTING | {"mutation_rate": 0.5},
    )  # fmt: skip
    assert (result.groups["zealot(action=1)"]["agents"] == 2).all()
    with pytest.raises(InputError, match="always"):
        gcl_env.run("mixed(learners=[zealot(action=0), zealot(action=1)])", transmission="strategy")


def test_children_change_groups_by_mutation_only_where_strategies_are_passed_on():
    def strays(transmission):
        agents = gcl_env.run(
            C_AND_D.format([1, 0]), game="prisoners_dilemma", imitation="off", mutation_rate=0.4, birth_rate=20,
            transmission=transmission, max_cycles=2, runs=100, record="agents",
        ).agents  # fmt: skip
        return agents.loc[agents["born"], "group"].mean()

    assert strays("action") == 0
    assert strays("strategy") == pytest.approx(0.2, abs=0.03)


def test_each_copy_in_turn_may_mutate():
    """A lineage passes through one copy in a generation, on average, and the number is nearly Poisson."""
    env = coordination_v0.array_env(
        network="complete(n=200)", imitation="death_birth(w=0)", **SELECTING | {"mutation_rate": 0.4}
    )
    env.reset(range(50))
    env.seat(np.zeros(10_000, int), [-1, -1])
    assert env.step(env.view.behavior).group.mean() == pytest.approx((1 - np.exp(-0.4)) / 2, abs=0.015)


def test_selection_comes_every_so_many_generations_and_payoffs_add_up_until_then():
    env = society(nx.path_graph(2), [0, 1], game="prisoners_dilemma", imitation="best_neighbor", selection_every=3)
    seen = [(view.behavior.tolist(), view.cumulative_payoff.tolist()) for view in map(env.step, [[0, 1]] * 4)]
    assert seen == [([0, 1], [0, 15]), ([0, 1], [0, 25]), ([1, 1], [1, 1]), ([0, 1], [1, 11])]
    population = gcl_env.run("follower", selection_every=5, birth_rate=10, runs=5, max_cycles=21).population
    assert (np.flatnonzero(np.diff(population).any(axis=0)) + 2).tolist() == [5, 10, 15, 20]


def test_moran_fitness_is_the_mean_reward_since_the_last_selection():
    env = society(
        nx.star_graph(2), [0, 0, 0], runs=6000, game=[[0, 0], [6, 6]], selection_every=2,
        imitation="death_birth(w=0.5, updates=1)", **SELECTING,
    )  # fmt: skip
    env.seat(np.tile([0, 1, 2], 6000), [-1] * 3)
    env.step(np.tile([0, 1, 0], 6000))  # Only leaf 1 earns, and only now: its fitness is 2, against 0.5.
    hubs = env.step(np.zeros(18_000, int)).group[::3]
    assert np.bincount(hubs) / 6000 == pytest.approx([2 / 3, 0.8 / 3, 0.2 / 3], abs=0.02)


def test_reciprocity_pays_only_if_selection_leaves_it_time():
    class TitForTat:
        def act(self, me):
            return int(any(link.played == 1 for link in me.links))

    def share(selection_every):
        pairs_and_strangers = nx.cycle_graph(40)
        result = gcl_env.run(
            gcl_env.Mixed(learners=[TitForTat, D], nodes=[range(39), [39]]), network=pairs_and_strangers, runs=4,
            game="donation(b=1.2, c=1)", imitation="best_neighbor", selection_every=selection_every, max_cycles=12,
            initial_behavior=[0] * 39 + [1], **SELECTING,
        )  # fmt: skip
        return result.groups["TitForTat"]["agents"][:, -1].mean()

    assert share(1) < share(10)


def test_a_users_rule_must_say_who_copies_whom():
    def copy_the_first(society, rng):
        return np.zeros(society.n_agents, int)

    with pytest.raises(InputError, match="returns_models"):
        gcl_env.run("follower", imitation=copy_the_first, **SELECTING)
    copy_the_first.returns_models = True
    learner = f"mixed(learners=[{C}, {D}], nodes=[None, [0]])"
    assert gcl_env.run(learner, imitation=copy_the_first, runs=2, **SELECTING).groups[D]["agents"][0, 1] == 100


def test_runs_stop_only_if_one_strategy_would_last():
    with pytest.raises(InputError, match="mutation_rate"):
        gcl_env.run("follower", transmission="strategy", until="absorbed", reproduction=False)
    with pytest.raises(InputError, match="only one from the start"):
        gcl_env.run("follower", until="absorbed", **SELECTING)
    traits = {"x": Trait(range(5))}
    result = gcl_env.run("random", network="complete(n=8)", traits=traits, until="absorbed", runs=20, **SELECTING)
    assert result.measures()["absorbed"].all()
    assert (result.traits["x"][:, -1] % 1 == 0).all()


class Reports:
    record_meanings = {"steps": {"better": 1}}  # noqa: RUF012
    handles_turnover = True

    def reset(self, spec, seeds):
        self.sizes = []

    def act(self, view):
        return np.zeros(view.n_agents, int)

    def learn(self, view):
        self.sizes.append(view.n_agents)

    def records(self):
        return {"sizes": [self.sizes], "steps": [len(self.sizes)]}


def test_mixed_keeps_its_members_records_even_of_a_group_that_dies_out():
    result = gcl_env.run(
        gcl_env.Mixed(learners=[Reports, D]), network="complete(n=10)", game="prisoners_dilemma", runs=4,
        imitation="proportional", max_cycles=80, **SELECTING,
    )  # fmt: skip
    group = result.groups["Reports"]
    np.testing.assert_array_equal(np.nan_to_num(group["sizes"][:, :-1]), group["agents"][:, 1:])
    assert np.isnan(group["sizes"][:, -1]).all()
    assert result.table()["steps of Reports"].tolist() == (group["agents"][:, 1:] > 0).sum(axis=1).tolist()


OTHERS = {"others": "mixed(learners=[follower, random])", "network": "complete(n=12)", "max_cycles": 15}
OTHERS |= {"transmission": "strategy", "mutation_rate": 0.5, "imitation": "one_neighbor"}


def test_pettingzoo_shows_agents_who_leave_your_group_and_come_back_in_fixed_slots():
    parallel_api_test(coordination_v0.parallel_env(**OTHERS), num_cycles=20)
    env = coordination_v0.parallel_env(**OTHERS)
    env.reset(seed=1)
    while env.agents:
        observations, *_ = env.step(dict.fromkeys(env.agents, 0))
        view = env.core.view
        assert {name for name, row in observations.items() if row[0]} == {
            f"agent_{number}" for number in view.number[view.group == 0]
        }
    with pytest.raises(InputError, match="fixed"):
        coordination_v0.parallel_env(**OTHERS, roster="growing")


def test_a_single_agent_stays_yours():
    env = coordination_v0.single_agent_env(**OTHERS)
    env.reset(seed=0)
    assert [any(env.step(0)[2:4]) for _ in range(15)] == [False] * 14 + [True]


def test_a_study_shows_who_took_over(tmp_path):
    found = gcl_env.compare(
        [C_AND_D.format([0.5, 0.5])], network="complete(n=10)", game="prisoners_dilemma", runs=6, max_cycles=10,
        traits={"tag": Trait([0, 1])}, record="agents", out=tmp_path, **SELECTING,
    )  # fmt: skip
    again = gcl_env.load(tmp_path)
    assert again.runs[f"takeover of {D}"].dropna().tolist() == [1] * 6
    assert {f"share of {D}", "trait_tag"} <= set(found.curves["curve"])
    assert f"takeovers of {D}" in repr(again)


@gcl_env.compiled
class GreenBeard:
    def act(self, me):
        return 0 if me.traits.beard and me.partner is not None and me.partner.traits.beard else 1


@pytest.mark.parametrize("selection", [{"reproduction": False}, {"imitation": "off", "birth_rate": 5}])
def test_help_that_goes_only_to_helpers_spreads_as_no_round_replays_it_with_strangers(selection):
    world = {
        "network": "well_mixed(n=100)",
        "encounters": "pairs",
        "sees_partner": True,
        "game": "donation(b=1.5, c=1)",
    }
    traits = {"beard": {"values": [0, 1], "public": True}}
    result = gcl_env.run(GreenBeard, traits=traits, transmission="strategy", runs=10, workers=1, **world | selection)
    assert result.traits["beard"][:, -1].mean() > 0.7
