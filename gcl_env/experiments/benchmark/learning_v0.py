"""The suites `learning-v0` and `learning-test-v0`. They are frozen: any change makes a new version.

Each floor is the mean of `random`. That of a payoff follows from the game's entries. That of a consensus was measured
over 2,000 runs with seed 12345. A ceiling is full consensus, or the pay per game if all settle on the best outcome.
"""

from typing import Any

from gcl_env.experiments.benchmark.arena import CONSENSUS, OWN_PAYOFF, PAYOFF, Arena, Tasks, matches_pay

LIVING = {"private_labels": True, "max_cycles": 100, "link_order": "nodes"}
STILL = LIVING | {"reproduction": False, "imitation": "off"}
UNEQUAL_PAYS = "coordination(match=0, mismatch=1)"


def _still(network: str, **options: Any) -> dict[str, Any]:
    return STILL | {"network": network} | options


def _learning() -> Tasks:
    usual = "small_world(n=100, k=6, p=0.3)"
    # The network, the floor, and the consensus at which only tremblers and random agents stray.
    regional = {
        "torus": ("lattice(side=12, neighbors=4)", 0.244, 0.923),
        "ring": ("small_world(n=100, k=4, p=0)", 0.253, 0.922),
        "communities": ("communities(groups=4, size=25, p_in=0.4, p_out=0.01)", 0.253, 0.922),
    }
    rising = [0.2, 0.4, 0.6, 0.8, 1.0]
    best, reversal = _still(usual, game=matches_pay(rising)), {"game": matches_pay(rising[::-1])}
    strangers = {"collective_q": 0.2, "fictitious_play": 0.15, "local_majority": 0.15}
    return {
        "agree": {
            "": Arena(LIVING | {"network": "small_world(n=100, k=12, p=0.8)", "n_actions": 10}, CONSENSUS, 0.142, 1)
        },
        **_regional_tasks(regional, 5, tremble=0.05, erratic=0.05, death_rate=0.02, successor="stranger"),
        "pairs": {"": Arena(_still("well_mixed(n=100)", encounters="pairs", n_actions=5), PAYOFF, -0.6, 1)},
        "best": {"": Arena(best, PAYOFF, 0.12, 1)},
        "shock": {f"at {time}": Arena(best | {"events": {time: reversal}}, PAYOFF, 0.12, 1) for time in (33, 52, 68)},
        "trust": {"": Arena(_still(usual, game="stag_hunt(R=4, S=0, T=3, P=2)"), PAYOFF, 2.25, 4)},
        "differ": {
            "": Arena(
                _still("communities(groups=3, size=33, p_in=0, p_out=0.09)", game=UNEQUAL_PAYS, n_actions=3),
                PAYOFF,
                2 / 3,
                1,
            )
        },
        "partners": {
            "": Arena(
                _still(usual, game="prisoners_dilemma(R=3, S=0, T=5, P=1)", rewiring="chosen(to=friend)"),
                OWN_PAYOFF,
                1.896,
                3,
                {"zealot(action=1)": 0.2},
            )
        },
        "strangers": {"": Arena(_still(usual, n_actions=5), OWN_PAYOFF, -0.6, 1, strangers)},
    }


def _learning_test() -> Tasks:
    usual = "random_regular(n=120, k=5)"
    regional = {
        "torus": ("lattice(side=15, neighbors=8)", 0.178, 0.907),
        "ring": ("small_world(n=150, k=4, p=0.03)", 0.186, 0.91),
        "communities": ("communities(groups=6, size=20, p_in=0.5, p_out=0.01)", 0.191, 0.905),
    }
    best = _still(usual, game=matches_pay([0.3, 1.5, 0.6, 2.0, 0.9, 1.2, 0.5], mismatch=-0.5))
    before, after = _still(usual, game=matches_pay([1, 2, 3, 5])), {"game": matches_pay([3, 5, 1, 2])}
    strangers = {"bounded_memory": 0.2, "generalized_majority": 0.15, "highest_cumulative_reward": 0.15}
    return {
        "agree": {"": Arena(LIVING | {"network": "scale_free(n=150, m=4)", "n_actions": 8}, CONSENSUS, 0.161, 1)},
        **_regional_tasks(regional, 7, tremble=0.08, erratic=0.03, death_rate=0.03, successor="child"),
        "pairs": {"": Arena(_still("well_mixed(n=60)", encounters="pairs", n_actions=8), PAYOFF, -0.75, 1)},
        "best": {"": Arena(best, PAYOFF, -2 / 7, 2)},
        "shock": {f"at {time}": Arena(before | {"events": {time: after}}, PAYOFF, 0.6875, 5) for time in (27, 45, 74)},
        "trust": {
            "": Arena(_still("scale_free(n=150, m=3)", game="stag_hunt(R=5, S=0, T=4, P=3.5)"), PAYOFF, 3.125, 5)
        },
        "differ": {
            "": Arena(
                _still("communities(groups=4, size=30, p_in=0, p_out=0.09)", game=UNEQUAL_PAYS, n_actions=4),
                PAYOFF,
                0.75,
                1,
            )
        },
        "partners": {
            "": Arena(
                _still(usual, game="donation(b=4, c=1.5)", rewiring="chosen(to=anyone)"),
                OWN_PAYOFF,
                0.645,
                2.5,
                {"zealot(action=1)": 0.3},
            )
        },
        "strangers": {"": Arena(_still("random(n=120, p=0.07)", n_actions=4), OWN_PAYOFF, -0.5, 1, strangers)},
    }


def _regional_tasks(
    networks: dict[str, tuple[str, float, float]], n_actions: int, tremble: float, erratic: float, **deaths: Any
) -> Tasks:
    tasks: Tasks = {"unite": {}, "noise": {}, "turnover": {}}
    for name, (network, floor, noisy_ceiling) in networks.items():
        options = _still(network, n_actions=n_actions)
        tasks["unite"][name] = Arena(options, CONSENSUS, floor, 1)
        tasks["noise"][name] = Arena(
            options | {"tremble": tremble}, CONSENSUS, floor, noisy_ceiling, {"random": erratic}
        )
        tasks["turnover"][name] = Arena(options | deaths, CONSENSUS, floor, 1)
    return tasks


LEARNING, LEARNING_TEST = _learning(), _learning_test()
