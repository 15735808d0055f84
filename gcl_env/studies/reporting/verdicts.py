"""A comparison in words and ranked tables."""

import math
from typing import Any

from gcl_env.config.errors import counted
from gcl_env.stats.intervals import Estimate
from gcl_env.stats.text import in_words, number, sections, table
from gcl_env.studies.plan import OVERALL
from gcl_env.studies.reporting.replays import replay_sections
from gcl_env.studies.results import StudyResults

METHOD = (
    "Brackets are 95% intervals. Times are medians, with the share of runs that got there. A learner's rank is 1 plus "
    "the number of learners that beat it in paired runs, at the 5% level after Bonferroni's correction."
)
MOST_SCENARIO_COLUMNS = 7


class Verdicts:
    """What a comparison shows, ranked by its leading measure."""

    def __init__(self, comparison: StudyResults) -> None:
        self.comparison, self.measure = comparison, comparison.headline[0]
        self.meaning = comparison.meaning(self.measure)
        self.estimates = {(row.scenario, row.learner, row.measure): row for row in comparison.summary.itertuples()}
        self.pairs = {(r.scenario, r.measure, r.learner, r.other): r for r in comparison.differences.itertuples()}
        self.main_scenarios = comparison.main_scenarios

    def ranking(self, scenario: str) -> list[str]:
        def standing(name: str) -> tuple[float, float]:
            row = self.estimates[scenario, name, self.measure]
            return -(self.meaning.better or 1) * row.value, -row.reached if self.meaning.is_time else 0

        present = [name for name in self.comparison.learners if (scenario, name, self.measure) in self.estimates]
        return sorted(present, key=standing)

    def sentences(self) -> list[str]:
        return [sentence for scenario in self.main_scenarios for sentence in self._sentences(scenario)]

    def tables(self, html: bool) -> list[tuple[str, str]]:
        """Each table with its heading."""
        comparison = self.comparison
        headings = {OVERALL: f"Mean over {len(comparison.scenarios)} scenarios", "default": "Ranking"}
        found = [(headings.get(name, name), self._ranked_table(name, html)) for name in self.main_scenarios]
        if len(comparison.scenarios) > 1:
            times = [name for name in comparison.headline if comparison.meaning(name).is_time]
            for measure in dict.fromkeys([self.measure, *times[:1]]):
                heading = f"{comparison.meaning(measure).label.capitalize()} by scenario (* beaten by none)"
                found.append((heading, self._scenario_table(measure, html)))
        if rows := self._group_rows():
            found.append(("Groups", table(rows, ["scenario", "society", "by group", "value"], html)))
        return found

    def _sentences(self, scenario: str) -> list[str]:
        best, *others = self.ranking(scenario)
        where = {OVERALL: " overall", "default": ""}.get(scenario, f" in {scenario}")
        value = self._cell(scenario, best, self.measure)
        if not others:
            return [f"{best}: {self.meaning.label}{where} {value}."]
        pairs = [self.pairs[scenario, self.measure, best, other] for other in others]
        if math.isinf(self.estimates[scenario, best, self.measure].value):
            return [f"No learner has a median of {self.meaning.label}{where}: most runs never got there."]
        if all(pair.verdict in ("better", "higher") for pair in pairs):
            lead = (
                f"{best} has the {'best' if self.meaning.better else 'highest'} {self.meaning.label}{where}: {value}."
            )
        else:
            lead = f"No clear winner in {self.meaning.label}{where}. {best} is ahead, with {value}."
        return [lead, *map(self._against, pairs)]

    def _against(self, pair: Any) -> str:
        evidence = f"probability of improvement {pair.probability_of_improvement:.0%}"
        if not self.meaning.is_time:
            gap = " ".join(in_words(Estimate(pair.difference, pair.low, pair.high))).strip()
            evidence = f"difference {gap}, {evidence}"
        if pair.verdict == "not separated":
            runs = counted(self.comparison.manifest["runs"], "run")
            advice = " Too few runs differ to rule out chance: ask for more." if math.isnan(pair.low) else ""
            return f"{runs} cannot separate it from {pair.other}: {evidence}.{advice}"
        return f"It is {pair.verdict} than {pair.other}: {evidence}."

    def _ranked_table(self, scenario: str, html: bool) -> str:
        learners = self.ranking(scenario)
        measures = [m for m in self.comparison.headline if any((scenario, n, m) in self.estimates for n in learners)]
        rows = []
        for name in learners:
            cells = [self._cell(scenario, name, measure, html or measure == self.measure) for measure in measures]
            rows.append([self._rank(scenario, name, self.measure), name, *cells])
        labels = [self.comparison.meaning(measure).label for measure in measures]
        if not html:
            labels = [label.replace(" ", "\n", 1) for label in labels]
        return table(rows, ["rank", "learner", *labels], html)

    def _scenario_table(self, measure: str, html: bool) -> str:
        learners = self.ranking(OVERALL) if self.main_scenarios == [OVERALL] else self.comparison.learners
        scenarios = self.comparison.scenarios

        def cell(scenario: str, name: str) -> str:
            text = self._cell(scenario, name, measure, html)
            return f"{text} *" if text and self._rank(scenario, name, measure) == 1 else text

        if len(scenarios) > MOST_SCENARIO_COLUMNS or max(map(len, scenarios)) > 15:
            return table([[s, *(cell(s, name) for name in learners)] for s in scenarios], ["scenario", *learners], html)
        return table([[name, *(cell(s, name) for s in scenarios)] for name in learners], ["learner", *scenarios], html)

    def _group_rows(self) -> list[list[str]]:
        """The measures that mixed societies keep for each of their groups."""
        rows = [
            [scenario, learner, self.comparison.meaning(measure).label, self._cell(scenario, learner, measure)]
            for scenario, learner, measure in self.estimates
            if " of " in measure and scenario in self.main_scenarios
        ]
        return sorted(rows, key=lambda row: row[:2])

    def _rank(self, scenario: str, name: str, measure: str) -> int:
        pairs = (self.pairs.get((scenario, measure, name, other)) for other in self.comparison.learners)
        return 1 + sum(pair is not None and pair.verdict in ("worse", "lower") for pair in pairs)

    def _cell(self, scenario: str, learner: str, measure: str, with_interval: bool = True) -> str:
        row = self.estimates.get((scenario, learner, measure))
        if row is None:
            return ""
        if self.comparison.meaning(measure).is_time:
            return f"{number(row.value, is_time=True)} ({row.reached:.0%})"
        value, interval = in_words(Estimate(row.value, row.low, row.high))
        return f"{value} {interval}".strip() if with_interval else value


def describe(comparison: StudyResults, html: bool = False) -> str:
    verdicts = Verdicts(comparison)
    sentences = verdicts.sentences() if html else ["\n".join(verdicts.sentences())]
    tables = [part for headed in verdicts.tables(html) for part in headed]
    method = f"{counted(comparison.manifest['runs'], 'run')} each. {METHOD}"
    return sections([*sentences, *tables, method, *comparison.notes(), *replay_sections(comparison, html)], html)
