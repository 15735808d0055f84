"""Errors that blame the input. The command prints these as one message, and any other with its traceback."""

import difflib
import reprlib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """A value that cannot be accepted. The message names it and says what would be."""


class InputTypeError(InputError, TypeError):
    """A value of the wrong kind."""


class CannotPlay(InputError):
    """Raise it by the first `act` to refuse a world. On a scored suite, the learner then scores 0 on that task."""


class UnknownOption(InputError):
    """An option that the thing it was given to does not have."""


class IdleOption(InputError):
    """An option that was set, but that other options leave without effect."""

    def __init__(self, option: str, reason: str) -> None:
        super().__init__(f"{option} would have no effect: {reason}")
        self.option, self.reason = option, reason

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return IdleOption, (self.option, self.reason)


def unknown(what: str, name: object, known: Iterable[str], kind: type[InputError] = InputError) -> InputError:
    """The error for a name that is not among `known`, pointing to the nearest one that is."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    accepted = f"Accepted: {', '.join(names)}" if names else "It takes none"
    return kind(f"unknown {what} {shown(name)}: {hint}{accepted}")


def shown(value: object) -> str:
    """A value's repr, cut short enough for a message."""
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 200
    return brief.repr(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 6) -> str:
    return "; ".join(names[:most]) + f"; and {len(names) - most:,} more" * (len(names) > most)
