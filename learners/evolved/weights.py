"""Where the cell's weights come from."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import as_text
from gcl_env.core.paths import user_path
from learners.evolved import estimates, senses
from learners.evolved.cell import (
    ATTENTION_2_BY_AGENT,
    ATTENTION_2_BY_AGENT_2,
    ATTENTION_BY_AGENT,
    ATTENTION_BY_AGENT_2,
    N_ROWS,
    N_ROWS_OF_V1,
)
from learners.evolved.senses import WIDTH

ACTION_INPUTS, AGENT_INPUTS = (
    senses.ACTION_INPUTS + estimates.ACTION_INPUTS,
    senses.AGENT_INPUTS + estimates.AGENT_INPUTS,
)
N_WEIGHTS = N_ROWS * WIDTH
MAX_WEIGHT = 1e6
"""Sums of products stay finite in float32."""
SHIPPED = {version: Path(__file__).with_name(f"weights-{version}.json") for version in ("v2", "v1")}
ACCEPTED = f"{', '.join(SHIPPED)}, starter, untrained, a file that evolve wrote, or a list of {N_WEIGHTS} numbers"


class Weights:
    """One set of weights, or one for each run of a batch. NumPy reads it as an array, which lets `evolve` tune it."""

    def __init__(self, numbers: Any, name: str = "", made_by: tuple[str, ...] = ()) -> None:
        try:
            self.numbers = np.array(numbers, np.float32, order="C")
        except (TypeError, ValueError):
            self.numbers = np.zeros(0, np.float32)
        digest = hashlib.sha256(self.numbers.tobytes()).hexdigest()[:8]
        if self.numbers.shape[-1:] == (N_ROWS_OF_V1 * WIDTH,):  # They ignore the second bank of inputs.
            self.numbers = np.pad(
                self.numbers, [(0, 0)] * (self.numbers.ndim - 1) + [(0, (N_ROWS - N_ROWS_OF_V1) * WIDTH)]
            )
        if self.numbers.ndim > 2 or self.numbers.shape[-1:] != (N_WEIGHTS,) or not self.numbers.size:
            raise InputError(f"weights must be {ACCEPTED}, not {name or shown(numbers)}")
        if not np.all(np.abs(self.numbers) <= MAX_WEIGHT):
            raise InputError(f"a weight is NaN, infinite or beyond ±{MAX_WEIGHT:g}")
        self.name = name or f"numbers_{digest}"
        self.made_by = made_by
        """The commands that evolved them, in order."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.numbers, dtype)

    def __repr__(self) -> str:
        return self.name


def read_weights(given: Any) -> Weights:
    if isinstance(given, Weights):
        return given
    if not isinstance(given, str | os.PathLike):
        return Weights(given)
    if given in ("starter", "untrained"):
        return Weights((_starter() if given == "starter" else _untrained()).ravel(), str(given))
    return (
        _shipped(str(given)) if given in SHIPPED else _from_file(user_path(os.fspath(given)), as_text(os.fspath(given)))
    )


def _untrained() -> Floats:
    return np.random.RandomState(0).normal(0, 0.1, (N_ROWS, WIDTH))  # NumPy never changes this generator's numbers.


def _starter() -> Floats:
    """Reflexes that were set by hand, with a memory that has no say yet. Evolution starts here."""
    # The attention that each input about the agent pays to some inputs about an action.
    reflexes: dict[str, dict[str, float]] = {
        "constant": {"mean_reply": 1, "chance": 0.3},
        "matching_pays": {
            "mean_reply": -1, "mean_regret": -1, "unmoved": 1, "hubs": 0.7, "hub_converts": 2.5, "chosen": 0.1,
            "chance": -0.2,
        },
        "calm": {"hub_arrivals": 2},
    }  # fmt: skip
    weights = _untrained()
    weights[ATTENTION_BY_AGENT:N_ROWS_OF_V1] = weights[ATTENTION_BY_AGENT_2:] = 0
    for context, attention in reflexes.items():
        for name, weight in attention.items():
            weights[attention_at(context, name)] = weight
    return weights


def attention_at(context: str, name: str) -> tuple[int, int]:
    """The place of the weight by which an input about the agent attends to one about an action."""
    (agent_bank, row), (action_bank, unit) = (
        divmod(AGENT_INPUTS.index(context), WIDTH),
        divmod(ACTION_INPUTS.index(name), WIDTH),
    )
    blocks = (ATTENTION_BY_AGENT, ATTENTION_2_BY_AGENT), (ATTENTION_BY_AGENT_2, ATTENTION_2_BY_AGENT_2)
    return blocks[agent_bank][action_bank] + row, unit


@cache
def _shipped(version: str) -> Weights:
    return _from_file(SHIPPED[version], version)


def _from_file(path: Path, name: str) -> Weights:
    try:
        stored = json.loads(path.read_bytes())
        return Weights(stored["options"]["weights"], name, tuple(stored["made_by"]))
    except OSError as error:
        raise InputError(f"cannot read the weights in {name}: {error.strerror}. Accepted: {ACCEPTED}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise InputError(f"{name} is not a file of weights that evolve wrote") from None
