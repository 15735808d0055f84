"""What `run`, `compare`, `study` and `watch` need from a world, and the table of worlds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from gcl_env.core.engine import Engine
from gcl_env.core.errors import IdleOption, InputError, unknown
from gcl_env.core.expressions import option_expression
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Catalog, Configured, Option, option
from gcl_env.core.own_measures import FORMS, OwnMeasure, checked_measures
from gcl_env.core.paths import user_path
from gcl_env.core.recipes import Origin, Recipe, names_files
from gcl_env.core.records import MAX_RESULT_BYTES, Records
from gcl_env.core.result import Result
from gcl_env.core.stats.measures import Measure

if TYPE_CHECKING:
    from PIL.Image import Image

WORLDS = {
    "coordination": "gcl_env.worlds.coordination.world:Coordination",
    "minefield": "gcl_env.worlds.minefield.world:Minefield",
    "shooter": "gcl_env.worlds.shooter.world:Shooter",
}
DEFAULT_WORLD = "coordination"
MAX_FRAMES = 250
MAX_SCENES, MAX_THINGS_IN_SCENES = 5_000, 3_000_000
"""With a `PageRenderer`: the frames, and the agents and other things that they hold, summed over the frames."""
MOST_LEARNERS_WATCHED = 4
PICTURE_SIDE = 420


class Recorder(Protocol):
    """An observer that keeps what results are made from."""

    progress: float
    """How far the runs have come, from 0 to 1."""

    def __call__(self, engine: Any) -> None: ...

    def records(self) -> Records:
        """Arrays with one row for each run. The first has a column for each step of time."""


class Frame(NamedTuple):
    time: float
    """Where the frame lies on the time axis of the result's curves."""
    caption: str
    draw: Callable[[], "Image"]
    """Makes a square picture, PICTURE_SIDE wide."""
    scene: dict[str, Any] | None = None
    """What the script of the recorder's `PageRenderer` draws: plain data and arrays."""
    tick: int | None = None
    """Rises from frame to frame, from 0 up. Learners' frames of one tick are shown together. By default, its index."""
    lingers: bool = False
    """Whether a viewer needs a moment for it, as for the end of a trial."""


class PageRenderer(NamedTuple):
    """How a page draws scenes. A `FrameRecorder` that has one as its `renderer` can also be watched live."""

    script: Path
    """JavaScript that defines `painter(facts)`, as plotting/templates/pictures.js explains."""
    facts: dict[str, Any]
    explanation: str


class FrameRecorder(Protocol):
    """An observer that keeps what `watch` needs of one run. A world's `frame_recorder` makes it.

    A caption and a picture for each frame are enough for GIFs and the player. For pointing at things and the live view,
    give each frame a `scene` and a `tick`, and the recorder a `PageRenderer` as its `renderer`, as the minefield does.
    """

    def __call__(self, engine: Any) -> None: ...

    def frames(self) -> list[Frame]:
        """Those so far: about MAX_FRAMES at most, or MAX_SCENES if it has a `renderer`."""


