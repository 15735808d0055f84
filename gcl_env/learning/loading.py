"""From what a user gives as a learner to fresh learners for a population."""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from gcl_env.config.errors import InputError, InputTypeError, UnknownOption, shown, unknown
from gcl_env.config.expressions import learner_expression
from gcl_env.config.notation import format_call, parse_call
from gcl_env.config.options import Configured, as_text
from gcl_env.config.user_code.global_generators import GlobalGenerators
from gcl_env.config.user_code.loading import is_reference, load_reference
from gcl_env.isolation.contents import OURS, package_of
from gcl_env.isolation.isolated import Isolated, Isolation, ModelIsolation, unwrapped
from gcl_env.isolation.turnover import unprepared_for_turnover
from gcl_env.learning.compiling.learner import Compilation, Compiled
from gcl_env.learning.compiling.sources import sources_of
from gcl_env.learning.declared import declared_options
from gcl_env.learning.forms import Frozen, PerAgent
from gcl_env.learning.policies.playing import PolicyPlayer
from gcl_env.learning.policies.policy import Policy, is_from_sb3
from gcl_env.learning.protocol import Learner, is_batched

ENTRY_POINT_GROUP = "gcl_env.learners"


@dataclass
class LearnerSource:
    """Builds a fresh learner each time, so that no run inherits what another has learned."""

    label: str
    build: Callable[[], Learner]
    batched: bool = False
    isolation: Isolation | None = None
    """None for a built-in or compiled learner, which needs none."""
    expression: str = ""
    """What gives it again in Python, if anything does."""
    unprepared: str | None = None
    """The user's class, if any, that keeps it out of worlds with turnover."""
    has_records: bool = False
    runs_per_batch: int | None = None
    """The most that it wants in this world, if it says."""
    envs: Sequence[str] | None = None
    """The worlds that it can play, if it names them."""

    def playing(self, env: str | None) -> "LearnerSource":
        if env is not None and self.envs is not None and env not in self.envs:
            raise InputError(f"{self.label} cannot play {env}, only {' and '.join(self.envs)}")
        return self

    @property
    def is_live(self) -> bool:
        """Whether it may use a live client, which makes each finished run worth keeping."""
        return isinstance(self.isolation, ModelIsolation) and not self.isolation.given.is_network

    def __repr__(self) -> str:
        return self.label


def make_learner(learner: Any, **options: Any) -> Learner:
    """A fresh learner with `reset`, `act` and `learn`, from a name, a class of either form or a frozen policy."""
    return learner_source(learner, options=options).build()


def learner_source(given: Any, env: str | None = None, options: dict[str, Any] | None = None) -> LearnerSource:
    """Resolve and check a learner, so that a mistake in it shows before any run starts."""
    if isinstance(given, LearnerSource):
        return given.playing(env)
    given, options = unwrapped(given), dict(options or {})
    if isinstance(given, PolicyPlayer) or is_from_sb3(given):
        given = given.policy if isinstance(given, PolicyPlayer) else Policy(given)
    expression = learner_expression(given, options)
    if isinstance(given, str):
        name, written = parse_call(given)
        given, options = (
            load_reference(name) if is_reference(name) else load_registered(name),
            written | options,
        )
        name = name.rpartition(":")[2]
    else:
        name = _name_of(given)
    label = format_call(name, {key: as_text(value) for key, value in options.items()})
    build, isolation = _builder(given, name, options)
    sample = unwrapped(build())
    unprepared, has_records = unprepared_for_turnover(sample), hasattr(sample, "records")
    most = getattr(sample, "runs_per_batch", {}).get(env) if isinstance(sample, Configured) else None
    batched, envs = is_batched(sample), getattr(sample, "envs", None)
    source = LearnerSource(label, build, batched, isolation, expression, unprepared, has_records, most, envs)
    return source.playing(env)


def as_handed_back(learner: Any) -> Any:
    """A learner for a population comes back as the user's own object. An adapter needs its isolation to go on."""
    return learner if isinstance(unwrapped(learner), PerAgent | Frozen | PolicyPlayer) else unwrapped(learner)


def distinct_labels(labels: list[str]) -> list[str]:
    """The labels, with repeats numbered."""
    seen: Counter[str] = Counter()
    distinct = []
    for label in labels:
        seen[label] += 1
        distinct.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return distinct


@cache
def registered() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda e: e.name)}


