"""The text `name(key=value, ...)` that names a learner, network or game. It is parsed, never evaluated."""

import ast
import re
from typing import Any

from gcl_env.errors import InputError, shown

_WORDS = {"true": True, "false": False, "none": None}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """Split `name(key=value, ...)` or a bare `name` into the name and its options."""
    name, bracket, rest = text.strip().partition("(")
    if not bracket:
        return name, {}
    if not rest.endswith(")"):
        raise _malformed(text, "it does not end with ')'")
    options: dict[str, Any] = {}
    for item in _split_at_commas(rest[:-1], text):
        key, equals, value = (piece.strip() for piece in item.partition("="))
        if not (key.isidentifier() and equals and value):
            raise _malformed(text, f"{item.strip()!r} is not key=value")
        if key in options:
            raise _malformed(text, f"{key} is given twice")
        options[key] = parse_value(value)
    return name.strip(), options


def parse_value(text: str) -> Any:
    """A number, truth value, string, list or dict as Python writes it. Anything else stays text, in lists too."""
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return [parse_value(item) for item in _split_at_commas(text[1:-1], text)]
    return _WORDS.get(text.lower(), text)


def format_call(name: str, options: dict[str, str]) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in options.items())})" if options else name


def reads_back(text: str) -> bool:
    """Whether text needs no quotes as the value of an option."""
    try:
        return parse_call(f"name(key={text})")[1] == {"key": text}
    except InputError:
        return False


def _split_at_commas(inside: str, text: str) -> list[str]:
    # Python's own parser would refuse `exploration=global`, a keyword, and bare file paths.
    items, start, depth = [], 0, 0
    for token in _TOKEN.finditer(inside):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0:
            break
        if token[0] == "," and depth == 0:
            items.append(inside[start : token.start()])
            start = token.end()
    if depth:
        raise _malformed(text, "its brackets do not match")
    return [item for item in (*items, inside[start:]) if item.strip()]


def _malformed(text: str, reason: str) -> InputError:
    return InputError(f"cannot read {shown(text)}: {reason}. Write name or name(key=value, ...)")
