"""What links paid is worked out in several ways, depending on who asks when. All must give what the round paid."""

import numpy as np
import pytest

from gcl_env import coordination_v0
from gcl_env.worlds.coordination.rules import shortcuts

GAME = np.array([[3.0, -1], [0.5, 2]])


def paid_by_ends(state):
    owner = np.repeat(np.arange(state.n_agents), state.degree)
    ends = zip(state.agent_id[owner].tolist(), state.link_number.tolist(), strict=True)
    return dict(zip(ends, GAME[state.played[owner], state.played[state.neighbor]].tolist(), strict=True))


@pytest.mark.parametrize(
    "options",
    [{}, {"death_rate": 0.02}, {"death_rate": 0.02, "successor": "child"}, {"rewiring": "leave_worst(rate=0.05)"}],
)
def test_the_brief_form_and_the_full_one_hold_what_the_round_paid(options, monkeypatch):
    monkeypatch.setattr(shortcuts, "FEW_LINKS", 0)
    env = coordination_v0.array_env(network="small_world(n=40, k=4)", game=GAME, max_cycles=40, **options)
    view, rng, n_spared = env.reset([0, 1]), np.random.default_rng(0), 0
    while not view.done:
        share = 0.5 if view.generation % 10 == 0 else 0.005
        view = env.step((rng.random(view.n_agents) < share).astype(int))
        paid = paid_by_ends(env.played)
        links = zip(view.agent_id[view.owner].tolist(), view.link_number.tolist(), strict=True)
        expected = [paid.get(link, 0) for link in links]
        common, listed = view.link_rewards_in_brief()
        spelled_out = common[view.owner]
        spelled_out[np.isnan(spelled_out)] = listed
        assert spelled_out.tolist() == expected
        if view.generation > 30:  # From the first time that it is asked for, the full list is kept.
            assert view.link_reward.tolist() == expected
        n_spared += view.n_links - len(listed)
    assert n_spared > 0


def test_in_pairs_only_the_link_that_was_played_has_paid():
    env = coordination_v0.array_env(game=GAME, encounters="pairs", rewiring="leave_worst", max_cycles=10)
    view = env.reset([0])
    while not view.done:
        view = env.step(view.behavior)
        met = view.link_played
        assert met.any() and not view.link_reward[~met].any()
        assert view.link_reward[met].tolist() == GAME[view.played[view.owner[met]], view.neighbor_played[met]].tolist()
