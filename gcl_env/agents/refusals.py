"""Finding out, before any run, that a learner cannot play a world."""

from gcl_env.agents.loading import LearnerSource
from gcl_env.agents.loop import prepare
from gcl_env.core.errors import InputError
from gcl_env.core.world import World


def refusal(world: World, source: LearnerSource) -> str | None:
    """Why the learner refuses to be reset for this world, or None if it does not."""
    try:
        prepare(world.start([0]), source.build(), [0])
    except InputError as error:
        return str(error)
    return None
