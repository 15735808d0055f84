import pickle

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import Trait, coordination_v0
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.worlds.coordination.model.traits import TAKEN, Traits
from tests.support.societies import society

TRAITS = {
    "boldness": Trait(range(8)),
    "tag": Trait([0, 1], public=True),
    "standing": Trait([1], public=True, heritable=False),
    "alpha": Trait(between=(0, 1), step=0.05),
}


def test_founders_draw_uniformly_and_independently():
    traits = society(nx.cycle_graph(100), None, runs=100, traits=TRAITS).view.traits
    assert np.bincount(traits.boldness) / 10_000 == pytest.approx([1 / 8] * 8, abs=0.012)
    assert np.histogram(traits["alpha"], 4, (0, 1))[0] / 10_000 == pytest.approx([0.25] * 4, abs=0.015)
    assert abs(np.corrcoef(traits.tag, traits.alpha)[0, 1]) < 0.03
    assert set(traits.standing) == {1}


def test_traits_that_nobody_reads_change_no_run():
    plain, marked = (
        gcl_env.run(runs=3, traits=traits, death_rate=0.02, successor="child") for traits in (None, TRAITS)
    )
    np.testing.assert_array_equal(plain.records["counts"], marked.records["counts"])


def children_and_parents(**options):
    def ages(society, rng):
        society.traits["standing"][:] += 1
        return np.ones(society.n_agents)

    agents = gcl_env.run(
        "follower", game=ages, n_actions=2, traits=TRAITS, imitation="off", max_cycles=2, runs=100, record="agents",
        **options,
    ).agents  # fmt: skip
    founders = agents[agents["generation"] == 1].set_index(["run", "agent"])
    children = agents[agents["born"]]
    return children, founders.loc[list(zip(children["run"], children["parent"], strict=True))]


@pytest.mark.parametrize(
    "births", [{"birth_rate": 50}, {"reproduction": False, "death_rate": 0.5, "successor": "child"}]
)
def test_children_inherit_with_mutation_and_start_other_traits_afresh(births):
    children, parents = children_and_parents(mutation_rate=0.4, **births)
    assert (children["standing"] == 2).all()
    assert (children["boldness"].to_numpy() != parents["boldness"]).mean() == pytest.approx(0.4 * 7 / 8, abs=0.025)
    step = children["alpha"].to_numpy() - parents["alpha"].to_numpy()
    assert (step != 0).mean() == pytest.approx(0.4, abs=0.025)
    assert step[(step != 0) & parents["alpha"].between(0.2, 0.8)].std() == pytest.approx(0.05, rel=0.08)
    assert children["alpha"].between(0, 1, inclusive="neither").all()


def test_agents_see_their_own_traits_and_their_neighbors_public_ones():
    env = society(nx.path_graph(3), [0, 0, 0], traits=TRAITS)
    view = pickle.loads(pickle.dumps(env.view))
    middle = view.for_agents()[1]
    assert dict(middle.traits) == {name: values[1] for name, values in view.traits.items()}
    assert type(middle.traits.boldness) is int
    assert [link.traits.tag for link in middle.links] == view.traits.tag[[0, 2]].tolist()
    assert list(view.neighbor_traits) == ["tag", "standing"]
    with pytest.raises(AttributeError, match="public"):
        middle.links[0].traits.boldness  # noqa: B018
    with pytest.raises(InputError, match="only a game"):
        middle.traits.tag = 0
    assert env.graph().nodes[1]["alpha"] == middle.traits.alpha


@pytest.mark.parametrize("network", ["small_world(n=21, k=4)", "well_mixed(n=21)"])
@pytest.mark.parametrize("observation", ["summary", "neighbors(max_degree=12)"])
def test_agents_see_the_partner_that_they_then_meet(network, observation):
    traits = {"name": Trait(between=(1, 2), public=True)}
    env = coordination_v0.array_env(
        network=network, encounters="pairs", sees_partner=True, traits=traits, observation=observation, max_cycles=6,
        game="crossing", death_rate=0.1, successor="stranger", reproduction=False,
    )  # fmt: skip
    view, parts = env.reset([0, 1]), env.spec.observation_parts
    while not view.done:
        seen = [me.partner.traits.name if me.partner else 0 for me in view.for_agents()]
        rows, names, role = view.observations, view.traits.name, view.role
        view = env.step(view.behavior)
        assert seen == np.append(names, 0)[env.played.partner].tolist()
        assert rows[:, parts["partner_trait_name"]] == pytest.approx(seen)
        assert rows[:, parts["trait_name"]] == pytest.approx(names)
        assert (rows[:, parts["has_partner"]] == (np.array(seen) > 0)).all()
        assert (rows[:, -1] == role).all()
        assert all(env.spec.observation_space.contains(row) for row in rows)
        if "is_partner" in parts:
            assert (rows[:, parts["is_partner"]] * rows[:, parts["neighbor_trait_name"]]).sum(1) == pytest.approx(seen)


def test_a_partner_is_seen_only_if_asked_for():
    with pytest.raises(InputError, match="sees_partner=True"):
        society(nx.path_graph(2), [0, 0], encounters="pairs").view.for_agents()[0].partner  # noqa: B018
    with pytest.raises(InputError, match="pairs"):
        coordination_v0.array_env(sees_partner=True)


def test_results_follow_the_mean_and_the_command_line_plays_the_same_runs(capsys):
    class Bold:
        def act(self, me):
            return int(me.traits.boldness >= 4)

    world = {"game": "prisoners_dilemma", "transmission": "strategy", "max_cycles": 30, "runs": 4}
    result = gcl_env.run(Bold, traits=TRAITS, record="agents", **world)
    means = result.agents.groupby(["run", "generation"])["boldness"].mean().unstack()
    np.testing.assert_allclose(result.traits["boldness"], means)
    assert result.traits["boldness"][:, -1].min() > 4
    assert "final mean boldness" in repr(result)
    assert len(result.plot().axes) >= 4

    text = gcl_env.run("follower", traits=TRAITS, runs=2)
    main(["run", "follower", "--runs", "2", "--traits", text.options["traits"]])
    assert repr(text) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("traits", "words"),
    [
        ({"tag": [0, 1]}, "Trait"),
        (["tag"], "must be a dict"),
        ({"my tag": Trait([0])}, "a word"),
        ({"reward": Trait([0])}, "already has a meaning"),
        ({"cumulative_payoff": Trait([0])}, "already has a meaning"),
        ({"tag": {"values": ["red", "blue"]}}, "tag: values must be numbers"),
        ({"tag": {"values": []}}, "1 to 100,000"),
        ({"tag": {"values": range(10**12)}}, "1 to 100,000"),
        ({"tag": {"values": [np.nan]}}, "numbers within"),
        ({"tag": {}}, "either"),
        ({"tag": {"values": [0], "between": [0, 1]}}, "either"),
        ({"tag": {"between": [1, 0]}}, "lowest"),
        ({"tag": {"values": [0, 1], "step": 1}}, "between"),
        ({"tag": "trait(values=[0], pubic=true)"}, "public"),
    ],
)
def test_wrong_declarations_are_named(traits, words):
    with pytest.raises(InputError, match=words):
        coordination_v0.array_env(traits=traits)


def test_no_name_that_a_trait_may_have_hides_a_method():
    assert {name for name in dir(Traits) if not name.startswith("_")} <= TAKEN
    view = coordination_v0.array_env(traits={"split": Trait([0.5])}).reset([0])
    assert (view.traits.split == 0.5).all()
