"""Keeping a learner that files things by row out of worlds whose rows move."""

from typing import Any

from gcl_env.config.errors import InputError
from gcl_env.config.options import Configured
from gcl_env.isolation.contents import OURS, package_of


def unprepared_for_turnover(learner: Any) -> str | None:
    """The name of a user's class, in the learner or its parts, that does not say that it copes.

    A subclass may add arrays of its own, so it must say so anew.
    """
    kind = type(learner)
    if package_of(kind) not in OURS and not vars(kind).get("handles_turnover"):
        return kind.__name__
    for setting in learner.settings().values() if isinstance(learner, Configured) else []:
        for held in setting if isinstance(setting, list) else [setting]:
            # A member of a mixed society is a source of learners, which has asked this of its own.
            name = unprepared_for_turnover(held) if isinstance(held, Configured) else getattr(held, "unprepared", None)
            if name:
                return name
    return None


def check_prepared(learner: Any, spec: Any) -> None:
    if getattr(spec, "has_turnover", False) and (name := unprepared_for_turnover(learner)):
        raise InputError(
            f"in this world agents or links may leave, so rows move and link ids are used again, and {name} could take "
            "one agent's memory for another's. Keep what it knows in gcl_env.AgentMemory and gcl_env.LinkMemory, if "
            "anything, and set handles_turnover = True on the class"
        )
