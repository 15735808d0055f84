"""A learner's tunable numbers as one vector.

Any option can be tuned that holds a number or that NumPy reads as an array of floats. An option whose value has
`made_by`, the commands behind it, must also take the file that `evolve` writes.
"""

import inspect
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gcl_env.agents.loading import LearnerSource, learner_source
from gcl_env.agents.protocol import Hooks
from gcl_env.core.errors import InputError, unknown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import Configured, Option
from gcl_env.core.user_code.signatures import signature


class Gene(NamedTuple):
    """One option. At 0 it has its first value. Arrays move by adding, and numbers by a factor, which keeps the sign."""

    first: Any
    declared: Option | None
    bounds: tuple[float, float]

    @property
    def size(self) -> int:
        return np.size(self.first)

    @property
    def reads_files(self) -> bool:
        return hasattr(self.first, "made_by")

    def value_at(self, place: Floats) -> Any:
        if not isinstance(self.first, Real):
            moved = np.asarray(self.first, float) + place.reshape(*place.shape[:-1], *np.shape(self.first))
            return moved.clip(*self.bounds)
        first, is_whole = float(self.first), isinstance(self.first, Integral)
        value = first * math.exp(2 * np.clip(place[0], -20, 20)) if first else float(place[0]) * (10 if is_whole else 1)
        declared, margin = self.declared.bounds if self.declared else {}, 1 if is_whole else 1e-6
        least = max(self.bounds[0], declared.get("ge", declared.get("gt", -math.inf) + margin))
        most = min(self.bounds[1], declared.get("le", declared.get("lt", math.inf) - margin))
        return min(max(round(value) if is_whole else float(f"{value:.6g}"), least), most)


class Genome:
    def __init__(self, learner: object, env: str, tune: Sequence[str] | None) -> None:
        self.source, self.env = learner_source(learner, env), env
        holder, given = self.source.blueprint.given, self.source.blueprint.options
        self.genes = dict(_genes_of(holder, given))
        if not self.genes:
            raise InputError(f"{self.source.label} has no option that holds a number or an array, so nothing to tune")
        for name in tune or ():
            if name not in self.genes:
                raise unknown("numeric option", name, self.genes)
        self.genes = {name: gene for name, gene in self.genes.items() if not tune or name in tune}
        self.size = sum(gene.size for gene in self.genes.values())
        self.is_by_run = self.source.batched and self.genes.keys() <= set(Hooks(holder).options_by_run)
        # An object cannot be given options, so its class is.
        self._maker: Any = type(learner) if isinstance(learner, Configured) else learner
        self._fixed = learner.settings() if isinstance(learner, Configured) else {}

    def options_at(self, place: Floats) -> dict[str, Any]:
        """For one vector or, if the learner takes options by run, for a row of them for each run."""
        ends = np.cumsum([gene.size for gene in self.genes.values()])
        parts = np.split(place, ends[:-1], axis=-1)
        return {name: gene.value_at(part) for (name, gene), part in zip(self.genes.items(), parts, strict=True)}

    def learner_with(self, options: dict[str, Any]) -> LearnerSource:
        # Read first, since a label would spell out every number of a plain array.
        readers = {name: gene.declared.read for name, gene in self.genes.items() if gene.declared}
        read = {name: reader(options[name]) for name, reader in readers.items() if reader and np.ndim(options[name])}
        return learner_source(self._maker, self.env, self._fixed | options | read)

    @property
    def made_by(self) -> list[str]:
        """The commands that made the first values, if those know."""
        return [command for gene in self.genes.values() for command in getattr(gene.first, "made_by", ())]


def _genes_of(holder: Any, given: dict[str, Any]) -> Iterator[tuple[str, Gene]]:
    if isinstance(holder, type) and issubclass(holder, Configured):
        holder = holder(**given)
    if isinstance(holder, Configured):
        for name, value in holder.settings().items():
            if holder.options[name].lends_options and isinstance(value, Configured):
                yield from _genes_of(value, {})
            elif _is_tunable(value):
                is_float = holder.options[name].type is float
                bounds = Hooks(holder).tuning_bounds.get(name, (-math.inf, math.inf))
                yield name, Gene(float(value) if is_float else value, holder.options[name], bounds)
    elif isinstance(holder, type) or inspect.isroutine(getattr(holder, "func", holder)):
        for name, parameter in signature(holder).parameters.items():
            if name != "seed" and _is_tunable(value := given.get(name, parameter.default)):
                least = 0 if isinstance(value, Real) and value == 0 else -math.inf
                bounds = Hooks(holder).tuning_bounds.get(name, (least, math.inf))
                yield name, Gene(float(value) if parameter.annotation in (float, "float") else value, None, bounds)


def _is_tunable(value: object) -> bool:
    if isinstance(value, Real):
        return not isinstance(value, bool) and math.isfinite(value)
    if isinstance(value, list | tuple) or hasattr(value, "__array__"):
        with suppress(ValueError):
            return np.asarray(value).dtype.kind == "f" and np.size(value) > 0
    return False
