"""The scored suites by name."""

import hashlib
from dataclasses import dataclass

from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.benchmark.learning import LEARNING, LEARNING_TEST, Tasks
from gcl_env.experiments.benchmark.names import LEARNING_NAME, LEARNING_TEST_NAME


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: Tasks
    is_held_out: bool = False
    env: str = "coordination"
    rivals: tuple[str, ...] = ("evolved", "naming_game", "cascade", "collective_q")
    """The built-in learners that a comparison includes: the best, the best classic one, ours and the paper's."""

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


SUITES = {
    suite.name: suite
    for suite in (Suite(LEARNING_NAME, LEARNING), Suite(LEARNING_TEST_NAME, LEARNING_TEST, is_held_out=True))
}
