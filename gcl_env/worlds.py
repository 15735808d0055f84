"""What `run`, `compare`, `study` and `watch` need from a world, and the table of worlds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from gcl_env.errors import unknown
from gcl_env.options import Configured

if TYPE_CHECKING:
    from PIL.Image import Image

    from gcl_env.results import Records, Result

WORLDS = {"coordination": "gcl_env.coordination.world:Coordination", "minefield": "gcl_env.minefield.world:Minefield"}
DEFAULT_WORLD = "coordination"
MAX_FRAMES = 250
PICTURE_SIDE = 420


class Batch(Protocol):
    """Independent runs that are stepped together, keeping records of what happens."""

    @property
    def done(self) -> bool: ...
    @property
    def view(self) -> Any:
        """What learners see. It has `spec` and, for those that play one agent, `run`, `number` and `for_agents()`."""

    @property
    def progress(self) -> float:
        """How far the runs have come, from 0 to 1."""

    def step(self, actions: Any) -> Any:
        """Play one action for each agent of the view, and return the next view."""

    def records(self) -> "Records":
        """What was recorded, as arrays with one row for each run. The first has a column for each step of time."""


class Frame(NamedTuple):
    time: float
    """Where the frame lies on the time axis of the result's curves."""
    caption: str
    draw: Callable[[], "Image"]
    """Makes a square picture, PICTURE_SIDE wide."""


class Film(Protocol):
    """Keeps what `watch` needs of a batch that holds one run."""

    def shoot(self) -> None:
        """Called after each step."""

    def frames(self) -> list[Frame]:
        """About MAX_FRAMES at most."""


class World(Configured, ABC):
    """A world's options, and how to play it."""

    result_class: ClassVar[type["Result"]]
    default_learner: ClassVar[str]
    baseline: ClassVar[str]
    """The learner that every comparison includes."""
    small: ClassVar[dict[str, Any]] = {}
    """Options for the quick runs of `check_learner`."""
    suites: ClassVar[dict[str, dict[str, dict[str, Any]]]] = {}
    """Named sets of scenarios, each scenario a set of options."""

    @abstractmethod
    def start(self, seeds: Sequence[int]) -> Batch: ...

    @abstractmethod
    def film(self, batch: Any) -> Film: ...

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

    def fair_options(self) -> dict[str, Any]:
        """The options that a comparison sets unless the user does."""
        return {}

    def result(self, learner: str, seeds: Sequence[int], records: "Records") -> "Result":
        return self.result_class(learner, self.describe(), self.headline, list(seeds), records)


def world_class(name: str) -> type[World]:
    if name not in WORLDS:
        raise unknown("env", name, WORLDS)
    return resolve_name(WORLDS[name])
