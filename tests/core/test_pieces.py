import threading

import numpy as np
import pytest

import gcl_env
from gcl_env.core.kernels import pieces
from gcl_env.core.kernels.pieces import in_pieces, on_cores
from gcl_env.worlds.coordination.rules import shortcuts


@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize(("count", "n_pieces"), [(0, 5), (1, 5), (3, 5), (100, 1), (100, 7)])
def test_each_item_is_worked_on_once(cores, count, n_pieces):
    visits = np.zeros(count, int)

    def visit(step, first, last):
        visits[first:last] += step

    with on_cores(cores):
        in_pieces(visit, count, n_pieces * pieces.PIECE_LINKS, 2)
    assert visits.tolist() == [2] * count


def test_two_cores_work_at_once_and_a_helpers_error_is_raised():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def meet(first, last):
        both.wait()
        if threading.current_thread() is not caller:
            raise ValueError("the helper failed")

    with on_cores(2), pytest.raises(ValueError, match="the helper failed"):
        in_pieces(meet, 2, 9 * pieces.PIECE_LINKS)


@gcl_env.compiled
class Trusting:
    trust = gcl_env.per_link(0.0)

    def act(self, me):
        if self.rng.random() < 0.2:
            return self.rng.integers(me.n_actions)
        return max(me.links, key=lambda link: self.trust[link]).behavior

    def learn(self, me):
        for link in me.links:
            self.trust[link] += link.reward


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("collective_q", {"birth_rate": 3}),
        ("collective_q", {"reproduction": False, "imitation": "off", "n_actions": 14}),
        ("collective_q(discount=0.5)", {"imitation": "one_neighbor", "death_rate": 0.01, "successor": "child"}),
        ("collective_q(voting=structure)", {"imitation": "best_neighbor", "rewiring": "leave_worst", "tremble": 0.01}),
        ("collective_q", {"imitation": "proportional", "encounters": "pairs"}),
        ("collective_q", {"network": "random(n=80, p=0.02)"}),
        ("evolved", {"death_rate": 0.01}),
        (Trusting, {}),
    ],
)
def test_pieces_change_no_result(learner, options, monkeypatch):
    whole = gcl_env.run(learner, runs=1, max_cycles=50, workers=1, **options)
    monkeypatch.setattr(pieces, "PIECE_LINKS", 37)
    monkeypatch.setattr(shortcuts, "FEW_LINKS", 0)
    cut = gcl_env.run(learner, runs=1, max_cycles=50, workers=3, **options)
    assert np.array_equal(whole.shares, cut.shares) and np.array_equal(whole.payoff, cut.payoff)
