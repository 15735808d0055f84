import networkx as nx
import numpy as np
import pytest
from societies import STILL, by_agent, learner_in, shares_of, society, star

import gcl_env
from gcl_env import coordination_v0

TELLING = np.arange(1, 26).reshape(5, 5)
"""Each pair of actions has a payoff of its own."""


def in_pairs(graph, behavior, runs=1, **options):
    return society(graph, behavior, runs, encounters="pairs", **options)


def test_the_hub_of_a_star_meets_a_uniform_leaf_and_the_others_sit_out():
    env = in_pairs(star(3), [0] * 4, 3000, game=TELLING)
    view = env.step(np.tile([0, 1, 2, 3], 3000))
    met = by_agent(env, env.state.partner_played)[0]
    assert shares_of(met, 4) == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.03)
    assert by_agent(env, view.reward)[0].tolist() == TELLING[0, met].tolist()
    assert view.games_played.sum() == view.link_played.sum() == 2 * 3000
    assert ((view.played == -1) == (view.games_played == 0)).all() and not view.reward[view.played == -1].any()


def test_pairs_are_disjoint_lie_along_links_and_leave_no_two_neighbors_idle():
    env = in_pairs("random(n=30, p=0.15)", None, 20)
    view = env.step(env.view.behavior)
    one, other = view.owner[view.link_played], env.state.neighbor[view.link_played]
    assert len(set(one)) == len(one) and set(zip(one, other, strict=True)) == set(zip(other, one, strict=True))
    assert (view.games_played[view.owner] + view.games_played[env.state.neighbor]).min() > 0


def test_in_a_well_mixed_society_every_partner_is_as_likely():
    env = in_pairs("well_mixed(n=5)", [0] * 5, 4000, game=TELLING)
    view = env.step(np.tile(range(5), 4000))
    assert shares_of(by_agent(env, view.neighbor_played)[2] + 1, 6) == pytest.approx(
        [0.2, 0.2, 0.2, 0, 0.2, 0.2], abs=0.02
    )
    assert view.n_links == view.n_agents and not env.graph().edges


def test_an_agent_knows_only_its_own_encounter():
    env = in_pairs(nx.complete_graph(5), [0, 1, 2, 3, 4], game=TELLING, imitation="all_neighbors")
    assert set(env.view.neighbor_behavior) == set(env.view.neighbor_played) == {-1}
    view = env.step([4, 3, 2, 1, 0])
    seen = np.where(view.link_played, 4 - env.state.neighbor.astype(int), -1)
    assert view.neighbor_played.tolist() == view.neighbor_behavior.tolist() == seen.tolist()
    assert not view.neighbor_cumulative_payoff.any()
    assert view.observations[:, 15:].sum(axis=1).tolist() == (2 * view.games_played).tolist()
    assert [sum(link.played is not None for link in me.links) for me in view.for_agents()] == list(view.games_played)


@pytest.mark.parametrize("name", ["collective_q", "independent_q"])
def test_a_round_that_was_sat_out_is_no_payoff_of_zero(name):
    env = in_pairs(star(3), [0] * 4, n_actions=2)
    learner, n_games = learner_in(env, name), 0
    for _ in range(20):
        learner.act(env.view)
        learner.learn(env.step([0] * 4))
        n_games = n_games + (env.view.link_played if name == "collective_q" else env.view.games_played)
    values = learner.values.values(env.view) if name == "collective_q" else learner.values(env.view)
    assert values[:, 0] == pytest.approx(1 - 0.9**n_games, abs=1e-6)


def test_a_class_for_one_agent_learns_only_when_it_has_played():
    class Strict:
        def act(self, me):
            return 0

        def learn(self, me):
            assert (me.played, me.reward, me.games_played) == (0, 1, 1)

    assert gcl_env.run(Strict, network=star(4), encounters="pairs", runs=1, max_cycles=5, **STILL).payoff.min() == 1


def test_roles_are_known_in_advance_and_each_has_its_own_matrix():
    env = in_pairs("well_mixed(n=2)", [0, 0], 2000, game=([[1, 2], [3, 4]], [[5, 6], [7, 8]]))
    role = env.view.role
    assert by_agent(env, role).sum(axis=0).tolist() == [1] * 2000 and role[::2].mean() == pytest.approx(0.5, abs=0.04)
    assert env.view.observations[:, -1].tolist() == role.tolist()
    view = env.step(role)  # The row plays 0 and the column 1.
    assert view.reward.tolist() == np.where(role, 6, 2).tolist() and view.played_role.tolist() == role.tolist()


def test_consensus_is_counted_by_role():
    class RowGoes:
        def act(self, me):
            return me.role

    options = {"network": "well_mixed(n=10)", "encounters": "pairs", "game": "crossing", "runs": 2, "max_cycles": 3}
    result = gcl_env.run(RowGoes, **options, **STILL)
    assert (result.consensus == 1).all() and (result.shares == 0.5).all() and (result.payoff == 2.5).all()


@pytest.mark.parametrize("learner", ["independent_q", "wolf_phc(epsilon=0.1)", "fictitious_play"])
def test_learners_reach_a_crossing_norm_of_either_kind(learner):
    options = {"network": "well_mixed(n=200)", "encounters": "pairs", "game": "crossing", "max_cycles": 600}
    result = gcl_env.run(learner, runs=16, **options, **STILL)
    assert result.consensus[:, -1].mean() > 0.9
    assert 2 <= (result.records["column_counts"][:, -1].argmax(axis=1) == 0).sum() <= 14


@pytest.mark.parametrize(
    ("imitation", "noise"),
    [("all_neighbors", 0), ("all_neighbors", 2), ("one_neighbor", 2), ("best_neighbor", None), ("proportional", None)],
)
def test_imitation_in_a_well_mixed_society_is_that_on_a_complete_graph(imitation, noise):
    def outcome(network):
        game = np.tile(np.array([0, 1, 3, 3])[:, None], 4)
        rule = {"imitation": imitation} | ({} if noise is None else {"imitation_noise": noise})
        env = in_pairs(network, [0, 1, 2, 3], 6000, game=game, **rule)
        return np.array([shares_of(row, 4) for row in by_agent(env, env.step(env.view.behavior).behavior)])

    assert outcome("well_mixed(n=4)") == pytest.approx(outcome("complete(n=4)"), abs=0.035)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": "well_mixed"}, 'well_mixed needs encounters="pairs"'),
        ({"game": "crossing"}, 'two roles needs encounters="pairs"'),
        ({"game": ([[1]], [[1, 2], [3, 4]]), "encounters": "pairs"}, "the same actions"),
        ({"network": "well_mixed", "encounters": "pairs", "rewiring": "leave_worst"}, "no links"),
        ({"network": "well_mixed", "encounters": "pairs", "imitation": "death_birth"}, "use complete"),
        ({"game": "crossing", "encounters": "pairs", "imitation": "sequential"}, "two roles"),
    ],
)
def test_what_does_not_fit_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        coordination_v0.array_env(**options)
