"""The scored suites by name."""

import hashlib
from dataclasses import dataclass

from gcl_env.suites.arena import Arena
from gcl_env.suites.learning import LEARNING, LEARNING_TEST, Tasks


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: Tasks
    is_held_out: bool = False
    env: str = "coordination"

    @property
    def arenas(self) -> dict[str, Arena]:
        """By names such as `best` and `unite/ring`."""
        return {name: arena for task in self.tasks for name, arena in self.arenas_of(task).items()}

    def arenas_of(self, task: str) -> dict[str, Arena]:
        return {f"{task}/{name}" if name else task: arena for name, arena in self.tasks[task].items()}

    @property
    def digest(self) -> str:
        """Of every option, partner, floor and ceiling. Scores compare only if their digests are equal."""
        return hashlib.sha256(repr(self.arenas).encode()).hexdigest()[:12]


SUITES = {
    suite.name: suite
    for suite in (Suite("learning-v0", LEARNING), Suite("learning-test-v0", LEARNING_TEST, is_held_out=True))
}
