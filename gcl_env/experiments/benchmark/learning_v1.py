"""The suites `learning-v1` and `learning-test-v1`. They are frozen: any change makes a new version.

A floor is the mean of `random`. A ceiling is what a society gets that plays its best from the first round on.
`python scripts/scoreboard.py scales` measures both again.
"""

from typing import Any

from gcl_env.experiments.benchmark.arena import CONSENSUS, OWN_PAYOFF, PAYOFF, Arena, Tasks, matches_pay

SHARED = {"private_labels": True, "max_cycles": 100, "reproduction": False, "imitation": "off"}
SHARED |= {"observation": "padded(actions=6)"}
UNEQUAL_PAYS = "coordination(match=0, mismatch=1)"


def _world(network: str, **options: Any) -> dict[str, Any]:
    return SHARED | {"network": network} | options


def _pairs(network: str, **options: Any) -> dict[str, Any]:
    return _world(network, encounters="pairs", **options)


def _learning() -> Tasks:
    usual = "small_world(n=100, k=6, p=0.3)"
    # The network, the floor, and the consensus at which only tremblers and random agents stray.
    regional = {
        "torus": (_world("lattice(side=12, neighbors=4)", n_actions=5), 0.244, 0.923),
        "ring": (_world("small_world(n=100, k=4, p=0)", n_actions=5), 0.253, 0.922),
        "communities": (_world("communities(groups=4, size=25, p_in=0.4, p_out=0.01)", n_actions=5), 0.253, 0.922),
    }
    three_colors = _world("communities(groups=3, size=33, p_in=0, p_out=0.09)", game=UNEQUAL_PAYS, n_actions=3)
    strangers = {"collective_q": 0.2, "fictitious_play": 0.15, "local_majority": 0.15}
    stag_hunt, risky_hunt = (
        _world(usual, game=game, tremble=0.1) for game in ("stag_hunt(R=4, T=3, P=2)", "stag_hunt(R=5, T=4, P=3.5)")
    )
    donation = _world(usual, game="donation(b=2, c=1)")
    return {
        "unite": {name: Arena(world, CONSENSUS, floor, 1) for name, (world, floor, _) in regional.items()},
        "noise": {
            name: Arena(world | {"tremble": 0.05}, CONSENSUS, floor, ceiling, {"random": 0.05})
            for name, (world, floor, ceiling) in regional.items()
        },
        "turnover": {
            name: Arena(world | {"death_rate": 0.02, "successor": "stranger"}, CONSENSUS, floor, 1)
            for name, (world, floor, _) in regional.items()
        },
        "tree": {"": Arena(_world("scale_free(n=150, m=1)", n_actions=6), CONSENSUS, 0.21, 1)},
        "pairs": {"": Arena(_pairs("well_mixed(n=100)", n_actions=6), PAYOFF, -2 / 3, 1)},
        "roles": {"": Arena(_pairs("well_mixed(n=100)", game="crossing"), PAYOFF, 1.25, 2.5)},
        "differ": {"": Arena(three_colors, PAYOFF, 2 / 3, 1)},
        "strangers": {"": Arena(_world(usual, n_actions=5), OWN_PAYOFF, -0.6, 1, strangers)},
        "best": {"": Arena(_world(usual, game="lottery(chances=[0.1, 0.2, 0.3, 0.4, 0.5])"), PAYOFF, 0.06, 0.5)},
        "trust": {
            "many hares": Arena(stag_hunt, OWN_PAYOFF, 1.808, 2.486, {"zealot(action=1)": 0.35}),
            "high risk": Arena(risky_hunt, OWN_PAYOFF, 2.847, 3.806, {"zealot(action=1)": 0.2}),
        },
        "commons": {"": Arena(_world(usual, game="public_goods(r=3)"), PAYOFF, 7 / 6, 7 / 3)},
        "reciprocate": {
            "retaliators": Arena(donation, OWN_PAYOFF, 0.5, 1, {"tit_for_tat": 0.8}),
            "pushovers": Arena(donation, OWN_PAYOFF, 1.31, 1.619, {"zealot(action=0)": 0.8}),
        },
    }


def _learning_test() -> Tasks:
    usual = "random_regular(n=120, k=5)"
    regional = {
        "torus": (_world("lattice(side=15, neighbors=8)", n_actions=6), 0.202, 0.909),
        "ring": (_world("small_world(n=150, k=4, p=0.03)", n_actions=6), 0.21, 0.908),
        "communities": (_world("communities(groups=6, size=20, p_in=0.5, p_out=0.01)", n_actions=6), 0.215, 0.908),
    }
    four_colors = _world("communities(groups=4, size=30, p_in=0, p_out=0.09)", game=UNEQUAL_PAYS, n_actions=4)
    battle = [matches_pay([3, 1]), matches_pay([1, 3])]
    stag_hunt = _world("scale_free(n=150, m=3)", game="stag_hunt(R=6, T=4, P=4)", tremble=0.06)
    levels = range(1, 6)
    least_effort = [[min(own, other) - 0.75 * own for other in levels] for own in levels]
    demands = [[own * (own + other <= 6) for other in levels] for own in levels]
    drifting = _world(usual, game="lottery(chances=[0.3, 0.5, 0.7, 0.9])")
    drifting |= {"events": {45: {"game": "lottery(chances=[0.5, 0.9, 0.7, 0.3])"}}}
    camps = {"zealot(action=0)": 0.15, "zealot(action=1)": 0.05}
    return {
        "unite": {name: Arena(world, CONSENSUS, floor, 1) for name, (world, floor, _) in regional.items()},
        "noise": {
            name: Arena(world | {"tremble": 0.08}, CONSENSUS, floor, ceiling, {"random": 0.03})
            for name, (world, floor, ceiling) in regional.items()
        },
        "pairs": {"": Arena(_pairs("random_regular(n=80, k=12)", n_actions=4), PAYOFF, -0.5, 1)},
        "roles": {"": Arena(_pairs("well_mixed(n=60)", game=battle), PAYOFF, 1, 2)},
        "differ": {"": Arena(four_colors, PAYOFF, 0.75, 1)},
        "best": {"": Arena(_world(usual, game="lottery(chances=[0.45, 0.8, 0.2, 0.6])"), PAYOFF, 0.128125, 0.8)},
        "trust": {"": Arena(stag_hunt, OWN_PAYOFF, 3.125, 4.368, {"zealot(action=1)": 0.25})},
        "commons": {"": Arena(_world("lattice(side=11, neighbors=4)", game="public_goods(r=2)"), PAYOFF, 0.625, 1.25)},
        # Neither learning-v1 nor the family of arenas has these kinds of task.
        "effort": {"": Arena(_world(usual, game=least_effort, tremble=0.05), PAYOFF, -0.05, 1.128)},
        "bargain": {"": Arena(_pairs("well_mixed(n=80)", game=demands), PAYOFF, 1.4, 3)},
        "drift": {"": Arena(drifting, PAYOFF, 0.15, 0.9)},
        "camps": {"": Arena(_world("small_world(n=120, k=6, p=0.1)", n_actions=4), OWN_PAYOFF, -0.5, 0.899, camps)},
    }


LEARNING, LEARNING_TEST = _learning(), _learning_test()
