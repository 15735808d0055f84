"""What links paid is worked out in several ways, depending on who asks when. All must give what the round paid."""

import numpy as np
import pytest

from gcl_env import coordination_v0

GAME = np.array([[3.0, -1], [0.5, 2]])


def paid_by_ends(state):
    owner = np.repeat(np.arange(state.n_agents), state.degree)
    ends = zip(state.agent_id[owner].tolist(), state.link_number.tolist(), strict=True)
    return dict(zip(ends, GAME[state.played[owner], state.played[state.neighbor]].tolist(), strict=True))


@pytest.mark.parametrize(
    "options",
    [{}, {"death_rate": 0.02}, {"death_rate": 0.02, "successor": "child"}, {"rewiring": "leave_worst(rate=0.05)"}],
)
def test_the_brief_form_and_the_full_one_hold_what_the_round_paid(options):
    env = coordination_v0.array_env(network="small_world(n=40, k=4)", game=GAME, max_cycles=40, **options)
    view, rng, n_spared = env.reset([0, 1]), np.random.default_rng(0), 0
    while not view.done:
        share = 0.5 if view.generation % 10 == 0 else 0.02
        view = env.step((rng.random(view.n_agents) < share).astype(int))
        paid = paid_by_ends(env.played)
        links = zip(view.agent_id[view.owner].tolist(), view.link_number.tolist(), strict=True)
        expected = [paid.get(link, 0) for link in links]
        common, listed = view.link_rewards_in_brief()
        spelled_out = common[view.owner]
        spelled_out[np.isnan(spelled_out)] = listed
        assert spelled_out.tolist() == view.link_reward.tolist() == expected
        n_spared += view.n_links - len(listed)
    assert n_spared > 0
