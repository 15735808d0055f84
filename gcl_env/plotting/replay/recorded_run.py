"""One learner's run as a replay has it."""

from collections.abc import Sequence
from typing import NamedTuple

from gcl_env.agents.loading import LearnerSource
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.result import Result
from gcl_env.core.world import Frame, FrameRecorder, PageRenderer, World


class RecordedRun(NamedTuple):
    frame_recorder: FrameRecorder
    result: Result

    @property
    def renderer(self) -> PageRenderer | None:
        return getattr(self.frame_recorder, "renderer", None)

    def frames(self) -> dict[int, Frame]:
        """By tick."""
        frames = enumerate(self.frame_recorder.frames())
        return {index if frame.tick is None else frame.tick: frame for index, frame in frames}

    def curve(self, name: str) -> Floats:
        return self.result.curves()[name][0]


def leading_curve(runs: Sequence[RecordedRun]) -> str:
    """The first that all have. One about a group belongs only to the societies that have that group."""
    first, *others = (run.result.curves() for run in runs)
    return next(name for name in first if all(name in curves for curves in others))


def command_of(world: World, sources: Sequence[LearnerSource], seed: int) -> str:
    """What replays these learners' runs."""
    first, *others = (world.recipe(world.describe(), world.origin(each.label, each.expression)) for each in sources)
    return first.replay(seed, others)
