"""A comparison in words and ranked tables."""

from typing import TYPE_CHECKING, Any

from gcl_env.intervals import Estimate
from gcl_env.studies.plan import OVERALL
from gcl_env.summaries import counted, in_words, number, sections, table

if TYPE_CHECKING:
    from gcl_env.studies.comparison import Comparison

METHOD = (
    "Brackets are 95% intervals. Times are medians, with the share of runs that got there. A learner's rank is 1 "
    "plus the number of learners that beat it in paired runs, at the 5% level after Bonferroni's correction."
)


class Verdicts:
    """What a comparison shows about its leading measure."""

    def __init__(self, comparison: "Comparison") -> None:
        self.comparison, self.measure = comparison, comparison.headline[0]
        self.meaning = comparison.meaning(self.measure)
        self.estimates = {(row.scenario, row.learner, row.measure): row for row in comparison.summary.itertuples()}
        leading = comparison.differences.query("measure == @self.measure")
        self.pairs = {(row.scenario, row.learner, row.other): row for row in leading.itertuples()}
        overall = len(self.ranking(OVERALL)) == len(comparison.learners)
        self.main_scenarios = [OVERALL] if overall else comparison.scenarios
        """Those that get a verdict and a ranked table of their own."""

    def ranking(self, scenario: str) -> list[str]:
        present = [name for name in self.comparison.learners if (scenario, name, self.measure) in self.estimates]

        def standing(name: str) -> tuple[float, float]:
            row = self.estimates[scenario, name, self.measure]
            return -(self.meaning.better or 1) * row.value, -row.reached if self.meaning.is_time else 0

        return sorted(present, key=standing)

    def sentences(self) -> list[str]:
        return [sentence for scenario in self.main_scenarios for sentence in self._sentences(scenario)]

    def ranked_table(self, scenario: str, html: bool) -> str:
        learners = self.ranking(scenario)
        measures = [
            m for m in self.comparison.headline if any((scenario, name, m) in self.estimates for name in learners)
        ]
        rows = [
            [
                self._rank(scenario, name, learners),
                name,
                *(self._cell(scenario, name, m, html or m == self.measure) for m in measures),
            ]
            for name in learners
        ]
        labels = [self.comparison.meaning(name).label for name in measures]
        return table(
            rows,
            ["rank", "learner", *(label if html else label.replace(" ", "\n", 1) for label in labels)],
            html,
        )

    def scenario_table(self, html: bool) -> str:
        learners = self.ranking(OVERALL) if self.main_scenarios == [OVERALL] else self.comparison.learners
        scenarios = self.comparison.scenarios

        def cell(scenario: str, name: str) -> str:
            present = self.ranking(scenario)
            leads = name in present and len(present) > 1 and self._rank(scenario, name, present) == 1
            return self._cell(scenario, name, self.measure, html) + (" *" if leads else "")

        if len(scenarios) > max(len(learners), 7):
            return table([[s, *(cell(s, name) for name in learners)] for s in scenarios], ["scenario", *learners], html)
        return table([[name, *(cell(s, name) for s in scenarios)] for name in learners], ["learner", *scenarios], html)

    def group_table(self, html: bool) -> str | None:
        """The measures that mixed societies keep for each of their groups."""
        rows = [
            [
                scenario,
                learner,
                self.comparison.meaning(measure).label,
                self._cell(scenario, learner, measure, True),
            ]
            for scenario, learner, measure in self.estimates
            if " of " in measure and scenario in self.main_scenarios
        ]
        return (
            table(sorted(rows, key=lambda row: row[:2]), ["scenario", "society", "by group", "value"], html)
            if rows
            else None
        )

    def tables(self, html: bool) -> list[tuple[str, str]]:
        """Each table with its heading."""
        headings = {OVERALL: f"Mean over {len(self.comparison.scenarios)} scenarios"}
        single = len(self.comparison.scenarios) == 1
        found = [
            ("Ranking" if single else headings.get(scenario, scenario), self.ranked_table(scenario, html))
            for scenario in self.main_scenarios
        ]
        if not single:
            heading = f"{self.meaning.label.capitalize()} by scenario (* beaten by none)"
            found.append((heading, self.scenario_table(html)))
        return found + ([("Groups", groups)] if (groups := self.group_table(html)) else [])

    def _sentences(self, scenario: str) -> list[str]:
        best, *others = self.ranking(scenario)
        where = "" if len(self.comparison.scenarios) == 1 else " overall" if scenario == OVERALL else f" in {scenario}"
        value = self._cell(scenario, best, self.measure, True)
        if not others:
            return [f"{best}: {self.meaning.label}{where} {value}."]
        superlative = "best" if self.meaning.better else "highest"
        sentences = [f"{best} has the {superlative} {self.meaning.label}{where}: {value}."]
        return sentences + [self._against(self.pairs[scenario, best, other]) for other in others]

    def _against(self, pair: Any) -> str:
        odds = f"probability of improvement {pair.probability_of_improvement:.0%}"
        gap = (
            ""
            if self.meaning.is_time
            else "difference {} {}, ".format(*in_words(Estimate(pair.difference, pair.low, pair.high)))
        )
        if pair.verdict == "not separated":
            runs = counted(self.comparison.manifest["runs"], "run")
            return f"{runs} cannot separate it from {pair.other}: {gap}{odds}."
        return f"It is {pair.verdict} than {pair.other}: {gap}{odds}."

    def _rank(self, scenario: str, name: str, learners: list[str]) -> int:
        beaten = ("worse", "lower")
        return 1 + sum(self.pairs[scenario, name, other].verdict in beaten for other in learners if other != name)

    def _cell(self, scenario: str, learner: str, measure: str, with_interval: bool) -> str:
        row = self.estimates.get((scenario, learner, measure))
        if row is None:
            return ""
        if self.comparison.meaning(measure).is_time:
            return f"{number(row.value, True)} ({row.reached:.0%})"
        value, interval = in_words(Estimate(row.value, row.low, row.high))
        return f"{value} {interval}".strip() if with_interval else value


def describe(comparison: "Comparison", html: bool = False) -> str:
    verdicts = Verdicts(comparison)
    sentences = verdicts.sentences() if html else ["\n".join(verdicts.sentences())]
    tables = [part for headed in verdicts.tables(html) for part in headed]
    runs = f"{counted(comparison.manifest['runs'], 'run')} each. "
    return sections([*sentences, *tables, runs + METHOD, *comparison.notes()], html)
