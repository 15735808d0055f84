"""`best_neighbor`, `sequential`, and the rules that users write."""

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.world import Coordination


def voter(society, rng):
    return society.played[society.random_neighbor(rng)]


def preferential(society, parent, rng):
    return rng.choice(society.n_agents, 2, replace=False, p=society.degree / society.degree.sum())


def after_one_step(start, runs=1, **options):
    society = CoordinationEngine(Coordination(initial_behavior=start, reproduction=False, **options))
    return society.step(society.reset(range(runs)).behavior).behavior.reshape(runs, -1)


def flat(*payoffs):
    """A game that pays each action the same against every other."""
    return [[payoff] * len(payoffs) for payoff in payoffs]


def test_best_neighbor_copies_the_best_only_if_strictly_better():
    graph = nx.path_graph(5)
    graph.add_node(5)
    # One round pays 1, 2 · 2, 2 · 3, 2 · 3 and 7, and nothing to the isolated node.
    after = after_one_step(range(6), network=graph, game=flat(1, 2, 3, 3, 7, 9), imitation="best_neighbor")
    assert after.tolist() == [[1, 2, 2, 4, 4, 5]]


def test_best_neighbor_breaks_ties_uniformly():
    after = after_one_step(
        range(5), 3000, network="star(n=5)", game=flat(-2, -1, -3, -1, -1), imitation="best_neighbor"
    )
    assert np.bincount(after[:, 0]) / 3000 == pytest.approx([0, 1 / 3, 0, 1 / 3, 1 / 3], abs=0.035)


def test_sequential_makes_n_uniform_updates():
    # Agent 0 copies its better-paid partner unless none of the four turns falls to it.
    graph = nx.empty_graph(4)
    graph.add_edge(0, 1)
    after = after_one_step(
        [0, 1, 0, 0], 4000, network=graph, game=flat(0, 1), imitation="sequential", imitation_noise=0
    )
    assert after.mean(axis=0) == pytest.approx([1 - 0.75**4, 1, 0, 0], abs=0.03)


def test_sequential_sees_the_updates_before_it():
    # On the path 1-0-0 the far end changes only after the middle has. With the middle changing in a turn with
    # probability 1/6 and the end then with 1/3, three turns suffice with 1/6 · 5/9 + 5/6 · 1/6 · 1/3 = 5/36.
    options = {"network": nx.path_graph(3), "game": flat(0, 1), "imitation": "sequential", "imitation_noise": 0}
    assert after_one_step([1, 0, 0], 4000, **options)[:, 2].mean() == pytest.approx(5 / 36, abs=0.02)


@pytest.mark.parametrize("imitation", ["best_neighbor", "sequential", voter])
def test_a_zealot_neither_changes_nor_passes_anything_on(imitation):
    options = {"network": nx.path_graph(3), "game": flat(0, 1), "reproduction": False}
    society = CoordinationEngine(Coordination(initial_behavior=[1, 0, 0], imitation=imitation, max_cycles=1, **options))
    society.reset(range(300))
    society.seat(np.tile([0, 1, 0], 300), [-1, 0])
    assert not society.step(society.view.behavior).behavior.reshape(300, 3)[:, 1:].any()


@pytest.mark.parametrize(
    "rules",
    [{"imitation": "best_neighbor"}, {"imitation": "sequential"}, {"imitation": voter, "attachment": preferential}],
)
def test_a_run_is_the_same_alone_and_in_a_batch(rules):
    options = {"network": "small_world(n=20, k=4)", "game": "rock_paper_scissors(tie=0.1)", "max_cycles": 12, **rules}
    together = gcl_env.run("follower", runs=4, workers=1, record_nodes=True, **options)
    assert together.population[:, -1].min() > 20
    for run, seed in enumerate(together.seeds):
        alone = gcl_env.run("follower", seeds=[seed], record_nodes=True, **options)
        for name, values in alone.records.items():
            np.testing.assert_array_equal(values[0], together.records[name][run])


def test_an_own_rule_sees_its_society_as_the_graph_shows_it():
    seen = []

    def watch(society, rng):
        seen.append((society, rng.random()))
        return society.played

    core = CoordinationEngine(Coordination(network="scale_free(n=8, m=2)", n_actions=2, birth_rate=4, imitation=watch))
    core.reset([1, 2])
    for _ in range(4):
        graphs = [core.graph(run) for run in range(2)]
        core.step(core.view.behavior)
    for graph, (society, _) in zip(graphs, seen[-2:], strict=True):
        assert society.n_agents == len(graph) > 8
        assert [set(society.neighbors_of(agent)) for agent in graph] == [set(graph[agent]) for agent in graph]
        assert society.played.tolist() == [behavior for _, behavior in graph.nodes(data="behavior")]
        with pytest.raises(ValueError, match="read-only"):
            society.played[0] = 1
    assert len({draw for _, draw in seen}) == 8


@pytest.mark.parametrize("partners", [[], [0, 3]])
def test_a_child_is_linked_to_whom_the_rule_says(partners):
    options = {"network": "complete(n=5)", "n_actions": 1, "birth_rate": 5, "max_agents": 20}
    core = CoordinationEngine(Coordination(attachment=lambda society, parent, rng: partners, **options))
    core.step(core.reset([0, 1]).behavior)
    for run in range(2):
        assert [sorted(core.graph(run)[child]) for child in range(5, 10)] == [partners] * 5


@pytest.mark.parametrize(
    ("option", "answer", "cause"),
    [
        ("imitation", None, "expected 3 actions"),
        ("imitation", [0, 0, 2], "agent 2 must be a whole number from 0 to 1"),
        ("imitation", [0, 0.5, 1], "agent 1"),
        ("attachment", [3], "from 0 to 2"),
        ("attachment", [-1], "from 0 to 2"),
        ("attachment", np.array([True, False]), "an integer"),
        ("attachment", None, "a list of agents"),
        ("attachment", [1, 1], "repeats"),
    ],
)
def test_a_wrong_answer_is_refused_and_changes_nothing(option, answer, cause):
    def faulty(*arguments):
        return answer

    core = CoordinationEngine(Coordination(network="complete(n=3)", n_actions=2, birth_rate=9, **{option: faulty}))
    view = core.reset([0])
    with pytest.raises(InputError, match=f"{option} rule faulty in generation .*{cause}"):
        core.step([0, 0, 0])
    assert core.view is view


def test_a_rule_with_other_arguments_is_refused_at_once():
    with pytest.raises(InputError, match=r"voter must take \(society, parent, rng\)"):
        Coordination(attachment=voter)


def test_the_command_takes_a_rule_from_a_file(tmp_path, capsys):
    (tmp_path / "rules.py").write_text("def obey(society, rng):\n    return [1] * society.n_agents\n")
    flags = ["--game", "donation", "--runs", "2", "--max-cycles", "2", "--no-reproduction"]
    assert main(["run", "follower", "--imitation", f"{tmp_path / 'rules.py'}:obey", *flags]) == 0
    assert "defect 1.000" in " ".join(capsys.readouterr().out.split())
