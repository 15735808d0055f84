"""Printing on terminals and into files whose encoding, such as cp1252, lacks the signs of the equations."""

import codecs
import io
import sys
import unicodedata
from typing import Any

_SIGNS = {"≥": ">=", "≤": "<=", "∧": "^", "·": "*", "×": "x", "±": "+/-", "²": "^2", "…": "...", "→": "->"}


def spell_out_missing_signs() -> None:
    codecs.register_error("gcl-env", _spelled_out)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="gcl-env")


def _spelled_out(error: Any) -> tuple[str, int]:
    sign = error.object[error.start]
    name = unicodedata.name(sign, "")
    unaccented = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode()
    other = name.split()[-1].lower() if name.startswith("GREEK") else unaccented or ascii(sign)[1:-1]
    return _SIGNS.get(sign, other), error.start + 1
