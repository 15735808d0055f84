"""What the envs of all worlds share: how they seed their episodes and show them."""

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.seeds import SEED_LIMIT, checked_seed, checked_seeds

if TYPE_CHECKING:
    from PIL.Image import Image

RENDER_MODES = ["human", "rgb_array", "ansi"]


def not_running(has_begun: bool) -> InputError:
    return InputError(f"the episode {'has ended' if has_begun else 'has not begun'}: call reset() first")


class EpisodeSeeds:
    """The seeds of runs: the one given, and then those of a stream that it begins."""

    def __init__(self) -> None:
        # Only a given seed begins a stream. Libraries reset an env and then copy it, and those copies must differ.
        self._stream: np.random.Generator | None = None

    def next(self, seed: int | None) -> int:
        if seed is not None:
            self._stream = np.random.default_rng(checked_seed(seed))
            return int(seed)
        return int((self._stream or np.random.default_rng()).integers(SEED_LIMIT))

    def take(self, count: int, seed: Any) -> list[int]:
        """Seeds for so many runs. `seed` may also list them all."""
        if isinstance(seed, str) or np.ndim(seed) == 0:
            return [self.next(None if run else seed) for run in range(count)]
        seeds = checked_seeds(seed)
        if len(seeds) != count:
            raise InputError(f"a list of seeds needs one for each society, which is {count:,}, not {len(seeds):,}")
        self._stream = np.random.default_rng(seeds)
        return seeds


class Rendered(ABC):
    """`render` and `close`, for whatever can give a picture and a text."""

    render_mode: str | None
    metadata: dict[str, Any]

    @abstractmethod
    def picture(self) -> "Image": ...

    @abstractmethod
    def text(self) -> str: ...

    def render(self) -> Any:
        if self.render_mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=2)
        elif self.render_mode == "ansi":
            return self.text()
        elif self.render_mode == "rgb_array":
            return np.array(self.picture())
        else:
            from gcl_env.plotting.window import show

            show(self.picture(), self._window_title)
        return None

    def refresh_window(self) -> None:
        if self.render_mode == "human":
            self.render()

    def close(self) -> None:
        if self.render_mode == "human":
            from gcl_env.plotting.window import close

            close(self._window_title)

    @property
    def _window_title(self) -> str:
        return f"{self.metadata['name']} at {id(self):#x}"
