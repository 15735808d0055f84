import json
from copy import deepcopy

import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0
from gcl_env.core.errors import InputError
from gcl_env.experiments.benchmark.arena import matches_pay
from learners.evolved import Evolved, cell, estimates, senses
from learners.evolved.weights import N_WEIGHTS, SHIPPED, read_weights

STILL = {"reproduction": False, "imitation": "off", "private_labels": True, "max_cycles": 30}
SMALL = STILL | {"network": "small_world(n=30, k=4, p=0.3)"}


def run(learner="evolved", runs=8, **options):
    return gcl_env.run(learner, runs=runs, workers=1, **options)


def test_the_cell_follows_its_equations():
    """One step of one agent on a path of three, from a hidden state that is not zero, against plain NumPy."""
    rng = np.random.default_rng(0)
    weights, hidden = rng.normal(0, 0.4, (148, 8)).astype(np.float32), rng.uniform(-1, 1, (3, 8)).astype(np.float32)
    before, keys = hidden.copy(), np.array([12345], np.uint64)
    seen = senses.Round(
        played=np.array([1], np.int32), offsets=np.array([0, 2]), link_id=np.arange(2, dtype=np.uint32),
        neighbor_played=np.array([1, 2], np.int32), link_played=np.ones(2, bool), link_reward=np.array([0.5, -1]),
        least_pay=-1.0, pay_scale=0.5, clock=1.25, in_pairs=False, keys=keys,
        neighbor_degree=np.array([2, 4]), neighbor_payoff=np.array([0.0, 4.0]), rounds_counted=1, has_roles=False,
    )  # fmt: skip
    notes = senses.EvolvedState(
        np.zeros(1, senses.AGENT_NOTES), np.zeros((1, 3), senses.ACTION_NOTES), np.zeros(2, senses.LINK_NOTES)
    )
    second = np.zeros((4, 16), np.float32)
    estimates.estimate(0, seen, deepcopy(notes), second)
    second = second[:, 8:]
    cell.think(seen, notes, hidden[None], weights[None], np.zeros(1, np.int32))

    # The match on action 1 paid 0.75 of the range and the mismatch 0. Untried matches are taken to pay 1.
    x = np.array([[0, 0, 0, 0, 0, 0, 0, 0], [1, 0, 0.25, 0, 0, 2, 0.75, 0], [0, 0, 0.25, 0, 0, 0, 1, 0]])
    x[:, senses.CHANCE] = [senses._whim(keys[0], np.uint64(action)) for action in range(3)]
    context = np.append([1, -0.25, 0, 0, 0, 1.25, 0.5, 0], before.max(axis=0))
    # Running means begin with one imagined match that paid the most. The second neighbor has twice the links.
    names = "mean_regret", "conflicts", "hubs", "success"
    found = {name: second[:3, estimates.ACTION_INPUTS.index(name)] for name in names}
    by_hand = [[0, 1, 0], [0, 0.22, 0.22], [0, 0.4, 1.6], [0, 0.5, 1]]
    np.testing.assert_allclose(list(found.values()), by_hand, atol=1e-4)
    x_2, context = second[:3], np.append(context, second[3])
    inputs = np.hstack([x, before, np.tile(context[:16], (3, 1)), x_2, np.tile(second[3], (3, 1))])
    gate = np.clip(0.5 + inputs @ weights[np.r_[:32, 83:99]], 0, 1)
    proposal = np.clip(inputs @ weights[np.r_[32:64, 99:115]], -1, 1)
    after = before + gate * (proposal - before)
    appeal = after @ weights[80] + x @ (context @ weights[np.r_[64:80, 115:123]]) + x_2 @ (context @ weights[123:147])
    np.testing.assert_allclose(hidden, after, atol=1e-4)
    assert notes.agents["choice"][0] - 1 == appeal.argmax()
    assert notes.agents["leaves"][0] == (context @ weights[[81, 82, 147]].ravel() > 0)


def test_no_label_is_favored_even_by_weights_that_leave_all_actions_tied():
    result = run(Evolved(weights=np.zeros(N_WEIGHTS)), **SMALL | {"private_labels": False, "n_actions": 3})
    np.testing.assert_allclose(result.shares.mean(axis=(0, 1)), 1 / 3, atol=0.02)


def test_each_shared_label_becomes_the_convention_equally_often():
    result = run(runs=300, **STILL | {"network": "complete(n=6)", "private_labels": False, "n_actions": 3})
    np.testing.assert_allclose(result.shares[:, -1].mean(axis=0), 1 / 3, atol=0.09)


def test_a_batch_with_weights_by_run_plays_each_as_it_would_alone():
    sets = np.array(read_weights("starter")) + np.random.default_rng(0).normal(0, 0.2, (3, N_WEIGHTS))
    options = SMALL | {"death_rate": 0.05, "successor": "child", "reproduction": True, "n_actions": 4}
    together = run(Evolved(weights=sets), seeds=[4, 5, 6], **options)
    for place, seed in enumerate([4, 5, 6]):
        alone = run(Evolved(weights=sets[place]), seeds=[seed], **options)
        np.testing.assert_array_equal(together.shares[place], alone.shares[0])
    with pytest.raises(InputError, match="weights for 3 runs, but its batch has 2"):
        run(Evolved(weights=sets), runs=2, **options)


def test_acting_twice_on_one_view_changes_nothing():
    env, learner = coordination_v0.array_env(**SMALL), Evolved()
    view = env.reset([0])
    learner.reset(view.spec, [0])
    for _ in range(5):
        actions = learner.act(view)
        np.testing.assert_array_equal(learner.act(view), actions)
        view = env.step(actions)


def test_the_scale_of_payoffs_does_not_matter():
    plain, scaled = (run(**SMALL, game=np.array(matches_pay([1, 2, 4])) * k + shift) for k, shift in [(1, 0), (64, -8)])
    np.testing.assert_array_equal(plain.shares, scaled.shares)


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"game": "stag_hunt"}, 3.8),
        ({"game": matches_pay([0.3, 1, 0.6]), "events": {12: {"game": matches_pay([1, 0.3, 0.6])}}}, 0.9),
        ({"game": "coordination(match=0, mismatch=1)", "n_actions": 4}, 0.93),
        ({"network": "well_mixed(n=30)", "encounters": "pairs", "n_actions": 3, "max_cycles": 60}, 0.8),
    ],
)
def test_it_ends_near_the_best_payoff(options, least):
    assert run(**SMALL | options).payoff[:, -5:].mean() > least


def test_it_leaves_defectors_and_cooperates_with_the_rest():
    society = "mixed(learners=[evolved, zealot(action=1)], shares=[0.8, 0.2])"
    result = run(society, **SMALL, game="prisoners_dilemma", rewiring="chosen")
    assert result.groups["evolved"]["payoff"][:, -1].mean() > 2.8


def test_it_plays_roles_while_it_chooses_links():
    assert run(**SMALL, game="crossing", encounters="pairs", rewiring="chosen").consensus.shape == (8, 30)


@pytest.mark.parametrize("version", SHIPPED)
def test_the_shipped_weights_say_how_they_were_made(version):
    stored = json.loads(SHIPPED[version].read_bytes())
    assert "weights=starter" in stored["made_by"][0]
    assert all(command.startswith("gcl-env evolve") and "--seed" in command for command in stored["made_by"])
    assert stored["settings"]["worlds"] == "the wide family"


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], "1184 numbers"),
        ([np.nan] * N_WEIGHTS, "NaN"),
        ("v9", "cannot read"),
        (__file__, "not a file"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(InputError, match=message):
        Evolved(weights=weights)
