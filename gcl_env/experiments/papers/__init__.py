"""The papers that `gcl-env reproduce` reruns.

Each is a module with `findings(comparison) -> Findings`, beside a study file of the same name. A module that needs
more than one study lists its `EXPERIMENTS` instead.
"""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from gcl_env.core.errors import unknown

if TYPE_CHECKING:
    from gcl_env.experiments.study.report.report import Figures

PAPERS = {
    "bao2018": "collective learning and imitation on a growing network",
    "bao2018_readings": "the same claims under other readings of that paper",
    "classics": "ten well-known results on cooperation and conventions, and who invades whom",
    "hou2021": "attention and imitation in the minefield",
    "shooter": "the same in a first-person shooter, with the extra shooter",
}
"""What each is about, by the name of its module."""
DEFAULT_PAPER = "bao2018"
OTHER_NAMES = {"coordination": "bao2018", "minefield": "hou2021"}


class Claim(NamedTuple):
    statement: str
    evidence: Sequence[str]
    """The measured figures, a line each. That of a check begins with its verdict."""
    verdict: str


class Findings(NamedTuple):
    claims: Sequence[Claim]
    figures: "Figures"
    method: str
    tables: Sequence[tuple[str, Sequence[str], Sequence[Sequence[object]]]] = ()
    """Each a heading, column names and rows."""


class Study(NamedTuple):
    file: Path
    changes: Mapping[str, Any] = MappingProxyType({})
    """Entries that take the place of the file's. Its `options` are added to."""


class Experiment(NamedTuple):
    findings: Callable[..., Findings]
    """Takes a comparison for each of the studies."""
    studies: Mapping[str, Study]
    """By their folders within the results. The first folder also gets the findings."""


def study_file(paper: str) -> Path:
    return Path(__file__).with_name(f"{_module_name(paper)}.toml")


def experiments(paper: str) -> Sequence[Experiment]:
    module = import_module(f"{__name__}.{_module_name(paper)}")
    return getattr(module, "EXPERIMENTS", None) or [Experiment(module.findings, {"": Study(study_file(paper))})]


def _module_name(paper: str) -> str:
    if (name := OTHER_NAMES.get(paper, paper)) not in PAPERS:
        raise unknown("paper", paper, PAPERS)
    return name
