"""The scored suites by name."""

import hashlib
from dataclasses import dataclass

from gcl_env.experiments.benchmark import learning_v0, learning_v1
from gcl_env.experiments.benchmark.arena import Arena, Tasks


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: Tasks
    is_held_out: bool = False
    env: str = "coordination"
    rivals: tuple[str, ...] = ("evolved", "designed", "naming_game", "collective_q")
    """The built-in learners that a comparison includes: the best, the best designed, a classic and the paper's."""
    successor: str = ""

    @property
    def arenas(self) -> dict[str, Arena]:
        """By names such as `best` and `unite/ring`."""
        return {name: arena for task in self.tasks for name, arena in self.arenas_of(task).items()}

    def arenas_of(self, task: str) -> dict[str, Arena]:
        return {f"{task}/{name}" if name else task: arena for name, arena in self.tasks[task].items()}

    @property
    def digest(self) -> str:
        """Of every option, partner, floor and ceiling. Scores compare only if their digests are equal."""
        # Version 0 was published before its order of links was an option.
        definition = repr(self.arenas).replace(", 'link_order': 'nodes'", "")
        return hashlib.sha256(definition.encode()).hexdigest()[:12]


_RIVALS_IN_V0 = "evolved", "naming_game", "cascade", "collective_q"
SUITES = {
    suite.name: suite
    for suite in (
        Suite("learning-v1", learning_v1.LEARNING),
        Suite("learning-test-v1", learning_v1.LEARNING_TEST, is_held_out=True),
        Suite("learning-v0", learning_v0.LEARNING, rivals=_RIVALS_IN_V0, successor="learning-v1"),
        Suite("learning-test-v0", learning_v0.LEARNING_TEST, True, rivals=_RIVALS_IN_V0, successor="learning-test-v1"),
    )
}
