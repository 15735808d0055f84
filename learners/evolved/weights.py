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
from learners.evolved.cell import ATTENTION_BY_AGENT, N_ROWS
from learners.evolved.senses import AGENT_INPUTS, WIDTH

N_WEIGHTS = N_ROWS * WIDTH
MAX_WEIGHT = 1e6
"""Sums of products stay finite in float32."""
SHIPPED = {"v1": Path(__file__).with_name("weights-v1.json")}
ACCEPTED = f"{', '.join(SHIPPED)}, starter, untrained, a file that evolve wrote, or a list of {N_WEIGHTS} numbers"


class Weights:
    """One set of weights, or one for each run of a batch. NumPy reads it as an array, which lets `evolve` tune it."""

    def __init__(self, numbers: Any, name: str = "", made_by: tuple[str, ...] = ()) -> None:
        try:
            self.numbers = np.array(numbers, np.float32, order="C")
        except (TypeError, ValueError):
            self.numbers = np.zeros(0, np.float32)
        if self.numbers.ndim > 2 or self.numbers.shape[-1:] != (N_WEIGHTS,) or not self.numbers.size:
            raise InputError(f"weights must be {ACCEPTED}, not {name or shown(numbers)}")
        if not np.all(np.abs(self.numbers) <= MAX_WEIGHT):
            raise InputError(f"a weight is NaN, infinite or beyond ±{MAX_WEIGHT:g}")
        self.name = name or f"numbers_{hashlib.sha256(self.numbers.tobytes()).hexdigest()[:8]}"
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
    reflexes = {  # The attention that each of these pays to chosen, novelty, custom and so on.
        "constant": [1, 1.5, 0, 1, 2.5, -3, 1.5, 0.9],
        "mismatch_pay": [-1, -1.5, 0, -1, -2.5, 0, 1.5, 0],
        "in_pairs": [-1, -1.5, 3, 0, 0, 0, -1, 0],
    }
    weights = _untrained()
    weights[ATTENTION_BY_AGENT:] = 0
    for context, attention in reflexes.items():
        weights[ATTENTION_BY_AGENT + AGENT_INPUTS.index(context)] = attention
    return weights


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
