"""The text `name(key=value, ...)` that names a learner, network or game. It is parsed, never evaluated."""

import ast
import re
from itertools import accumulate
from typing import Any

from gcl_env.core.errors import InputError, shown

_WORDS = {"true": True, "false": False, "none": None}
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[][(){},]""")
_NAME_IN_FILE = re.compile(r"\.py:[A-Za-z_]\w*\s*(?=\(|$)")

MAX_DEPTH = 20
"""How deeply brackets, or lists, may be nested."""


def name_in(text: str) -> str:
    """What comes before the options. The path in `my (copy)/mine.py:Class` may have brackets of its own."""
    if found := _NAME_IN_FILE.search(text):
        path = text[: found.start()]
        is_an_option = "=" in path and sum(_step(token) for token in _TOKEN.findall(path)) > 0
        if not is_an_option:
            return text[: found.end()].strip()
    return text.partition("(")[0].strip()


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """Split `name(key=value, ...)` or a bare `name` into the name and its options."""
    name = name_in(text)
    _, bracket, rest = text.strip().removeprefix(name).partition("(")
    if not bracket:
        return name, {}
    _check_depth(bracket + rest)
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
    return name, options


def parse_value(text: str) -> Any:
    """A number, truth value, string, list or dict as Python writes it. Anything else stays text, in lists too."""
    _check_depth(text)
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
        depth += _step(token[0])
        if depth < 0:
            break
        if token[0] == "," and depth == 0:
            items.append(inside[start : token.start()])
            start = token.end()
    if depth:
        raise _malformed(text, "its brackets do not match")
    return [item for item in (*items, inside[start:]) if item.strip()]


def _step(token: str) -> int:
    return (token in "([{") - (token in ")]}")


def _check_depth(text: str) -> None:
    if any(depth > MAX_DEPTH for depth in accumulate(_step(token[0]) for token in _TOKEN.finditer(text))):
        raise InputError(f"cannot read {shown(text)}: its brackets are nested more than {MAX_DEPTH} deep")


def _malformed(text: str, reason: str) -> InputError:
    return InputError(f"cannot read {shown(text)}: {reason}. Write name or name(key=value, ...)")