def load_registered(name: str) -> Any:
    if name not in registered():
        raise InputError(f"{unknown('learner', name, registered())}, or module:Class, or file.py:Class")
    entry = registered()[name]
    try:
        return entry.load()
    except ImportError as error:
        package = entry.module.partition(".")[0]
        found = find_spec(package)
        installed = Path(__file__).parents[2] / package / "__init__.py"
        if found is None or found.origin == str(installed) or not f"{entry.module}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f"cannot load {name}: {found.origin or package} shadows the installed package {package!r}. Rename it"
        ) from None


def _builder(given: Any, name: str, options: dict[str, Any]) -> tuple[Callable[[], Learner], Isolation | None]:
    def isolated(given: Any, options: dict[str, Any], adapter: Any = None) -> tuple[Any, Isolation]:
        isolation = (ModelIsolation if adapter is PolicyPlayer else Isolation)(name, given, options, adapter)
        return partial(Isolated, isolation), isolation

    if isinstance(given, PerAgent | Frozen):  # As `train` and `make_learner` return them.
        return isolated(given.isolation.given, given.isolation.options, type(given))
    if isinstance(given, Compiled):
        return partial(Compiled, given.compilation), None
    if isinstance(given, Policy):
        _check_options(lambda: None, name, options)
        return isolated(given, {}, PolicyPlayer)
    if isinstance(given, partial) and isinstance(given.func, type) and not given.args:
        given, options = given.func, given.keywords | options
    is_class = isinstance(given, type)
    # A network may well keep its activation in an attribute `act`.
    is_policy = not is_class and callable(given) and not inspect.isfunction(getattr(type(given), "act", None))
    if not is_policy and not hasattr(given, "act"):
        raise InputTypeError(
            f"{shown(given)} is not a learner. Accepted: a name, a class or object with an act() method, "
            "a function from observations to actions, or a gcl_env.Policy"
        )
    if options and not is_policy and not _is_for_population(given) and declared_options(given):
        for key in options.keys() - declared_options(given):
            raise unknown(f"{name} option", key, declared_options(given), UnknownOption)
    elif options:
        _check_options(given if is_class or is_policy else lambda: None, name, options)
    if is_policy:
        return isolated(partial(given, **options) if options else given, {}, Frozen)
    if (sources := sources_of(given)) is not None:
        if _is_for_population(given):
            raise InputTypeError(f"{name} has reset(spec, seeds), but only a class for one agent can be compiled")
        return partial(Compiled, Compilation(Isolation(name, _copyable(given, name), options), sources)), None
    if not _is_for_population(given):
        return isolated(_copyable(given, name), options, PerAgent)
    if not hasattr(given, "learn"):
        raise InputTypeError(f"{name} has reset(spec, seeds), as a learner for a population has, so it needs learn too")
    if is_class and issubclass(given, Configured):  # Built now, so that the files that its options name are read now.
        if package_of(given) in OURS and _is_built_in(built := given(**options)):
            return partial(deepcopy, deepcopy(built)), None
        with GlobalGenerators(0, "construction") as generators:
            built = given(**options)
        if not generators.were_used:  # What is made at random is made for each run.
            given, options = built, {}
    given = _copyable(given, name)
    return (partial(deepcopy, given), None) if _is_built_in(given) else isolated(given, options)


def _is_built_in(value: Any) -> bool:
    """Whether neither it nor any of its parts or members is a user's code."""
    if isinstance(value, LearnerSource):
        return value.isolation is None
    if isinstance(value, Configured):
        return package_of(type(value)) in OURS and all(map(_is_built_in, value.settings().values()))
    if isinstance(value, list | tuple):
        return all(map(_is_built_in, value))
    return not callable(value) and package_of(type(value)) in (*OURS, "builtins", "pathlib")


def _is_for_population(given: Any) -> bool:
    """Only that form has `reset(spec, seeds)`."""
    if not callable(getattr(given, "reset", None)):
        return False
    itself = [None] if isinstance(given, type) else []
    try:
        inspect.signature(given.reset).bind(*itself, "spec", "seeds")
    except TypeError:
        return False
    return True


def _check_options(function: Callable[..., Any], name: str, options: dict[str, Any]) -> None:
    parameters = inspect.signature(function).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in options.keys() - parameters.keys():
            raise unknown(f"{name} option", key, parameters, UnknownOption)


def _copyable(given: Any, name: str) -> Any:
    try:
        return deepcopy(given)
    except TypeError as error:
        raise InputTypeError(f"each run needs its own copy of {name}, so give its class instead: {error}") from None


def _name_of(given: Any) -> str:
    if isinstance(given, partial):
        return format_call(_name_of(given.func), {key: as_text(value) for key, value in given.keywords.items()})
    if isinstance(given, Configured):
        return repr(given)
    return getattr(given, "__name__", type(given).__name__)
