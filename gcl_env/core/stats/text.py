"""Estimates and options as words and tables."""

import math
import re
import sys
from collections.abc import Sequence
from html import escape
from typing import Any

from tabulate import tabulate

from gcl_env.core.options import as_text
from gcl_env.core.stats.intervals import Estimate

LONGEST_VALUE, LONGEST_PRINTED_COMMAND = 120, 2000


def options_sentence(changed: dict[str, Any], where: str = "") -> str:
    if not changed:
        return "Every option has its default."
    return f"Options that differ from the defaults{where}: {options_in_words(changed)}."


def options_in_words(options: dict[str, Any]) -> str:
    texts = {key: as_text(value) for key, value in options.items()}
    cut = {key: f"{text[:LONGEST_VALUE]}..." for key, text in texts.items() if len(text) > LONGEST_VALUE}
    return ", ".join(f"{key}={text}" for key, text in (texts | cut).items())


def as_command(purpose: str, command: str, html: bool) -> str:
    if len(command) > LONGEST_PRINTED_COMMAND:
        return f"{purpose}, get the long command from .replay(), --json or the report."
    if not command.startswith("gcl-env "):
        purpose += " in Python" + ", with your own object for each <...>" * ("<" in command)
    if html:
        return Markup(f"<p>{escape(purpose)}:</p><pre>{escape(command)}</pre>")
    return f"{purpose}:\n    {command}"


def in_words(found: Estimate, is_time: bool = False) -> tuple[str, str]:
    """The value and the interval, as text."""
    value, low, high = (number(end, is_time) for end in found)
    return value, "" if math.isnan(found.low) else f"[{low}, {high}]"


def level_in_words(confidence: float) -> str:
    """With two digits of the chance to miss, so that a high level never reads as 100%."""
    digits = max(1, 1 - math.floor(math.log10(100 * (1 - confidence))))
    return f"{100 * confidence:.{digits}f}".rstrip("0").rstrip(".") + "%"


def number(value: float, is_time: bool = False) -> str:
    if math.isnan(value):
        return "n/a"
    if is_time:
        return "not reached" if math.isinf(value) else f"{value:,.1f}".removesuffix(".0")
    return f"{value:z,.3f}" if abs(value) < 10 else f"{value:,.1f}"


class Markup(str):
    """HTML that is already escaped."""


def table(rows: Sequence[Sequence[Any]], headers: Sequence[str], html: bool = False) -> str:
    if html:  # An interval should not break across lines.
        rows = [[re.sub(r"(\[[-\d.,]+,) ", "\\1\N{NO-BREAK SPACE}", str(cell)) for cell in row] for row in rows]
    text = tabulate(rows, headers, "html" if html else "simple", disable_numparse=True)
    return Markup(text) if html else text


def sections(parts: Sequence[str], html: bool = False) -> str:
    """Paragraphs and tables, one after another."""
    if html:
        return "\n".join(part if isinstance(part, Markup) else f"<p>{escape(part)}</p>" for part in parts)
    # Users' names for things may hold any sign, and printing one that the output cannot encode would raise.
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return "\n\n".join(parts).encode(encoding, "backslashreplace").decode(encoding)
