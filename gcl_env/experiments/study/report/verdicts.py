"""A comparison in words and ranked tables."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from gcl_env.core.errors import counted, some_of
from gcl_env.core.stats.intervals import Estimate
from gcl_env.core.stats.text import in_words, number, sections, table
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.report.contrasts import (
    MOST_SENTENCES,
    NOT_SEPARATED,
    Row,
    against,
    reference_sentences,
    reference_tables,
    too_few,
)
from gcl_env.experiments.study.report.replays import replay_sections
from gcl_env.experiments.study.results import StudyResults

METHOD = (
    "Brackets after a value are its 95% interval. Differences are judged by paired t-tests, with Bonferroni's "
    f"correction to keep the chance of any false difference at 5%. {NOT_SEPARATED} Times are medians, with the share "
    "of runs that got there. A rank is 1 plus the number of others that are surely better."
)
MOST_SCENARIO_COLUMNS = 7


class Verdicts:
    """What a comparison shows, ranked by its leading measure."""

    def __init__(self, comparison: StudyResults) -> None:
        self.comparison, self.measure = comparison, comparison.headline[0]
        self.meaning = comparison.meaning(self.measure)
        self.estimates = {(row.scenario, row.learner, row.measure): row for row in comparison.summary.itertuples()}
        self.pairs = {(r.scenario, r.measure, r.learner, r.other): r for r in comparison.differences.itertuples()}
        self.contrasts = {(r.learner, r.measure, r.scenario, r.other): r for r in comparison.contrasts.itertuples()}
        self.main_scenarios = comparison.main_scenarios

    def ranking(self, scenario: str) -> list[str]:
        present = [name for name in self.comparison.learners if (scenario, name, self.measure) in self.estimates]
        return sorted(present, key=lambda name: self._standing(scenario, name))

    def sentences(self) -> list[str]:
        comparison = self.comparison
        if comparison.ranks_scenarios:
            verdict = self._sentences_on_scenarios()
        else:
            ranked = [] if comparison.reference and len(comparison.learners) == 1 else self.main_scenarios
            verdict = [each for name in ranked for each in self._sentences(name)]
            if len(ranked) > 1 and len(verdict) > MOST_SENTENCES:
                verdict = [self._count_of_winners()]
            verdict = [*reference_sentences(comparison), *verdict]
        return [
            *too_few(comparison.manifest["runs"], comparison.differences, comparison.contrasts),
            *self._takeovers(),
            *verdict,
            *comparison.cautions(),
        ]

    def tables(self, html: bool) -> list[tuple[str, str]]:
        """Each table with its heading."""
        comparison = self.comparison
        found = reference_tables(comparison, html)
        if len(comparison.learners) == 1 and len(comparison.scenarios) > 1:
            found.append((f"Scenarios of {comparison.learners[0]}", self._table_of_scenarios(html)))
        else:
            headings = {OVERALL: f"Mean over {len(comparison.scenarios)} scenarios", "default": "Ranking"}
            ranked = self.main_scenarios if len(self.main_scenarios) <= MOST_SCENARIO_COLUMNS else []
            found += [(headings.get(name, name), self._ranked_table(name, html)) for name in ranked]
            times = [name for name in comparison.headline if comparison.meaning(name).is_time]
            for measure in dict.fromkeys([self.measure, *times[:1]]) if len(comparison.scenarios) > 1 else ():
                heading = f"{comparison.meaning(measure).label.capitalize()} by scenario (* beaten by none)"
                found.append((heading, self._scenario_table(measure, html)))
        if rows := self._group_rows():
            found.append(("Groups", table(rows, ["scenario", "society", "by group", "value"], html)))
        return found

    def _takeovers(self) -> list[str]:
        """In each society whose groups are passed on. Many societies are left to the table and the chart."""
        runs, counts = self.comparison.manifest["runs"], defaultdict[str, list[str]](list)
        for (scenario, learner, measure), row in self.estimates.items():
            if measure.startswith("takeover of ") and scenario != OVERALL:
                where = f"{learner}, in {scenario}".removesuffix(", in default")
                counts[where].append(f"{self.comparison.meaning(measure).group} in {round(row.value * runs):,}")
        sentences = [f"Takeovers in {counted(runs, 'run')} of {key}: {some_of(each)}." for key, each in counts.items()]
        return sentences if len(sentences) <= MOST_SENTENCES // 2 else []

    def _standing(self, scenario: str, learner: str) -> tuple[float, float]:
        row = self.estimates[scenario, learner, self.measure]
        return -(self.meaning.better or 1) * row.value, -row.reached if self.meaning.is_time else 0

    def _ranking_of_scenarios(self) -> list[str]:
        learner = self.comparison.learners[0]
        present = [name for name in self.comparison.scenarios if (name, learner, self.measure) in self.estimates]
        return sorted(present, key=lambda name: self._standing(name, learner))

    def _sentences(self, scenario: str) -> list[str]:
        best, *others = self.ranking(scenario)
        where = {OVERALL: " overall", "default": ""}.get(scenario, f" in {scenario}")
        pairs = [self.pairs[scenario, self.measure, best, other] for other in others]
        return self._on_the_best("learner", best, where, (scenario, best), pairs)

    def _sentences_on_scenarios(self) -> list[str]:
        learner, (best, *others) = self.comparison.learners[0], self._ranking_of_scenarios()
        pairs = [self.contrasts[learner, self.measure, best, other] for other in others]
        return self._on_the_best("scenario", best, f" for {learner}", (best, learner), pairs)

    def _on_the_best(self, kind: str, best: str, where: str, condition: tuple[str, str], pairs: list[Row]) -> list[str]:
        value, what = self._cell(*condition, self.measure), f"{self.meaning.label}{where}"
        if not pairs:
            return [f"{best}: {what} {value}."]
        if math.isinf(self.estimates[*condition, self.measure].value):
            return [f"No {kind} has a median of {what}: most runs never got there."]
        if all(pair.verdict in ("better", "higher") for pair in pairs):
            lead = f"{best} has the {'best' if self.meaning.better else 'highest'} {what}: {value}."
        else:
            lead = f"No clear winner in {what}. {best} is ahead, with {value}."
        if len(pairs) <= MOST_SENTENCES:
            return [lead, *(against(self.comparison, pair) for pair in pairs)]
        beaten = sum(pair.verdict in ("better", "higher") for pair in pairs)
        count = f"It is surely ahead of {beaten:,} of the {len(pairs):,} other {kind}s."
        return [lead, against(self.comparison, pairs[0]), count]

    def _count_of_winners(self) -> str:
        winners: Counter[str] = Counter()
        for scenario in self.main_scenarios:
            best, *others = self.ranking(scenario)
            verdicts = {self.pairs[scenario, self.measure, best, other].verdict for other in others}
            winners[best if verdicts in ({"better"}, {"higher"}) else "nobody"] += 1
        counts = some_of([f"{name} in {count:,}" for name, count in winners.most_common()])
        return f"Of {winners.total():,} scenarios, the clear winner in {self.meaning.label} is {counts}."

    def _ranked_table(self, scenario: str, html: bool) -> str:
        rows = {(scenario, name): [self._rank(scenario, name, self.measure), name] for name in self.ranking(scenario)}
        return self._with_measures(["rank", "learner"], rows, html)

    def _table_of_scenarios(self, html: bool) -> str:
        learner, scenarios = self.comparison.learners[0], self.comparison.scenarios
        if not self.comparison.ranks_scenarios:
            return self._with_measures(["scenario"], {(name, learner): [name] for name in scenarios}, html)
        rows = {
            (name, learner): [_rank(self.contrasts.get((learner, self.measure, name, s)) for s in scenarios), name]
            for name in self._ranking_of_scenarios()
        }
        return self._with_measures(["rank", "scenario"], rows, html)

    def _with_measures(self, headers: list[str], rows: dict[tuple[str, str], list[object]], html: bool) -> str:
        """The rows, which are by scenario and learner, each followed by its headline measures."""
        found = {m: [self.estimates.get((*key, m)) for key in rows] for m in self.comparison.headline}
        highest = {m: max(row.value for row in each if row) for m, each in found.items() if any(each)}
        measures = list(dict.fromkeys([*highest][:1] + self.comparison.result_class.most_telling(highest)))
        cells = [
            [*row, *(self._cell(*key, m, html or m == self.measure) for m in measures)] for key, row in rows.items()
        ]
        labels = [self.comparison.meaning(measure).label for measure in measures]
        return table(cells, [*headers, *(label if html else label.replace(" ", "\n", 1) for label in labels)], html)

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
        """The measures of parts of the population."""
        rows = [
            [scenario, learner, self.comparison.meaning(measure).label, self._cell(scenario, learner, measure)]
            for scenario, learner, measure in self.estimates
            if self.comparison.meaning(measure).group and scenario in self.main_scenarios
        ]
        return sorted(rows, key=lambda row: row[:2])

    def _rank(self, scenario: str, name: str, measure: str) -> int:
        return _rank(self.pairs.get((scenario, measure, name, other)) for other in self.comparison.learners)

    def _cell(self, scenario: str, learner: str, measure: str, with_interval: bool = True) -> str:
        row = self.estimates.get((scenario, learner, measure))
        if row is None:
            return ""
        if self.comparison.meaning(measure).is_time:
            return f"{number(row.value, is_time=True)} ({row.reached:.0%})"
        value, interval = in_words(Estimate(row.value, row.low, row.high))
        return f"{value} {interval}".strip() if with_interval else value


def _rank(pairs: Iterable[Row | None]) -> int:
    return 1 + sum(pair is not None and pair.verdict in ("worse", "lower") for pair in pairs)


def describe(comparison: StudyResults, html: bool = False) -> str:
    verdicts = Verdicts(comparison)
    sentences = verdicts.sentences() if html else ["\n".join(verdicts.sentences())]
    tables = [part for headed in verdicts.tables(html) for part in headed]
    method = f"{counted(comparison.manifest['runs'], 'run')} each. {METHOD}"
    return sections([*sentences, *tables, method, *comparison.notes(), *replay_sections(comparison, html)], html)
