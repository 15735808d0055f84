"""What every world's results have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from gcl_env.core.errors import counted
from gcl_env.core.recipes import Recipe
from gcl_env.core.records import Records as Records
from gcl_env.core.records import is_ragged, long_columns
from gcl_env.core.seeds import SEED_LIMIT
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.trainings import training_of

if TYPE_CHECKING:
    import pandas as pd

    from gcl_env.core.stats.intervals import Estimate


@dataclass(eq=False, repr=False)
class Result(ABC):
    """The runs of one learner in one world. `seeds[r]`, as the seed of env and learner, replays run r."""

    learner: str
    options: dict[str, Any]
    headline: list[str]
    seeds: list[int]
    records: Records
    labels: Records = field(default_factory=dict)
    """Names that hold for all runs and to which tables refer by place, such as those of a network's nodes."""
    own_meanings: dict[str, Measure] = field(default_factory=dict)
    """The records that are measures of the user or of the learner."""
    trainings: int = 1
    """How many trained models of one method took turns at the runs."""
    shared: tuple[str, ...] = field(default=(), init=False)
    """The names of what the agents of a run shared through `per_society`."""
    remarks: Sequence[str] = field(default=(), init=False)
    """What the world says of its input, such as that a network's weights were dropped."""
    learners: list[Any] = field(default_factory=list, init=False)
    """Each run's learner as it ended, after `run(keep_learners=True)`."""
    recipe: Recipe = field(init=False)
    """Set by whoever hands the result to a user."""

    env: ClassVar[str]
    time_unit: ClassVar[str]
    meanings: ClassVar[dict[str, Measure]]
    curve_meanings: ClassVar[dict[str, Measure]] = {}
    """For curves that are not named after a measure."""
    tables: ClassVar[tuple[str, ...]] = ()
    """The records that hold a table for each run. In any other record, a second axis is time."""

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

    def meaning_of(self, name: str) -> Measure:
        """The same for these runs, which may have measures of their own."""
        return self.own_meanings.get(name) or self.meaning_under(self.options, name)

    def measures(self) -> Records:
        """One number for each run, by the name of the measure."""
        return self.world_measures() | {name: self.records[name] for name in self.own_meanings if name in self.records}

    @abstractmethod
    def world_measures(self) -> Records:
        """Those that the world defines."""

    @abstractmethod
    def curves(self) -> Records:
        """Arrays of shape (runs, time) by name, the most telling first."""

    @property
    def times(self) -> np.ndarray:
        """The time of each column of the curves."""
        return np.arange(1, next(iter(self.curves().values())).shape[1] + 1)

    def headline_measures(self) -> Records:
        measures = self.measures()
        return {name: measures[name] for name in self.headline if name in measures}

    def only(self, run: int) -> Self:
        """One run as a result of its own, whose arrays keep a first axis of length 1 and cannot be changed."""
        part, kept = copy(self), {each.name for each in fields(self)}
        part.__dict__ = {key: value for key, value in vars(self).items() if key in kept}
        part.seeds, part.trainings = [self.seeds[run]], 1
        part.records = {name: _read_only(values[run, None]) for name, values in self.records.items()}
        if self.trainings > 1:
            part.recipe = self.recipe.of_training(training_of(run, len(self.seeds), self.trainings))
        return part

    def long_table(self, name: str) -> "pd.DataFrame":
        """A ragged table as one data frame, with a column for the run."""
        import pandas as pd

        return pd.DataFrame(long_columns(self.records[name], range(len(self.seeds))), copy=False)

    def notes(self) -> list[str]:
        undefined = {name: np.isnan(self.records[name]).sum() for name in self.own_meanings if name in self.records}
        measures = self.measures()
        notes = [*self.remarks, *self.cautions_on({self.learner: measures}), *self.notes_on(measures)]
        return [*notes, *notes_on_undefined(undefined), *notes_on_shared({self.learner: self.shared})]

    @classmethod
    def notes_on(cls, measures: object) -> list[str]:
        """What a reader should know about runs with these measures, given as a dict or a data frame."""
        return []

    @classmethod
    def cautions_on(cls, measures_by_name: dict[str, Any]) -> list[str]:
        """The same for what bears on a verdict between these sets of runs."""
        return []

    @classmethod
    def most_telling(cls, highest: dict[str, float], most: int = 10) -> list[str]:
        """Those of some measures or curves that a summary has room for, given the highest value of each."""
        return list(highest)

    @property
    def changed_options(self) -> dict[str, Any]:
        """The world's options that differ from its defaults."""
        return self.recipe.options

    def replay(self, run: int = 0) -> str:
        """The command that plays this run again, or the Python call where a learner or an option has no text.

        The command is quoted for a POSIX shell. Its `--paths-from` lets it work from any folder, except that a file
        which a learner opens by itself is looked for in the working directory. In a Python call, put your own object
        in place of each `<...>`.
        """
        return self.only(run).recipe.replay(self.seeds[run])

    def table(self) -> "pd.DataFrame":
        """One row for each run: its seed and its measures."""
        import pandas as pd

        return pd.DataFrame({"seed": pd.Series(self.seeds, dtype=seed_type(max(self.seeds))), **self.measures()})

    def estimates(self) -> dict[str, dict[str, float]]:
        """Each headline measure's estimate and interval, and for a time the share of runs that got there."""
        found = {}
        for name, values in self.headline_measures().items():
            meaning = self.meaning_of(name)
            found[name] = {key: float(end) for key, end in self._estimate(values, name)._asdict().items()}
            if meaning.is_time:
                found[name]["reached"] = float(np.isfinite(values).mean())
        return found

    @classmethod
    def curve_label(cls, name: str) -> str:
        return name.replace("_", " ")

    def panels(self) -> dict[str, list[str]]:
        """The names of the curves that are drawn together, by the label of their axis."""
        return {self.curve_label(name): [name] for name in self.curves()}

    def __repr__(self) -> str:
        return self._summary(html=False)

    def _repr_html_(self) -> str:
        return self._summary(html=True)

    def _estimate(self, values: np.ndarray, name: str) -> "Estimate":
        from gcl_env.core.stats.intervals import estimate

        return estimate(values, self.meaning_of(name), self.trainings if self.trainings > 1 else None)

    def _summary(self, html: bool) -> str:
        from gcl_env.core.stats.intervals import Estimate
        from gcl_env.core.stats.text import as_command, in_words, options_sentence, sections, table

        rows, estimates = [], self.estimates()
        shown = self.most_telling({name: facts["value"] for name, facts in estimates.items()})
        for name in shown:
            meaning, facts = self.meaning_of(name), estimates[name]
            value, interval = in_words(Estimate(facts["value"], facts["low"], facts["high"]), meaning.is_time)
            remark = f"median; reached in {facts['reached']:.0%} of runs" if meaning.is_time else ""
            rows.append([meaning.label, value, interval, remark])
        title = f"{self.learner} in {self.env}: {counted(len(self.seeds), 'run')}"
        title += f", shared by {self.trainings} trainings" * (self.trainings > 1)
        measures = table(rows, ["", "value", "95% interval", ""], html)
        replay = [options_sentence(self.changed_options), as_command("To replay the first run", self.replay(), html)]
        rest = [f"The {len(estimates) - len(shown):,} smaller shares are in table()."] * (len(shown) < len(estimates))
        return sections([title, measures, *rest, *self.notes(), *replay], html)


def seed_type(largest: int) -> Any:
    """For a column of seeds. A row of numbers turns them into floats, which cannot hold long ones."""
    return np.int64 if largest < SEED_LIMIT else object


def notes_on_undefined(runs_by_measure: dict[str, int]) -> list[str]:
    return [
        f"{name} is NaN in {counted(runs, 'run')}, which its estimates and tests leave out."
        for name, runs in runs_by_measure.items()
        if runs
    ]


def notes_on_shared(names_by_learner: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        f"The agents of {learner} share {' and '.join(names)} within each run, so they do not learn alone."
        for learner, names in names_by_learner.items()
        if names
    ]


def _read_only(view: np.ndarray) -> np.ndarray:
    view.flags.writeable = False
    if is_ragged(view):
        view[0].flags.writeable = False
    return view
