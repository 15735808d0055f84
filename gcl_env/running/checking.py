"""`check_learner`: the contract that a learner must keep for its results to be trusted."""

from contextlib import nullcontext
from typing import Any

from gcl_env.core.world import DEFAULT_WORLD, World, world_class
from gcl_env.isolation.isolated import Isolated
from gcl_env.isolation.sharing import SharedStateError
from gcl_env.learning.loading import learner_source
from gcl_env.learning.probe import SEEDS, LearnerCheckError, Probe, Trace


def check_learner(learner: Any, *, env: str | None = None, local: bool = True, **options: Any) -> None:
    """Raise `LearnerCheckError` unless the learner keeps the contract on a few small runs.

    It must give valid actions, repeat a run from its seed and keep runs independent. Each world adds checks of its own,
    such as locality, which `local=False` waives. `options` are the world's, for a learner that needs certain ones.
    """
    try:
        source = learner_source(learner, env)
        with source.isolation.watched() if source.isolation else nullcontext():
            env = env or getattr(source.build(), "envs", [DEFAULT_WORLD])[0]
            probe = Probe(source, world_class(env), options, local)
            world = probe.world()
            world.check_learner_copes(probe)
            _check_independent(probe, world)
            world.check_learner_is_fair(probe)
    except SharedStateError as error:
        raise LearnerCheckError("shared state", str(error)) from None


def _check_independent(probe: Probe, world: World) -> None:
    def alone(seed: int) -> list[Any]:
        return _actions_of(probe.trace(world.start([seed]), [seed]), 0)

    first = _actions_of(probe.must_survive("valid actions", world), 0)
    if alone(SEEDS[0]) != first:
        raise LearnerCheckError(
            "same seed same run",
            "two runs from one seed differ. Draw from the `rng` or `seeds` that you are given, and keep no state "
            "outside the instance, such as in a file",
        )
    others = [alone(seed) for seed in SEEDS[1:]]
    if alone(SEEDS[0]) != first:
        raise LearnerCheckError(
            "independent runs", "a run came out differently after other runs. Keep no state outside the instance"
        )
    if probe.source.batched:
        learner = probe.source.build()
        together = probe.trace(world.start(SEEDS), SEEDS, learner)
        if isinstance(learner, Isolated) and learner.drew_for_all_runs():
            return  # Its runs are played one at a time.
        if [_actions_of(together, run) for run in range(len(SEEDS))] != [first, *others]:
            raise LearnerCheckError(
                "independent runs",
                "a run comes out differently in a batch than alone. Keep the runs of `view.run` apart, each with "
                "randomness from its own seed, or remove `batched = True`",
            )


def _actions_of(trace: Trace, run: int) -> list[Any]:
    """What one run's agents chose, leaving out those that had no move to make."""
    steps = (zip(view.for_agents(), view.run, actions, strict=True) for view, actions in trace)
    chosen = ([action for me, its_run, action in step if me.acts and its_run == run] for step in steps)
    return list(filter(None, chosen))
