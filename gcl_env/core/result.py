"""What every world's results have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gcl_env.config.errors import counted
from gcl_env.config.recipes import Recipe
from gcl_env.config.seeds import SEED_LIMIT
from gcl_env.stats.measures import Measure

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Records = dict[str, NDArray[Any]]
"""Named arrays with one row for each run. A second axis, if there is one, is time, except in FINAL_ACTIONS."""

FINAL_ACTIONS = "final_actions"
"""The record with a column for each node of a network."""
NODE_LABELS = "node_labels"
"""The entry that names those columns. It comes with the records, and a Result keeps it apart as `nodes`."""
LEARNERS = "kept learners"
"""Likewise for `learners`, which `run(keep_learners=True)` fills."""


@dataclass(eq=False, repr=False)
class Result(ABC):
    """The runs of one learner in one world. `seeds[r]`, as the seed of env and learner, replays run r."""

    learner: str
    options: dict[str, Any]
    headline: list[str]
    seeds: list[int]
    records: Records
    nodes: NDArray[np.object_] | None = field(init=False)
    learners: list[Any] = field(init=False)
    recipe: Recipe = field(init=False)
    """Set by whoever hands the result to a user."""

    env: ClassVar[str]
    time_unit: ClassVar[str]
    meanings: ClassVar[dict[str, Measure]]
    curve_meanings: ClassVar[dict[str, Measure]] = {}
    """For curves that are not named after a measure."""

    def __post_init__(self) -> None:
        self.records = dict(self.records)
        self.nodes = self.records.pop(NODE_LABELS, None)
        self.learners = list(self.records.pop(LEARNERS, ()))

    @classmethod
    def meaning(cls, measure: str) -> Measure:
        return cls.meanings[measure]

    @classmethod
    def meaning_under(cls, options: dict[str, Any], name: str) -> Measure:
        """The meaning of a measure or a curve, with any limits that the world's options set."""
        try:
            return cls.meaning(name)
        except KeyError:
            return cls.curve_meanings.get(name, Measure())

    @abstractmethod
    def measures(self) -> Records:
        """One number for each run, by the name of the measure."""

    @abstractmethod
    def curves(self) -> Records:
        """Arrays of shape (runs, time) by name, the most telling first."""

    @property
    def times(self) -> NDArray[Any]:
        """The time of each column of the curves."""
        return np.arange(1, next(iter(self.curves().values())).shape[1] + 1)

    def headline_measures(self) -> Records:
        measures = self.measures()
        return {name: measures[name] for name in self.headline if name in measures}

    @classmethod
    def notes_on(cls, measures: Any) -> list[str]:
        """What a reader should know about runs with these measures, given as a dict or a data frame."""
        return []

    @property
    def changed_options(self) -> dict[str, Any]:
        """The world's options that differ from its defaults."""
        return self.recipe.options

    def replay(self, run: int = 0) -> str:
        """The command that plays this run again, or the Python call where a learner or an option has no text."""
        return self.recipe.replay(self.seeds[run])

    def table(self) -> "pd.DataFrame":
        """One row for each run: its seed and its measures."""
        import pandas as pd

        return pd.DataFrame({"seed": pd.Series(self.seeds, dtype=seed_type(max(self.seeds))), **self.measures()})

    def estimates(self) -> dict[str, dict[str, float]]:
        """Each headline measure's estimate and interval, and for a time the share of runs that got there."""
        from gcl_env.stats.intervals import estimate

        found = {}
        for name, values in self.headline_measures().items():
            meaning = self.meaning_under(self.options, name)
            found[name] = {key: float(value) for key, value in estimate(values, meaning)._asdict().items()}
            if meaning.is_time:
                found[name]["reached"] = float(np.isfinite(values).mean())
        return found

    @classmethod
    def curve_label(cls, name: str) -> str:
        return name.replace("_", " ")

    def panels(self) -> dict[str, list[str]]:
        """The names of the curves that are drawn together, by the label of their axis."""
        return {self.curve_label(name): [name] for name in self.curves()}

    def plot(self) -> "Figure":
        """The mean curves with their 95% confidence bands."""
        from gcl_env.plotting.curves import plot_panels
        from gcl_env.stats.intervals import mean_interval

        curves, panels = self.curves(), {}
        for label, names in self.panels().items():
            panels[label] = {
                self.curve_label(name): mean_interval(curves[name], self.meaning_under(self.options, name))
                for name in names
            }
        return plot_panels(self.learner, self.time_unit, self.times, panels)

    def __repr__(self) -> str:
        return self._summary(html=False)

    def _repr_html_(self) -> str:
        return self._summary(html=True)

    def _summary(self, html: bool) -> str:
        from gcl_env.stats.intervals import Estimate
        from gcl_env.stats.text import as_command, in_words, options_sentence, sections, table

        rows = []
        for name, facts in self.estimates().items():
            meaning = self.meaning(name)
            value, interval = in_words(Estimate(facts["value"], facts["low"], facts["high"]), meaning.is_time)
            remark = f"median; reached in {facts['reached']:.0%} of runs" if meaning.is_time else ""
            rows.append([meaning.label, value, interval, remark])
        title = f"{self.learner} in {self.env}: {counted(len(self.seeds), 'run')}"
        measures = table(rows, ["", "value", "95% interval", ""], html)
        replay = [options_sentence(self.changed_options), as_command("To replay the first run", self.replay(), html)]
        return sections([title, measures, *self.notes_on(self.measures()), *replay], html)


def seed_type(largest: int) -> Any:
    """For a column of seeds. A row of numbers turns them into floats, which cannot hold long ones."""
    return np.int64 if largest < SEED_LIMIT else object


def joined(parts: list[Records]) -> Records:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
