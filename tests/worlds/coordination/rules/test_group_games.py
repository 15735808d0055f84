from functools import partial

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import Trait, coordination_v0
from gcl_env.core.errors import InputError
from tests.support.societies import society


@pytest.mark.parametrize(("per", "hub", "leaf"), [("game", 1, 2.5), ("agent", 1 / 3 + 1 - 1, 1 / 3 + 1 / 2)])
def test_public_goods_on_a_star_where_only_the_hub_cooperates(per, hub, leaf):
    env = society(nx.star_graph(2), [1, 1, 1], game=f"public_goods(r=3, per={per})")
    view = env.step([0, 1, 1])
    assert view.reward == pytest.approx([hub, leaf, leaf])
    assert view.link_reward == pytest.approx([hub / 2, hub / 2, leaf, leaf])
    assert view.cumulative_payoff == pytest.approx(view.reward)


@pytest.mark.parametrize("per", ["game", "agent"])
def test_public_goods_pays_out_r_times_what_was_paid_in_and_stays_in_its_range(per):
    env = coordination_v0.array_env(network="scale_free(n=80, m=1)", game=f"public_goods(r=2.5, cost=2, per={per})")
    view, rng = env.reset([0]), np.random.default_rng(0)
    for share in 0.1, 0.5, 0.9, 1:
        actions = (rng.random(view.n_agents) >= share).astype(int)
        stakes = 2 * (actions == 0) * (view.degree + 1 if per == "game" else 1)
        view = env.step(actions)
        assert env.played.reward.sum() == pytest.approx(1.5 * stakes.sum())
        assert view.payoff_range[0] <= view.link_reward.min() <= view.link_reward.max() <= view.payoff_range[1]


def test_hubs_and_split_costs_let_cooperation_begin_at_a_lower_r():
    def share(network, r, per="game"):
        return gcl_env.run(
            "follower", network=network, game=f"public_goods(r={r}, per={per})", imitation="proportional",
            reproduction=False, max_cycles=2500, runs=6,
        ).shares[:, -1, 0].mean()  # fmt: skip

    ring, hubs = "small_world(n=500, k=4, p=0)", "scale_free(n=500, m=2)"
    assert share(ring, 3) < 0.05 < 0.4 < share(ring, 4.8)
    assert share(hubs, 2) < 0.2 < 0.6 < share(hubs, 3.6)
    assert share(hubs, 1.2, "agent") < 0.1 < 0.2 < share(hubs, 2, "agent")


def as_function(society, rng, match=1.0):
    paid = np.where(society.played[society.owner] == society.played[society.neighbor], match, -1)
    return np.bincount(society.owner, paid, society.n_agents)


def in_pairs(society, rng):
    return np.where(society.partner < 0, 0, np.where(society.played == society.played[society.partner], 1, -1))


@pytest.mark.parametrize(
    ("function", "more"),
    [
        (as_function, {}),
        (as_function, {"death_rate": 0.05, "imitation": "best_neighbor", "private_labels": True}),
        (in_pairs, {"encounters": "pairs", "selection_every": 2}),
        (in_pairs, {"encounters": "pairs", "network": "well_mixed(n=15)"}),
    ],
)
def test_a_function_that_pays_as_a_matrix_gives_the_same_runs(function, more):
    world = {"network": "small_world(n=30, k=4)", "n_actions": 3, "max_cycles": 20, "runs": 3} | more
    by_matrix, by_function = (gcl_env.run("independent_q", game=game, **world) for game in ("coordination", function))
    for name, values in by_matrix.records.items():
        np.testing.assert_array_equal(by_function.records[name], values)


def test_the_fermi_rule_takes_fractions_as_they_are():
    game = lambda society, rng: np.array([0, 0.05])  # noqa: E731
    env = society(nx.path_graph(2), [0, 1], runs=3000, game=game, n_actions=2, imitation="all_neighbors")
    assert env.step(env.view.behavior).behavior[::2].mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.025)


def test_rules_in_turn_go_by_what_the_game_paid():
    game = lambda society, rng: np.array([0, 0, 3.0])  # noqa: E731
    env = society(
        nx.star_graph(2), [0, 1, 2], runs=6000, game=game, n_actions=3, imitation="death_birth(w=0.5, updates=1)"
    )
    assert np.bincount(env.step(env.view.behavior).behavior[::3]) / 6000 == pytest.approx(
        [2 / 3, 1 / 15, 4 / 15], abs=0.02
    )


def test_only_what_a_game_writes_in_the_learning_round_is_kept():
    def counts(society, rng):
        society.traits["rounds"] += 1
        society.traits["last"] = np.where(society.round == "learning", society.played, 9)
        return np.random.random(society.n_agents)  # A global generator makes it be asked twice at first.

    traits = {name: Trait([0], heritable=False) for name in ("rounds", "last")}
    env = society(nx.path_graph(2), [0, 0], game=counts, n_actions=2, traits=traits)
    first, second = env.step([0, 1]), env.step([1, 0])
    assert [first.traits.rounds.tolist(), first.traits.last.tolist()] == [[1, 1], [0, 1]]
    assert [second.traits.rounds.tolist(), second.traits.last.tolist()] == [[2, 2], [1, 0]]


def writes(name, value):
    def game(society, rng):
        society.traits[name] = value
        return np.zeros(society.n_agents)

    return game


def bounded(society, rng):
    return np.full(society.n_agents, 5.0)


bounded.payoff_range = 0, 1


