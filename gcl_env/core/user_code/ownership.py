"""Telling users' code from this library's."""

import sys
from functools import lru_cache
from pathlib import Path

PACKAGES = "gcl_env", "learners"
_ROOT = Path(__file__).parents[3]


def is_ours(kind: type) -> bool:
    """It goes by where the file lies, since a user may well have a `learners.py` or a folder `learners`."""
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file is not None and is_our_file(file)


@lru_cache(1000)
def is_our_file(file: str) -> bool:
    return any(Path(file).resolve().is_relative_to((_ROOT / package).resolve()) for package in PACKAGES)
