"""What steps a world, and the hook through which it is observed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from gcl_env.core.errors import InputError
from gcl_env.core.view import View

Observer = Callable[[Any], None]
"""Called with the engine after each of its steps. Records, replays and live views are all made by observers."""


class _AfterReset:
    def __init__(self, what: str) -> None:
        self.what = what

    def __get__(self, engine: object, kind: type | None = None) -> "_AfterReset":
        # Python asks here only while the engine has no such attribute of its own.
        if engine is None:
            return self
        raise InputError(f"{self.what} has not begun: call reset() first")


def after_reset(what: str) -> Any:
    """Declare an attribute that `reset` sets. Reading it earlier says that `what` has not begun."""
    return _AfterReset(what)


class Engine(ABC):
    """Independent runs that are stepped together."""

    view: View

    def __init__(self) -> None:
        self.observers: list[Observer] = []
        self.n_steps = 0

    @property
    def done(self) -> bool:
        return self.view.done

    def step(self, actions: object) -> Any:
        """Play one action for each agent of the view, and return the next view."""
        self.advance(actions)
        self.n_steps += 1
        for observer in self.observers:
            observer(self)
        return self.view

    def close(self) -> None:  # noqa: B027
        """Let go of whatever the runs hold outside this process."""

    @abstractmethod
    def advance(self, actions: object) -> None:
        """Play the actions, and replace `view`."""
