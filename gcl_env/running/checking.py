"""`check_learner`: the contract that a learner must keep for its results to be trusted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import networkx as nx
import numpy as np

from gcl_env.core.world import DEFAULT_WORLD, World, world_class
from gcl_env.isolation.isolated import Isolated
from gcl_env.isolation.sharing import SharedStateError
from gcl_env.learning.loading import LearnerSource, learner_source
from gcl_env.learning.protocol import Learner
from gcl_env.running.runs import play

SEEDS = [11, 12, 13]
_OWN = ["behavior", "played", "reward", "cumulative_payoff"]
_PER_LINK = ["neighbor_behavior", "neighbor_played", "neighbor_cumulative_payoff", "link_reward"]

Trace = list[tuple[Any, Any]]
"""Each view of a run with the actions chosen on it."""


class LearnerCheckError(AssertionError):
    """A learner broke the contract. `check` names the part."""

    def __init__(self, check: str, problem: str) -> None:
        super().__init__(f"{check}: {problem}")
        self.check = check


def check_learner(learner: Any, *, env: str | None = None, local: bool = True, **options: Any) -> None:
    """Raise `LearnerCheckError` unless the learner keeps the contract on a few small runs.

    It must give valid actions, repeat a run from its seed and keep runs independent. In the coordination world it
    must also cope with births and isolated agents and, unless `local` is False, be local. `options` are the
    world's, for a learner that needs a certain game or observation.
    """
    try:
        source = learner_source(learner, env)
        with source.isolation.watched() if source.isolation else nullcontext():
            _check(source, env, local, options)
    except SharedStateError as error:
        raise LearnerCheckError("shared state", str(error)) from None


def _check(source: LearnerSource, env: str | None, local: bool, options: dict[str, Any]) -> None:
    env = env or getattr(source.build(), "envs", [DEFAULT_WORLD])[0]

    def world(**changes: Any) -> Any:
        return world_class(env).without_idle_options(world_class(env).small | options | changes)[0]

    is_society, usual = env == "coordination", world()
    plain = world(reproduction=False) if is_society else usual
    with _must_survive("valid actions"):
        first = _trace(plain, source.build(), SEEDS[:1])
    # At once, before state that outlives a run has had time to settle.
    _check_same_again(plain, source, _actions_of(first, 0))
    if is_society:
        bursts = world(reproduction=True, birth_rate=6.0, max_agents=usual.network.expected_size[0] + 120)
        with _must_survive("births"):
            _trace(bursts, source.build(), SEEDS[:1])
        lone, path = nx.empty_graph(1), nx.path_graph(5)
        for parts in [lone] * 3, [lone, path, lone, path], [path, lone]:
            sparse = world(network=nx.disjoint_union_all(parts), initial_behavior=None)
            with _must_survive("isolated agents"):
                _trace(sparse, source.build(), SEEDS[:1])
    _check_independent(usual, source)
    if is_society and local:
        graph = nx.disjoint_union(nx.cycle_graph(30), nx.watts_strogatz_graph(30, 4, 0.3, seed=0))
        _check_local(source, lambda start: world(network=graph, reproduction=False, initial_behavior=start), usual)


def _alone(world: World, source: LearnerSource, seed: int) -> list[Any]:
    return _actions_of(_trace(world, source.build(), [seed]), 0)


def _check_same_again(world: World, source: LearnerSource, first: list[Any]) -> None:
    if _alone(world, source, SEEDS[0]) != first:
        raise LearnerCheckError(
            "same seed same run",
            "two runs from one seed differ. Draw from the `rng` or `seeds` that you are given, and keep no state "
            "outside the instance, such as in a file",
        )


def _check_independent(world: World, source: LearnerSource) -> None:
    first = _alone(world, source, SEEDS[0])
    _check_same_again(world, source, first)
    others = [_alone(world, source, seed) for seed in SEEDS[1:]]
    if _alone(world, source, SEEDS[0]) != first:
        raise LearnerCheckError(
            "independent runs", "a run came out differently after other runs. Keep no state outside the instance"
        )
    if source.batched:
        learner = source.build()
        together = _trace(world, learner, SEEDS)
        if isinstance(learner, Isolated) and learner.drew_for_all_runs():
            return  # Its runs are played one at a time.
        if [_actions_of(together, run) for run in range(len(SEEDS))] != [first, *others]:
            raise LearnerCheckError(
                "independent runs",
                "a run comes out differently in a batch than alone. Keep the runs of `view.run` apart, each with "
                "randomness from its own seed, or remove `batched = True`",
            )


def _check_local(source: LearnerSource, world_from: Any, sample: Any) -> None:
    """Change how some agents start. An agent that has seen no difference yet must act as before."""
    rng = np.random.default_rng(0)
    start = rng.integers(sample.n_actions, size=60)
    reference = _trace(world_from(start), source.build(), SEEDS[:1])
    for changed in slice(30, 60), slice(0, 30), slice(0, 8), slice(20, 60):
        for action in {0, sample.n_actions - 1}:
            other_start = start.copy()
            other_start[changed] = action
            other = _trace(world_from(other_start), source.build(), SEEDS[:1])
            unaware = np.ones(len(start), bool)
            for (view, actions), (other_view, other_actions) in zip(reference, other, strict=True):
                unaware &= _knows_the_same(view, other_view)
                for row in np.flatnonzero(unaware & (actions != other_actions)):
                    raise LearnerCheckError(
                        "locality",
                        f"in generation {view.generation}, {view.name_of(row)} acted on a change that it could not "
                        "know of. Share nothing between agents, not even a generator whose use follows what they see",
                    )


def _knows_the_same(one: Any, other: Any) -> Any:
    same = np.all([getattr(one, name) == getattr(other, name) for name in _OWN], axis=0)
    for name in _PER_LINK:
        same[one.owner[getattr(one, name) != getattr(other, name)]] = False
    return same


class _Witness:
    """Stands between the loop and a learner, and notes what passes."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.trace = learner, Trace()

    def act(self, view: Any) -> Any:
        actions = self.learner.act(view)
        self.trace.append((view, np.array(actions, object)))
        return actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self.learner, name)


def _trace(world: World, learner: Learner, seeds: Sequence[int]) -> Trace:
    witness: Any = _Witness(learner)
    play(world.start(seeds), witness, seeds, lambda: None)
    return witness.trace


def _actions_of(trace: Trace, run: int) -> list[Any]:
    """What one run's agents chose, leaving out those that had no move to make."""
    rows = [(np.array([me.acts for me in view.for_agents()]) & (view.run == run), actions) for view, actions in trace]
    return [actions[chosen].tolist() for chosen, actions in rows if chosen.any()]


@contextmanager
def _must_survive(check: str) -> Iterator[None]:
    try:
        yield
    except SharedStateError:
        raise
    except Exception as error:
        raise LearnerCheckError(check, f"{type(error).__name__}: {error}") from error
