"""What learners see of any world. Each world's own spec and view have more."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from gymnasium.spaces import Space

if TYPE_CHECKING:  # It loads Numba.
    from gcl_env.core.kernels.arrays import Floats, Ints


class Spec(Protocol):
    """What holds for a whole run."""

    env: str
    n_actions: int

    @property
    def observation_space(self) -> Space[object]: ...
    @property
    def action_space(self) -> Space[object]: ...


class AgentPart(Protocol):
    """One agent's own part of a view."""

    @property
    def acts(self) -> bool: ...
    @property
    def played(self) -> int | None: ...


class View(Protocol):
    """One moment of a batch of runs, as arrays with a row for each agent."""

    done: bool
    n_agents: int

    @property
    def spec(self) -> Spec: ...
    @property
    def run(self) -> "Ints": ...
    @property
    def number(self) -> "Ints": ...
    @property
    def observations(self) -> "Floats": ...
    def for_agents(self) -> Sequence[AgentPart]: ...
