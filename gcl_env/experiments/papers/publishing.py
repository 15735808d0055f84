"""A reproduction's findings, for the terminal and the report."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import pandas as pd
from tabulate import tabulate

from gcl_env.core.stats.text import sections, table
from gcl_env.experiments.papers import Findings
from gcl_env.experiments.papers.judging import FAILS, HOLDS, UNDECIDED
from gcl_env.experiments.study.report.replays import replay_sections
from gcl_env.experiments.study.report.report import write_report
from gcl_env.experiments.study.storage.tables import write_csv

if TYPE_CHECKING:
    from gcl_env.experiments.study.comparison import Comparison


def publish_findings(comparison: "Comparison", found: Findings) -> None:
    rows = [[claim.verdict, claim.statement, "; ".join(claim.evidence)] for claim in found.claims]
    headers = ["verdict", "claim", "measured"]
    write_csv(pd.DataFrame(rows, columns=headers), comparison.folder / "claims.csv")
    comparison.to_csv(comparison.folder, statistics=False)
    cells = [[_lines([claim.verdict]), escape(claim.statement), _lines(claim.evidence)] for claim in found.claims]
    tables = [("Claims", tabulate(cells, headers, "unsafehtml", disable_numparse=True))]
    tables += [(heading, table(body, names, html=True)) for heading, names, body in found.tables]
    write_report(comparison, [_score(found)], tables, found.figures, found.method)


def findings_in_words(comparison: "Comparison", found: Findings) -> str:
    title = f"{comparison.manifest['title']}: {comparison.manifest['runs']:,} runs of each condition"
    tables = [part for heading, names, rows in found.tables for part in (heading, table(rows, names))]
    claims = [
        "\n".join([f"{claim.verdict.upper()}: {claim.statement}", *(f"    {line}" for line in claim.evidence)])
        for claim in found.claims
    ]
    closing = [f"{_score(found)} {found.method}", *comparison.notes(), *replay_sections(comparison)]
    return sections([title, *tables, *claims, *closing])


def _lines(lines: Sequence[str]) -> str:
    """As HTML, in which those that fail stand out."""
    return "".join(f'<div class="{"fails" * line.startswith(FAILS)}">{escape(line)}</div>' for line in lines)


def _score(found: Findings) -> str:
    counts = Counter(claim.verdict for claim in found.claims)
    undecided = f" These runs leave {counts[UNDECIDED]} undecided." if counts[UNDECIDED] else ""
    return (
        f"The data bear out {counts[HOLDS]} of {len(found.claims)} claims, and contradict {counts[FAILS]}.{undecided}"
    )
