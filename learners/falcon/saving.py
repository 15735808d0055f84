"""One trained agent, apart from any run: as a file, and as a table of rules."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gcl_env.core.atomic_files import write_file
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.paths import user_path
from gcl_env.core.trial_view import Channel, TrialSpec
from learners.falcon.coding import bounds_of, inputs_of, widths

if TYPE_CHECKING:
    import pandas as pd

FORMAT, VERSION = "gcl-env falcon agent", 1


class SavedAgent(BaseModel):
    """An agent's memotypes and attention, with what is needed to read them. Its file is this object as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal["gcl-env falcon agent"] = "gcl-env falcon agent"
    version: Literal[1] = 1
    settings: dict[str, Any]
    """The options of the learner that trained it, without its parts."""
    channels: tuple[Channel, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    """The bounds of its observations."""
    n_actions: Annotated[int, Field(ge=1)]
    delta: tuple[Annotated[float, Field(ge=0)], ...]
    nodes: tuple[tuple[Annotated[float, Field(ge=0, le=1)], ...], ...]
    """Each memotype's state, action and reward weights."""

    @model_validator(mode="after")
    def _sizes_agree(self) -> Self:
        sizes = [channel.size for channel in self.channels]
        if min(sizes, default=0) < 1 or not sum(sizes) == len(self.low) == len(self.high):
            raise ValueError("its channels do not add up to its observation")
        if len(self.delta) != len(sizes) or not any(self.delta):
            raise ValueError("it needs one delta for each channel, not all 0")
        if any(len(node) != self._width for node in self.nodes):
            raise ValueError(f"each node needs {self._width} weights")
        return self

    @property
    def _width(self) -> int:
        return sum(widths(self.channels)) + self.n_actions + 2

    @property
    def weights(self) -> Floats:
        return np.array(self.nodes).reshape(len(self.nodes), self._width)

    def save(self, path: str | Path) -> None:
        try:
            write_file(Path(path).expanduser(), self.model_dump_json().encode() + b"\n")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None

    @classmethod
    def load(cls, path: object) -> "SavedAgent":
        if isinstance(path, cls):
            return path
        if not isinstance(path, str | Path):
            raise InputTypeError(f"expected a saved agent or the path of one, not {shown(path)}")
        try:
            content = json.loads(user_path(path).read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{path} is not a saved FALCON agent")
        if content.get("version") != VERSION:
            raise InputError(f"{path} has format version {shown(content.get('version'))}; this gcl-env reads {VERSION}")
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the agent"
            raise InputError(f"{path} is damaged: {place}: {first['msg']}") from None

    def check_fits(self, spec: TrialSpec) -> None:
        if (self.channels, self.n_actions) != (spec.channels, spec.n_actions):
            raise InputError(
                f"the saved agent has {_in_words(self.channels, self.n_actions)}, "
                f"but this env has {_in_words(spec.channels, spec.n_actions)}"
            )
        if not np.array_equal([self.low, self.high], bounds_of(spec.observation_space)):
            raise InputError(f"the saved agent's observations have other bounds than {spec.observation_space}")

    def rules(self) -> "pd.DataFrame":
        """One row for each memotype: in observations like these, this `action` is worth `q`.

        `mine_2_low` and `mine_2_high` bound the values of that sonar ray which the node has absorbed. A one-hot
        channel is one column, holding the position that is on, or nothing if the node applies to any.
        """
        import pandas as pd

        weights, inputs = self.weights, inputs_of(self.channels, np.array(self.low), np.array(self.high))
        state = weights[:, : len(inputs)]
        values = inputs["low"] + inputs["span"] * np.where(inputs["complement"], 1 - state, state)
        columns = {"action": weights[:, len(inputs) : -2].argmax(axis=1), "q": weights[:, -2]}
        blocks = np.split(values, np.cumsum(widths(self.channels))[:-1], axis=1)
        for channel, block in zip(self.channels, blocks, strict=True):
            if channel.one_hot:
                columns[channel.name] = pd.Series(block.argmax(axis=1), dtype="Int64").where(block.any(axis=1))
            else:
                for place in range(channel.size):
                    columns[f"{channel.name}_{place}_low"] = block[:, place]
                    columns[f"{channel.name}_{place}_high"] = block[:, channel.size + place]
        return pd.DataFrame(columns).rename_axis("memotype")

    def __repr__(self) -> str:
        digest = hashlib.blake2b(self.model_dump_json().encode(), digest_size=4).hexdigest()
        return f"<agent {digest} with {len(self.nodes):,} memotypes>"

    __str__ = __repr__


def _in_words(channels: tuple[Channel, ...], n_actions: int) -> str:
    return f"{n_actions} actions and the channels {', '.join(f'{c.name} ({c.size})' for c in channels)}"
