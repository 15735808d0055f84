import networkx as nx
import pytest
from societies import STILL, by_agent, learner_in, shares_of, society, teach

import gcl_env


def says_after_hearing(name, *words):
    """How often agent 0, which starts on word 0, then says each word."""
    env = society(nx.path_graph(2), [0, 0], 2000, n_actions=3)
    learner = learner_in(env, name)
    teach(env, learner, *([0, word] for word in words))
    return shares_of(by_agent(env, learner.act(env.view))[0], 3)


@pytest.mark.parametrize(
    ("name", "words", "shares"),
    [
        ("naming_game", [], [1, 0, 0]),
        ("naming_game", [1], [0.5, 0.5, 0]),
        ("naming_game", [1, 2], [1 / 3] * 3),
        ("naming_game", [1, 2, 1], [0, 1, 0]),
        ("bounded_memory(memory=4)", [1], [1, 0, 0]),
        ("bounded_memory(memory=4)", [1, 1], [0.5, 0.5, 0]),
        ("bounded_memory(memory=4)", [1, 1, 1, 2, 2, 0], [0, 0, 1]),
    ],
)
def test_what_is_said(name, words, shares):
    assert says_after_hearing(name, *words) == pytest.approx(shares, abs=0.04)


@pytest.mark.parametrize(("name", "too_few", "enough"), [("bounded_memory", 0.21, 0.28), ("naming_game", 0.055, 0.09)])
def test_a_committed_minority_tips_the_convention_at_the_mean_field_share(name, too_few, enough):
    def tipped(share):
        options = {"network": "well_mixed(n=2000)", "encounters": "pairs", "n_actions": 2, "initial_behavior": {0: 1}}
        events = {1: {"zealots": {"share": share, "action": 1}}}
        result = gcl_env.run(name, runs=4, max_cycles=600, events=events, **options, **STILL)
        return (result.shares[:, -1, 1] > 0.9).mean()

    assert (tipped(too_few), tipped(enough)) == (0, 1)


@pytest.mark.parametrize(("form", "tips"), [("hearer_only", True), ("speaker_and_hearer", False)])
def test_the_two_forms_tip_on_either_side_of_a_minority_of_8_and_a_half_percent(form, tips):
    def final_share(share):
        society = f"mixed(learners=[naming_game(form={form}), zealot(action=1)], shares=[{1 - share}, {share}])"
        result = gcl_env.run(
            society, network="well_mixed(n=3000)", encounters="pairs", edge_index=True, private_labels=True, runs=3,
            n_actions=2, initial_behavior={0: 1}, imitation="off", reproduction=False, max_cycles=400, workers=1,
        )  # fmt: skip
        return result.shares[:, -1, 1].mean()

    assert (final_share(0.085) > 0.5) == tips and final_share(0.115) == 1
