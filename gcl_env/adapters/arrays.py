"""An engine as the array API, which adds the two methods that every env has."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gcl_env.core.engine import Engine
from gcl_env.core.kernels.arrays import Floats


class _Forwarding:
    """Reads and writes the attributes of another object."""

    def __init__(self, target: object, states: Callable[..., Floats]) -> None:
        vars(self).update(_target=target, _states=states)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_target" not in vars(self):  # Copying and pickling must see this object.
            raise AttributeError(name)
        return getattr(self._target, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._target, name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *dir(self._target)]


class _CallableState(_Forwarding):
    def __call__(self) -> Floats:
        return self._states()


class ArrayEnv(_Forwarding):
    """`reset(seeds)` starts one run for each seed, and `step(actions)` moves them all. The rest is the engine's."""

    _target: Engine

    @property
    def state(self) -> Any:
        """`state()` gives a row of global knowledge for each run. Its attributes are the engine's whole truth."""
        return _CallableState(self._target.state, partial(self._states, self._target))  # type: ignore[attr-defined]
