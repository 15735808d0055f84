"""The papers that `gcl-env reproduce` reruns. Each is a study file, and a module that judges its results.

A module has `findings(comparison) -> Findings`.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from gcl_env.studies.comparison import Comparison
    from gcl_env.studies.reporting.report import Figures


class Claim(NamedTuple):
    statement: str
    evidence: Sequence[str]
    """The measured figures, a line each."""
    verdict: str


class Findings(NamedTuple):
    claims: Sequence[Claim]
    figures: "Figures"
    method: str
    tables: Sequence[tuple[str, Sequence[str], Sequence[Sequence[Any]]]] = ()
    """Each a heading, column names and rows."""


def study_file(paper: str) -> Path:
    return Path(__file__).with_name(f"{paper}.toml")


def findings(paper: str, comparison: "Comparison") -> Findings:
    return import_module(f"{__name__}.{paper}").findings(comparison)
