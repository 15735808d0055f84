"""Refusing users' code that carries something from run to run, by playing the start of the first run again."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext

from gcl_env.agents.loading import LearnerSource, users_code, uses_live_client
from gcl_env.agents.loop import prepare, seeding
from gcl_env.agents.protocol import Learner
from gcl_env.agents.sharing import REMEDIES, SharingError, name_of, unchanged
from gcl_env.core.engine import Engine
from gcl_env.core.user_code.global_generators import USERS_CODE
from gcl_env.core.view import View
from gcl_env.core.world import Recorder, World

LEAST_SHARE, MOST_SHARE = 0.05, 0.25
"""Of all the play that is checked, how much is played again. It is at least two steps, and at most one run."""
ENOUGH_ACTIONS = 1000
"""What decides between those."""


class FirstSteps:
    """An observer that keeps a digest of each early step of an engine's first run."""

    def __init__(self, runs: int = 1) -> None:
        self.digests: list[int] = []
        self._runs = runs

    def follow(self, engine: Engine, recorder: Recorder | None = None) -> None:
        self.digests, self._recorder, self._actions = [], recorder, 0
        engine.observers.append(self)

    def __call__(self, engine: Engine) -> None:
        share = self._recorder.progress / self._runs if self._recorder else LEAST_SHARE
        if len(self.digests) >= 2 and share >= (LEAST_SHARE if self._actions >= ENOUGH_ACTIONS else MOST_SHARE):
            return
        # A run that ends early keeps its agents only if it is alone, so that step cannot be compared.
        if (count := (engine.view.run == 0).sum()) and not (engine.done and self.digests):
            self.digests.append(_digest(engine.view))
            self._actions += count

    def is_repeated_by(self, engine: Engine, learner: Learner, seed: int) -> bool:
        view = prepare(engine, learner, [seed])
        with closing(engine), seeding(learner):
            for digest in self.digests:
                view = engine.step(learner.act(view))
                if _digest(view) != digest:
                    return False
                if engine.done:
                    break
                learner.learn(view)
        return True


@contextmanager
def checked(world: World, source: LearnerSource, seeds: Sequence[int]) -> Iterator[FirstSteps | None]:
    """Around some runs. Let the `FirstSteps` follow the first of them. It is None if there is nothing to check."""
    code = code_to_check(source, world)
    # Another thread that unpickles the same class would replace its data.
    with USERS_CODE if source.code else nullcontext(), unchanged(code):
        yield (start := FirstSteps(len(seeds)) if code else None)
    if start and not start.is_repeated_by(world.start(seeds[:1]), source.build(), seeds[0]):
        raise came_out_differently(code, seeds[0])


def code_to_check(source: LearnerSource, *settings: object) -> list[object]:
    code = [*source.code, *(each for held in settings for each in users_code(held))]
    return [] if source.is_live or uses_live_client(code) else code


def came_out_differently(code: Sequence[object], seed: int) -> SharingError:
    return SharingError(
        f"the start of the run with seed {seed} came out differently when it was played again, so runs are not "
        f"independent. Either {' or '.join(dict.fromkeys(map(name_of, code)))} changes something that outlasts a "
        "run, such as a global variable, or it draws numbers that do not follow from the seed.\n"
        f"- Draw from the rng, seed or seeds that you are given, and in a batch from each run's own.{REMEDIES}"
    )


def _digest(view: View) -> int:
    rows, fields = view.run == 0, (name for name in ("played", "reward", "behavior") if hasattr(view, name))
    return zlib.crc32(b"".join(getattr(view, name)[rows].astype(float).tobytes() for name in fields))
