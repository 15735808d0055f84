import numpy as np
import pytest

from gcl_env import coordination_v0
from gcl_env.core.memory import AgentMemory, LinkMemory
from gcl_env.worlds.coordination.view.group import GroupView

WORLDS = {
    "births": {},
    "deaths": {"death_rate": 0.1},
    "heirs": {"death_rate": 0.2, "successor": "child"},
    "rewiring": {"rewiring": "leave_worst(rate=0.5)"},
    "well mixed": {"death_rate": 0.2, "network": "well_mixed(n=20)", "encounters": "pairs"},
}


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("is_group", [False, True])
def test_each_entry_stays_with_its_owner_and_a_newcomer_finds_the_fill(world, every, is_group):
    options = {"network": "small_world(n=20, k=4)", "max_cycles": 25, "birth_rate": 2} | WORLDS[world]
    env, rng = coordination_v0.array_env(**options), np.random.default_rng(0)
    env.reset([0, 1])
    of_agents, of_links, written = AgentMemory(2, fill=-1), LinkMemory(fill=-1), {}
    while not env.done:
        if env.view.generation % every == 0:  # A learner may look away for a while.
            view = GroupView(env.view, env.view.run == 1) if is_group else env.view
            agents = view.agent_id.tolist()
            links = list(zip(view.agent_id[view.owner].tolist(), view.link_number.tolist(), strict=True))
            assert of_agents.of(view).tolist() == [[written.get(agent, -1) for agent in agents]] * 2
            assert of_links.of(view)[view.link_id].tolist() == [written.get(link, -1) for link in links]
            written = {key: rng.random() for key in [*agents, *links]}
            of_agents.of(view)[:] = [written[agent] for agent in agents]
            of_links.of(view)[view.link_id] = [written[link] for link in links]
        env.step(rng.integers(10, size=env.view.n_agents))
    assert written


def test_a_table_stays_as_small_as_the_society():
    env = coordination_v0.array_env(death_rate=0.5, successor="stranger", reproduction=False, max_cycles=30)
    view, memory = env.reset([0]), LinkMemory()
    while not view.done:
        view = env.step(view.behavior)
        assert len(memory.of(view)) == 1200
