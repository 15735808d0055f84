"""From what a user gives as a learner to fresh learners for a population."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import Any

from gcl_env.agents.compiler.sources import sources_of
from gcl_env.agents.declared import declared_options
from gcl_env.agents.instances import Blueprint, is_read_only, same_numbers, wanted_by
from gcl_env.agents.per_agent import ForOneAgent, PerAgent
from gcl_env.agents.policies.playing import PolicyPlayer
from gcl_env.agents.policies.policy import Policy
from gcl_env.agents.policies.sb3_models import is_from_sb3
from gcl_env.agents.protocol import Hooks, Learner
from gcl_env.agents.seeded import Seeded, unwrapped
from gcl_env.agents.sharing import parts_of
from gcl_env.agents.turnover import undeclared
from gcl_env.core.errors import InputError, InputTypeError, UnknownOption, shown, unknown
from gcl_env.core.expressions import learner_expression
from gcl_env.core.notation import format_call, parse_call
from gcl_env.core.options import Configured, as_text
from gcl_env.core.own_measures import declared_meaning
from gcl_env.core.stats.measures import Measure
from gcl_env.core.user_code.global_generators import GlobalGenerators
from gcl_env.core.user_code.loading import is_reference, load_reference
from gcl_env.core.user_code.ownership import PACKAGES, is_our_file, is_ours
from gcl_env.core.user_code.signatures import signature

ENTRY_POINT_GROUP = "gcl_env.learners"


@dataclass
class LearnerSource:
    """Builds a fresh learner each time, so that no run inherits what another has learned."""

    label: str
    build: Callable[[], Learner]
    blueprint: Blueprint
    expression: str = ""
    """What gives it again in Python, if anything does."""
    code: tuple[object, ...] = ()
    """The user's classes, functions and objects that it runs in Python, and that are therefore checked."""
    shared: tuple[str, ...] = ()
    """The names of what its agents share on purpose, through `per_society`."""
    is_per_agent: bool = False
    """Whether it is a class for one agent, compiled or not."""
    is_live: bool = False
    """Whether it uses a live client, which cannot be checked and makes each finished run worth keeping."""
    keeps_consensus: bool = False
    batched: bool = False
    runs_per_batch: int | None = None
    """The most that it wants in this world, if it says."""
    needs_fixed_rows: bool = False
    """Whether it could go wrong if a run left its batch early."""
    meanings: dict[str, Measure] = field(default_factory=dict)
    """Those of its records that are measures."""
    envs: Sequence[str] | None = None
    """The worlds that it can play, if it names them."""

    def playing(self, env: str | None) -> "LearnerSource":
        if env is not None and self.envs is not None and env not in self.envs:
            raise InputError(f"{self.label} cannot play {env}, only {' and '.join(self.envs)}")
        return self

    def __deepcopy__(self, copies: dict[int, Any]) -> "LearnerSource":
        return self

    def __repr__(self) -> str:
        return self.label


def make_learner(learner: object, **options: object) -> Learner:
    """A fresh learner with `reset`, `act` and `learn`, from a name, a class of either form or a policy.

    `reset` makes it forget everything. Leave that out between episodes, and a class for one agent goes on learning as
    in `train`. The env's `label_seed` then keeps the founders' private labels. In your own loop, nothing checks that
    agents share no data.
    """
    return learner_source(learner, options=options).build()


def learner_source(given: Any, env: str | None = None, options: dict[str, Any] | None = None) -> LearnerSource:
    """Resolve and check a learner, so that a mistake in it shows before any run starts."""
    if isinstance(given, LearnerSource):
        return given.playing(env)
    given, options = _as_given(given, dict(options or {}))
    expression = learner_expression(given, options)
    if isinstance(given, str):
        name, written = parse_call(given)
        given, options = load_reference(name) if is_reference(name) else load_registered(name), written | options
        name = name.rpartition(":")[2]
    else:
        name = _name_of(given)
    label = format_call(name, {key: as_text(value) for key, value in options.items()})
    blueprint = _blueprint(name, given, options)
    make, code = _maker(blueprint)
    with GlobalGenerators(0, "construction") as generators:
        sample = make()
    if isinstance(sample, Configured):
        code += tuple(users_code(sample))
        if not generators.were_used:  # So that the files that its options name are read only now.
            make = partial(deepcopy, sample)
    hooks = Hooks(sample)
    members = members_of(sample)
    has_records = any(each.needs_fixed_rows for each in members) if members else hooks.records
    is_live = uses_live_client(code) or any(each.is_live for each in members) or hooks.live_client
    return LearnerSource(
        label,
        partial(Seeded, make, generators.were_used) if code else make,
        blueprint,
        expression,
        code,
        shared=tuple(dict.fromkeys([*blueprint.shared, *(name for each in members for name in each.shared)])),
        is_per_agent=isinstance(sample, ForOneAgent),
        is_live=bool(is_live),
        keeps_consensus=hooks.keeps_consensus or Hooks(blueprint.kind).keeps_consensus is True,
        batched=bool(hooks.batched),
        runs_per_batch=hooks.batched.get(env or "") if isinstance(hooks.batched, Mapping) else None,
        needs_fixed_rows=bool(has_records or [*undeclared(sample)]),
        meanings={name: declared_meaning(name, facts) for name, facts in hooks.record_meanings.items()},
        envs=hooks.envs,
    ).playing(env)


def members_of(learner: object) -> list[LearnerSource]:
    """The learners of a mixed society."""
    return [each for each in _settings_of(learner) if isinstance(each, LearnerSource)]