@pytest.mark.parametrize(
    ("game", "words"),
    [
        (lambda society, rng: None, "must return a finite number for each of the 3 agents"),
        (lambda society, rng: 1.0, "for each of the 3 agents"),
        (lambda society, rng: [1, 2], r"each of the 3 agents, not an array of the shape \(2,\)"),
        (lambda society, rng: [1, np.nan, 2], "finite .* agent 1 has nan"),
        (lambda society, rng: [1, 2, 1e200], r"within ±1e\+30, but agent 2"),
        (lambda society, rng: [[1], 2, 3], "finite"),
        (lambda society, rng: society.game, "no payoff matrix"),
        (lambda society: 0, r"must take \(society, rng\)"),
        (lambda society, rng, b: 0, "needs a value for b"),
        (writes("gene", [0, 0, 0]), "only if it is not heritable"),
        (writes("fame", [0.5, 0, 0]), "whole numbers"),
        (writes("fame", [0, 0]), "fame needs a finite number for each"),
        (writes("mood", [0, 2, 0]), "between 0 and 1"),
        (writes("famous", [0, 0, 0]), "no trait 'famous'"),
        (bounded, "outside its payoff_range"),
    ],
)
def test_a_game_that_makes_no_sense_is_named(game, words):
    traits = {"gene": Trait([0]), "fame": Trait([0], heritable=False), "mood": Trait(between=(0, 1), heritable=False)}
    with pytest.raises(InputError, match=words):
        society(nx.path_graph(3), [0, 0, 0], game=game, n_actions=2, traits=traits)


@pytest.mark.parametrize(
    ("learner", "options", "words"),
    [
        ("follower", {"game": as_function}, "needs n_actions"),
        ("follower", {"game": in_pairs, "n_actions": 2}, 'partner needs encounters="pairs"'),
        ("follower", {"game": as_function, "n_actions": 2, "imitation": "proportional"}, "payoff_range"),
        ("follower", {"game": as_function, "n_actions": 2, "rewiring": "leave_worst"}, "payoff_range"),
        ("evolved", {"game": as_function, "n_actions": 2}, "payoff_range"),
        ("evolved", {"network": lambda seed: nx.karate_club_graph(), "weighted": True}, "can pay: give weights"),
        ("best_response", {"game": "public_goods"}, "payoff matrix"),
        ("follower", {"game": "public_goods", "encounters": "pairs"}, "all neighbors"),
        ("random", {"game": "public_goods(r=1)", "imitation": "death_birth(w=1)"}, "negative fitness"),
    ],
)
def test_what_needs_a_matrix_or_bounds_says_so(learner, options, words):
    with pytest.raises(InputError, match=words):
        gcl_env.run(learner, runs=1, **options)


def test_an_event_changes_the_game_to_one_of_groups_and_back():
    events = {2: {"game": "public_goods"}, 3: {"game": "donation(b=0.3, c=0.1)"}}
    env = society(nx.star_graph(2), [0, 1, 1], game="donation(b=0.3, c=0.1)", events=events)
    paid = [env.step([0, 1, 1]).link_reward.tolist() for _ in range(3)]
    assert paid == [[-0.1, -0.1, 0.3, 0.3], [0.5, 0.5, 2.5, 2.5], [-0.1, -0.1, 0.3, 0.3]]


def test_a_stopped_run_has_no_payoff_that_a_matrix_cannot_tell():
    result = gcl_env.run("follower", game="public_goods", reproduction=False, until="absorbed", runs=3)
    assert "payoff" not in result.measures()
    assert result.measures()["absorbed"].all()


RULES = """
import networkx as nx
import numpy as np

def voter(society, rng, p):
    return np.where(rng.random(society.n_agents) < p, society.played[society.random_neighbor(rng)], society.played)

class Voter:
    def __init__(self, p):
        self.p = p

    def __call__(self, society, rng):
        return voter(society, rng, self.p)

def make_voter(p):
    return lambda society, rng: voter(society, rng, p)

def flat(society, rng, pay=1):
    return pay * society.degree

def ring(seed, n=10):
    return nx.cycle_graph(n)
"""


@pytest.mark.parametrize("name", ["voter", "Voter", "make_voter"])
def test_users_rules_take_parameters_that_results_name_and_sweeps_set(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.py").write_text(RULES)
    world = {"reproduction": False, "max_cycles": 10, "runs": 2}
    result = gcl_env.run("follower", imitation=f"rules.py:{name}(p=0.2)", **world)
    assert result.options["imitation"] == f"{name}(p=0.2)"
    assert f"rules.py:{name}(p=0.2)" in result.replay()
    with pytest.raises(InputError, match=f"unknown {name} parameter 'q'"):
        gcl_env.run("follower", imitation=f"rules.py:{name}(q=0.2)")
    swept = gcl_env.compare(
        ["follower"], imitation=f"rules.py:{name}(p=1)", sweep={"imitation.p": [0, 0.2]}, **world, private_labels=False
    )
    assert swept.runs["final_consensus"].tolist()[2:] == result.consensus[:, -1].tolist()
    assert (swept.runs["final_consensus"] == swept.runs["mean_consensus"].round(9)).tolist() == [
        True,
        True,
        False,
        False,
    ]


def test_games_and_networks_take_parameters_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.py").write_text(RULES)
    runs = gcl_env.compare(
        ["follower"], game="rules.py:flat", network="rules.py:ring(n=5)", imitation="rules.py:voter", n_actions=2,
        sweep={"game.pay": [2, 3], "network.n": [7], "imitation.p": [0.5]}, reproduction=False, runs=1, max_cycles=2,
    ).runs  # fmt: skip
    assert runs[["payoff", "population"]].to_numpy().tolist() == [[2, 7], [3, 7]]
    assert (
        gcl_env.run(game=partial(as_function, match=2), n_actions=2, runs=1).options["game"] == "as_function(match=2)"
    )
