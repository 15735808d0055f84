"""Finding out, before any run, that a learner cannot play a world."""

from contextlib import closing

from gcl_env.agents.loading import LearnerSource
from gcl_env.agents.loop import prepare, seeding
from gcl_env.core.errors import CannotPlay, InputError
from gcl_env.core.world import World


def refusal(world: World, source: LearnerSource) -> str | None:
    """Why the learner refuses to be reset for this world or to act in it, or None if it does not."""
    try:
        view = prepare(engine := world.start([0]), learner := source.build(), [0])
    except InputError as error:
        return str(error)
    try:
        with closing(engine), seeding(learner):
            if not source.is_live:
                learner.act(view)
    except CannotPlay as error:
        return str(error)
    return None
