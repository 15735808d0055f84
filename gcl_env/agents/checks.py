"""`check_learner`: the contract that a learner must keep for its results to be trusted."""

from contextlib import suppress
from typing import Any

from gcl_env.agents.loading import learner_source
from gcl_env.agents.probe import SEEDS, LearnerCheckError, Probe, Trace
from gcl_env.agents.replay_check import came_out_differently, code_to_check
from gcl_env.agents.seeded import Seeded
from gcl_env.agents.sharing import SharingError, unchanged
from gcl_env.core.world import DEFAULT_WORLD, World, world_class


def check_learner(learner: object, *, env: str | None = None, local: bool = True, **options: object) -> None:
    """Raise `LearnerCheckError` unless the learner keeps the contract on a few small runs.

    It must give valid actions, also after births and deaths and without neighbors, repeat a run from its seed, and keep
    runs independent. In the coordination world, no agent may act on a change that it cannot see, or on a dead agent's
    memory. `local=False` waives those two checks, which agents fail if they share data, or a generator whose use
    depends on what they see. `options` are the world's. Passing is evidence, not proof.
    """
    try:
        source = learner_source(learner, env)
        probe = Probe(source, world_class(env or (source.envs or [DEFAULT_WORLD])[0]), options, local)
        world = probe.world()
        with unchanged(code := code_to_check(source, world)):
            if source.is_live:
                return world.check_learner_copes(probe)
            first = None
            with suppress(LearnerCheckError):  # Before any leak has run its course. The next line names a crash better.
                first = probe.must_survive("valid actions", world)
            world.check_learner_copes(probe)
            _check_independent(probe, world, first or probe.must_survive("valid actions", world), code)
            world.check_learner_is_fair(probe)
    except SharingError as error:
        raise LearnerCheckError("shared state", str(error)) from None


def _check_independent(probe: Probe, world: World, trace: Trace, code: list[object]) -> None:
    def alone(seed: int) -> list[Any]:
        return _actions_of(probe.trace(world.start([seed]), [seed]), 0)

    first, others = _actions_of(trace, 0), [alone(seed) for seed in SEEDS[1:]]
    if alone(SEEDS[0]) != first:
        problem = came_out_differently(code or [probe.source.blueprint.kind], SEEDS[0])
        raise LearnerCheckError("same seed same run", str(problem))
    if probe.source.batched:
        learner = probe.source.build()
        together = probe.trace(world.start(SEEDS), SEEDS, learner)
        if isinstance(learner, Seeded) and learner.drew_for_all_runs():
            return  # Its runs are played one at a time.
        if [_actions_of(together, run) for run in range(len(SEEDS))] != [first, *others]:
            raise LearnerCheckError(
                "independent runs",
                "a run comes out differently in a batch than alone. Keep the runs of `view.run` apart, each with "
                "randomness from its own seed, or remove `batched = True`",
            )


def _actions_of(trace: Trace, run: int) -> list[object]:
    """What one run's agents chose, leaving out those that had no move to make."""
    steps = (zip(view.for_agents(), view.run, actions, strict=True) for view, actions in trace)
    chosen = ([action for me, its_run, action in step if me.acts and its_run == run] for step in steps)
    return list(filter(None, chosen))