def users_code(value: object) -> Iterator[object]:
    """The users' classes, functions and objects in a learner, a world or a part of one."""
    if isinstance(value, LearnerSource):
        yield from value.code
    elif isinstance(value, Configured):
        yield from [] if is_ours(type(value)) else [type(value)]
        for held in [*_settings_of(value), vars(value).get("function")]:  # A rule that wraps a function has it there.
            yield from users_code(held)
    elif isinstance(value, dict):
        for held in value.values():
            yield from users_code(held)
    elif callable(value):
        yield value


def uses_live_client(code: Sequence[object]) -> bool:
    return any(Hooks(each.func if isinstance(each, partial) else each).live_client for each in code)


def as_handed_back(learner: object) -> Any:
    """A learner for a population comes back as the user's own object. The other forms must stay seeded."""
    return learner if isinstance(learner, PerAgent | PolicyPlayer) else unwrapped(learner)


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
    package = entry.module.partition(".")[0]
    if package in PACKAGES and (found := find_spec(package)) and not is_our_file(found.origin or ""):
        raise InputError(
            f"cannot load {name}: {found.origin or package} shadows the installed package {package!r}. Rename it"
        )
    return entry.load()


def built_in_learners() -> Iterator[tuple[str, type]]:
    for name, entry in registered().items():
        if entry.dist and entry.dist.name == "gcl-env":
            yield name, load_registered(name)


def _as_given(given: object, options: dict[str, object]) -> tuple[object, dict[str, Any]]:
    """Undo what `make_learner` has done."""
    given = unwrapped(given)
    if isinstance(given, PolicyPlayer):
        return given.policy, options
    if isinstance(given, ForOneAgent):
        if given.agents:
            raise InputError(
                f"these agents of {given.blueprint.name} have already played, and a run would start without what they "
                "have learned. Go on with them in your own loop, or give the class to start afresh"
            )
        given = given.blueprint
    return (given.given, given.options | options) if isinstance(given, Blueprint) else (given, options)


def _blueprint(name: str, given: Any, options: dict[str, Any]) -> Blueprint:
    if isinstance(given, partial) and isinstance(given.func, type) and not given.args:
        given, options = given.func, given.keywords | options
    if not (_is_model(given) or hasattr(given, "act")):
        raise InputTypeError(
            f"{shown(given)} is not a learner. Accepted: a name, a class or object with an act() method, "
            "a function from observations to actions, or a gcl_env.Policy"
        )
    if options and not _is_for_population(given) and declared_options(given):
        for key in options.keys() - declared_options(given):
            raise unknown(f"{name} option", key, declared_options(given), UnknownOption)
    elif options:
        _check_options(given if callable(given) else lambda: None, name, options)
    return Blueprint(name, given if _is_model(given) else _copyable(given, name), options)


def _maker(blueprint: Blueprint) -> tuple[Callable[[], Learner], tuple[object, ...]]:
    """What makes a learner for a population from it, and the code to be checked."""
    name, given, options = blueprint.name, blueprint.given, blueprint.options
    with_options = partial(given, **options) if options else given
    if _is_model(given):
        policy = given if isinstance(given, Policy) else Policy(with_options, name=name)
        return partial(PolicyPlayer, policy), (policy.function,)
    if not _is_for_population(given):
        if not isinstance(given, type) and wanted_by(type(given), "seed"):
            raise same_numbers(name)
        if (sources := sources_of(given)) is not None:  # A kernel can reach nothing but its agents' own records.
            from gcl_env.agents.compiler.learner import Compilation, Compiled  # Others need not wait for this.

            return partial(Compiled, Compilation(blueprint, sources)), ()
        return partial(PerAgent, blueprint), (with_options,)
    if sources_of(given) is not None or blueprint.shared:
        problem = "can use per_society: make what it shares in reset" if blueprint.shared else "can be compiled"
        raise InputTypeError(f"{name} has reset(spec, seeds), but only a class for one agent {problem}")
    if not hasattr(given, "learn"):
        raise InputTypeError(f"{name} has reset(spec, seeds), as a learner for a population has, so it needs learn too")
    return blueprint, () if issubclass(blueprint.kind, Configured) else (blueprint.kind,)


def _settings_of(value: object) -> list[Any]:
    settings = value.settings().values() if isinstance(value, Configured) else ()
    return [each for held in settings for each in (held if isinstance(held, list) else [held])]


def _is_model(given: Any) -> bool:
    # A network may well keep its activation in an attribute `act`.
    is_function = callable(given) and not inspect.isfunction(getattr(type(given), "act", None))
    return isinstance(given, Policy) or is_from_sb3(given) or (is_function and not isinstance(given, type))


def _is_for_population(given: Any) -> bool:
    """Only that form has `reset(spec, seeds)`."""
    if not callable(getattr(given, "reset", None)):
        return False
    itself = [None] if isinstance(given, type) else []
    try:
        signature(given.reset).bind(*itself, "spec", "seeds")
    except TypeError:
        return False
    return True


def _check_options(function: Callable[..., object], name: str, options: dict[str, object]) -> None:
    parameters = signature(function).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in options.keys() - parameters.keys():
            raise unknown(f"{name} option", key, parameters, UnknownOption)


def _copyable(given: object, name: str) -> object:
    """A copy, so that the user's own object stays as it is."""
    try:
        return deepcopy(given, {id(part): part for part in parts_of(given) if is_read_only(part)})
    except (TypeError, RuntimeError) as error:  # A lock or a socket, or a tensor that training has left behind.
        raise InputTypeError(f"each run needs its own copy of {name}, so give its class instead: {error}") from None


def _name_of(given: object) -> str:
    if isinstance(given, partial):
        return format_call(_name_of(given.func), {key: as_text(value) for key, value in given.keywords.items()})
    if isinstance(given, Configured):
        return repr(given)
    return getattr(given, "__name__", type(given).__name__)
