"""The claims of Bao, Wuyun and Banzhaf under other readings of the rules that their text leaves open."""

from typing import Any

from gcl_env.core.stats.text import options_in_words
from gcl_env.experiments.papers import Claim, Experiment, Findings, bao2018
from gcl_env.experiments.papers.judging import FAILS, HOLDS, METHOD, UNDECIDED
from gcl_env.experiments.study.comparison import Comparison

READINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "lifetime_payoffs": {"payoff_memory": "lifetime"},
    "link_to_parent": {"attachment": "parent"},
    "inherit_links": {"attachment": "inherit"},
    "more_births": {"birth_rate": 3},
    "one_neighbor": {"imitation": "one_neighbor"},
    "in_turn": {"imitation": "sequential"},
    "habit": {"habit": 0.5},
    "discount": {"learner.discount": 0.9},
}
"""Each changes one option. A scenario that turns the rule off keeps it off."""


def findings(*comparisons: Comparison) -> Findings:
    pairs = zip(comparisons[::2], comparisons[1::2], strict=True)
    claims = {name: bao2018.claims(*pair) for name, pair in zip(READINGS, pairs, strict=True)}
    statements = [each.statement for each in claims["default"]]
    rows = [
        [
            name,
            options_in_words(READINGS[name]),
            *("fails" if each.verdict == FAILS else each.verdict for each in found),
        ]
        for name, found in claims.items()
    ]
    numbers = [str(number) for number in range(1, len(statements) + 1)]
    tables = [
        ("The paper's claims", ["", "claim"], [[*row] for row in zip(numbers, statements, strict=True)]),
        ("Each claim's verdict under each reading", ["reading", "option", *numbers], rows),
    ]
    method = f"{METHOD} That holds for each reading alone. Readings change one option each, and are not combined."
    return Findings([_some_reading_holds(claims)], {}, method, tables)


def _some_reading_holds(claims: dict[str, list[Claim]]) -> Claim:
    verdicts = {name: [each.verdict for each in found] for name, found in claims.items()}
    evidence = [f"{name}: {found.count(HOLDS)} hold and {found.count(FAILS)} fail" for name, found in verdicts.items()]
    if any(set(found) == {HOLDS} for found in verdicts.values()):
        verdict = HOLDS
    else:
        verdict = FAILS if all(FAILS in found for found in verdicts.values()) else UNDECIDED
    return Claim("One of these readings bears out all of the paper's claims.", evidence, verdict)


EXPERIMENTS = [
    Experiment(
        findings,
        {
            f"{name}-{place}".removeprefix("default-").removesuffix("-"): study._replace(changes={"options": options})
            for name, options in READINGS.items()
            for place, study in bao2018.STUDIES.items()
        },
    )
]
