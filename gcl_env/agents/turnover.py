"""Keeping a learner that files things by row out of worlds whose rows move."""

import inspect
from collections.abc import Iterator
from numbers import Number

from gcl_env.agents.protocol import Hooks
from gcl_env.core.errors import InputError
from gcl_env.core.options import Configured
from gcl_env.core.user_code.global_generators import is_generator
from gcl_env.core.user_code.ownership import is_ours


class TurnoverError(InputError):
    pass


def undeclared(learner: object) -> Iterator[object]:
    """The learner and those of its parts whose class is a user's, and does not itself say that it copes."""
    if not is_ours(type(learner)) and not vars(type(learner)).get("handles_turnover"):
        yield learner
    for held in vars(learner).values() if isinstance(learner, Configured) else ():
        for part in held if isinstance(held, tuple) else [held]:
            yield from undeclared(part) if isinstance(part, Configured) else ()


def check_turnover(learner: object) -> None:
    """A subclass of a class that copes does so too, as long as it holds no table of its own."""
    for part in undeclared(learner):
        kind, options = type(part), part.options if isinstance(part, Configured) else ()
        held = getattr(part, "__dict__", {}).items()
        tables = [name for name, value in held if name not in options and not _is_harmless(value)]
        copes = Hooks(part).handles_turnover
        if tables or not (any(map(is_ours, kind.__mro__)) if copes is None else copes):
            raise TurnoverError(
                f"in this world agents or links may leave, so rows move and link ids are used again, and "
                f"{kind.__name__} could take one agent's memory for another's. Keep what it knows in "
                "gcl_env.AgentMemory and gcl_env.LinkMemory, if anything, and set handles_turnover = True on the class"
            )


def _is_harmless(value: object) -> bool:
    if isinstance(value, list | tuple) and not is_ours(type(value)):
        return all(is_ours(type(each)) for each in value) and (len(value) > 0 or isinstance(value, tuple))
    is_plain = isinstance(value, Number | str | None) or inspect.isroutine(value) or is_generator(value)
    return is_plain or (is_ours(type(value)) and not hasattr(value, "for_agents"))