class World(Configured, ABC):
    """A world's options, and how to play it."""

    result_class: ClassVar[type[Result]]
    default_learner: ClassVar[str]
    baseline: ClassVar[str]
    """The learner that every comparison includes."""
    small: ClassVar[dict[str, Any]] = {}
    """Options for the quick runs of `check_learner`."""
    run_options: ClassVar[tuple[str, ...]] = ("measures",)
    """The options that concern only results, and which envs therefore refuse."""
    measuring_options: ClassVar[tuple[str, ...]] = ("measures",)
    """Those of them that change nothing in a run, and which replays therefore leave out."""
    suites: ClassVar[dict[str, dict[str, dict[str, Any]]]] = {}
    """Named sets of scenarios, each scenario a set of options."""
    fair_notes: ClassVar[dict[str, str]] = {}
    """For each of the `fair_options`, what a verdict says of it."""
    shocks: ClassVar[dict[str, Option | dict[str, Option]]] = {}
    """What its option `events`, a dict by time, can change in the middle of a run."""

    measures: dict[str, OwnMeasure] | None = option(
        None, "your own measures, each a function from the result of one run to a number", read=checked_measures,
        accepts=FORMS,
    )  # fmt: skip

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.options = dict(sorted(cls.options.items(), key=lambda item: item[0] in cls.run_options))  # Listed last.

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        self.given = list(given)
        """The names of the options that were not left to their defaults."""
        self._folder = str(user_path(".").absolute())  # As text, which a worker on any system can unpickle.
        for name, reason in self.idle_options().items():
            if given.get(name) is not None and not self.switches_off(name, getattr(self, name)):
                raise IdleOption(name, reason)
        for name in self.measures or ():
            if name in (*self.result_class.meanings, *self.headline, "condition", "scenario", "learner", "run", "seed"):
                raise InputError(f"results already have a measure or a column {name!r}: rename yours")

    @classmethod
    def without_idle_options(cls, options: dict[str, Any]) -> tuple[Self, list[IdleOption]]:
        """The world for options that were meant for others too, and the refusals of those that it left out."""
        try:
            return cls(**options), []
        except IdleOption as idle:
            world, others = cls.without_idle_options({key: options[key] for key in options if key != idle.option})
            return world, [idle, *others]

    @classmethod
    def refuse_run_options(cls, options: dict[str, Any]) -> None:
        for key in options.keys() & cls.run_options:
            raise InputError(f"{key} is an option of run, compare and study, which an env has no use for")

    @abstractmethod
    def start(self, seeds: Sequence[int]) -> Engine:
        """An engine that has begun one run for each seed."""

    @abstractmethod
    def recorder(self, engine: Any) -> Recorder: ...

    @abstractmethod
    def frame_recorder(self, engine: Any) -> FrameRecorder: ...

    @property
    def stops_runs_early(self) -> bool:
        """Whether a run may end before the others of its batch, and take its agents out of the view."""
        return False

    def check_result_size(self, runs: int) -> None:
        if (size := runs * self.bytes_per_run) > MAX_RESULT_BYTES:
            raise InputError(
                f"the results of {runs:,} such runs would take {size / 1e9:,.0f} GB, and the limit is "
                f"{MAX_RESULT_BYTES // 10**9} GB: ask for fewer or shorter runs, or a study, which keeps them on disk"
            )

    def check_fits(self, learner: object) -> None:
        """Refuse a `LearnerSource` whose results these options would falsify."""

    def check_learner_copes(self, probe: object) -> None:
        """For `check_learner`: try the learner of a `Probe` in situations that only this world has."""

    def check_learner_is_fair(self, probe: object) -> None:
        """The same for what it may know, once its runs have proved to repeat."""

    @property
    @abstractmethod
    def headline(self) -> list[str]:
        """The measures that summaries show, the most telling first."""

    @property
    @abstractmethod
    def batch_size(self) -> int:
        """How many runs are best stepped together."""

    @property
    @abstractmethod
    def bytes_per_run(self) -> int:
        """The size of one run's records."""

    def fair_options(self, learners: Sequence[object], measure: str | None) -> dict[str, Any]:
        """The options that a comparison of these `LearnerSource`s by this measure sets, unless the user does."""
        return {}

    def with_options(self, **more: object) -> Self:
        """The same world with further options. No file is read again."""
        return type(self)(**{key: getattr(self, key) for key in self.given} | more) if more else self

    @property
    def labels(self) -> Records:
        """The `labels` of its results."""
        return {}

    @property
    def further_columns(self) -> dict[str, str]:
        """By recorded table, a description of the columns that only some options give it."""
        return {}

    @property
    def remarks(self) -> list[str]:
        """The `remarks` of its results."""
        return []

    @property
    def full_headline(self) -> list[str]:
        """The user's own measures, and then the world's headline."""
        return [*(self.measures or ()), *self.headline]

    @property
    def own_meanings(self) -> dict[str, Measure]:
        return {name: measure.meaning for name, measure in (self.measures or {}).items()}

    def meaning_of(self, measure: str) -> Measure:
        return self.own_meanings.get(measure) or self.result_class.meaning(measure)

    def result(
        self, learner: str, seeds: Sequence[int], records: Records, of_learner: dict[str, Measure] | None = None
    ) -> Result:
        """`of_learner` has the meanings of the learner's own records."""
        meanings = (of_learner or {}) | self.own_meanings
        return self.result_class(
            learner, self.describe(), self.full_headline, list(seeds), records, self.labels, meanings
        )

    def origin(self, label: str, expression: str) -> Origin:
        """For runs of the learner with this label and Python expression."""
        played = {key: value for key, value in self.settings().items() if key not in self.measuring_options}
        own = {key: option_expression(key, value, self.options) for key, value in played.items()}
        parts = [repr(played[key]) for key in played if not own[key] and isinstance(self.options[key].read, Catalog)]
        texts = [*(parse_value(text) for text in (expression, *own.values()) if text), *parts]
        return Origin(
            learner=expression or f"<{label}>",
            parts={key: text for key, text in own.items() if text},
            folder=self._folder if names_files(texts, self._folder) else "",
        )

    @classmethod
    def recipe(cls, described: dict[str, Any], origin: Origin) -> Recipe:
        env = cls.result_class.env
        return Recipe("" if env == DEFAULT_WORLD else env, cls, described.copy(), origin, cls.measuring_options)


def world_class(name: str) -> type[World]:
    if name not in WORLDS:
        raise unknown("env", name, WORLDS)
    return resolve_name(WORLDS[name])
