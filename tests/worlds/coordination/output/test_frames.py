import networkx as nx
import numpy as np
import pytest

from gcl_env import coordination_v0
from gcl_env.plotting.colors import GRAY_LOOKS, HUES, hue
from gcl_env.worlds.coordination.output import drawing, frames
from gcl_env.worlds.coordination.output.drawing import SocietyPainter
from gcl_env.worlds.coordination.output.frames import SocietyFrames


def recorded(**options):
    """The frames, and the state that each generation was played in."""
    env, states = coordination_v0.array_env(**options), []
    env.reset([1])
    env.observers += [made := SocietyFrames(env), lambda engine: states.append(engine.played)]
    while not env.done:
        env.step(env.view.behavior)
    return made, states


@pytest.mark.parametrize("graph", [nx.empty_graph(1), nx.empty_graph(3), nx.path_graph(2), nx.cycle_graph(700)])
def test_the_layout_stays_still_while_children_appear(graph):
    env = coordination_v0.array_env(network=graph, birth_rate=5, initial_behavior=[1] * len(graph))
    env.reset([0])
    painter, earlier = SocietyPainter(env), np.zeros((0, 2))
    for _ in range(3):
        picture = painter.paint(painter.select(env.state, env.state.behavior))
        assert np.array_equal(painter.positions[: len(earlier)], earlier) and np.abs(painter.positions).max() < 1.2
        earlier = painter.positions.copy()
        env.step(env.view.behavior)
    assert tuple(bytes.fromhex(hue(1)[1:])) in {found for _, found in picture.getcolors(10**6)}
    assert np.array_equal(SocietyPainter(env).positions, earlier[: len(graph)])


def test_no_action_has_a_learners_color():
    assert len(set(HUES)) == 10 and not set(HUES) & {look.color for look in GRAY_LOOKS}


@pytest.mark.parametrize("successor", ["none", "stranger", "child"])
def test_the_changes_in_scenes_add_up_to_each_generation(successor):
    options = {"death_rate": 0.1, "successor": successor, "rewiring": "leave_worst(rate=0.5)", "birth_rate": 3}
    made, states = recorded(network="small_world(n=30, k=4)", max_cycles=12, encounters="pairs", **options)
    nodes, edges = {}, set()
    for frame, state in zip(made.frames(), states, strict=True):
        scene = frame.scene
        nodes = {n: nodes[n] for n in nodes if n not in scene["died"]}
        nodes |= dict(zip(scene["born"], scene["nodes"], strict=True))
        edges ^= set(map(frozenset, scene["toggled"]))
        assert list(nodes.items()) == list(zip(state.number, state.node, strict=True))
        links = zip(np.repeat(state.node, state.degree), state.node[state.neighbor], strict=True)
        assert edges == set(map(frozenset, links))
        played = dict(zip(nodes, scene["played"], strict=True))
        assert [played.get(partner, -1) for partner in scene["partner"]] == state.partner_played.tolist()


def test_a_society_that_dies_out_says_so():
    assert recorded(network="star(n=3)", death_rate=1)[0].frames()[-1].caption.endswith("3 agents, who then all died")


def test_a_run_past_the_limits_is_sampled_and_keeps_its_ends_and_its_true_shares(monkeypatch):
    monkeypatch.setattr(frames, "MAX_THINGS_IN_SCENES", 500)
    monkeypatch.setattr(drawing, "MOST_AGENTS_DRAWN", 50)
    made, states = recorded(network="lattice(side=10)", max_cycles=40, reproduction=False)
    assert [frame.time for frame in made.frames()] == [*range(1, 40, 4), 40]
    last = made.frames()[-1].scene
    assert len(last["played"]) == 50 and "One agent in 2" in made.renderer.explanation
    assert last["shares"]["values"] == (np.bincount(states[-1].played, minlength=10) / 100).tolist()
