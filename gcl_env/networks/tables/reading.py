"""Which reader gets a table, be it a file's text or a data frame."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gcl_env.core.errors import InputError, counted
from gcl_env.networks.listing import Listing, list_matrix
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.adjacency_list import (
    is_adjacency_list,
    read_adjacency_list,
    with_one_separator,
)
from gcl_env.networks.tables.edge_list import KONECT, read_edge_list, read_konect
from gcl_env.networks.tables.matrix import find_matrix, read_two_mode
from gcl_env.networks.tables.rows import cut_into_rows

if TYPE_CHECKING:
    import pandas as pd

MAX_TRIED_CHARACTERS = 2_000_000
"""In a longer table the answers to a question are not tried, so that the refusal stays quick."""


def read_table(text: str, settings: Settings) -> Listing:
    try:
        return _read(text, settings)
    except Question as question:
        lines = text[:100_000].split("\n")[settings.skip :]
        question.first_rows = [line[:100] for line in lines if re.match(r"\s*[^\s#%]", line)][:4]
        if len(text) <= MAX_TRIED_CHARACTERS:
            question.answers = dict(_tried(question.answers, text, settings))
        raise


def _tried(answers: Answers, text: str, settings: Settings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each answer that the table allows, with the size of the graph that it gives."""
    for case, answer in answers.items():
        try:
            graph = _read(text, settings._replace(**answer)).simple_graph()
            yield f"{case} ({counted(graph.n_agents, 'node')}, {counted(graph.n_edges, 'edge')})", answer
        except Question:
            yield f"{case} (another question follows)", answer
        except InputError:
            continue


def _read(text: str, settings: Settings) -> Listing:
    form = settings.format or ("edge_list" if settings.columns or settings.weight else None)
    if form in (None, "adjacency_list") and (plain := with_one_separator(text)):
        text, form = plain, "adjacency_list"
    rows = cut_into_rows(text, settings)
    if form in (None, "edge_list") and not settings.columns and (head := KONECT.match(text)):
        return read_konect(rows, head, settings)
    if form == "two_mode" and not settings.columns:
        return read_two_mode(rows, settings)
    if form in (None, "matrix") and (matrix := find_matrix(rows, settings)):
        return matrix
    if form == "adjacency_list" or (form is None and is_adjacency_list(rows)):
        return read_adjacency_list(rows, settings)
    return read_edge_list(rows, settings)


def read_frame(frame: "pd.DataFrame") -> Listing:
    """A matrix whose index and columns agree keeps its labels. Any other frame is read as its CSV file would be."""
    import pandas as pd

    rows, columns = list(frame.index[: frame.shape[1] + 1]), list(map(str, frame.columns))
    is_numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    # read_csv leaves the numbers above a matrix as text. A short edge list without names is square by chance.
    is_square = len(set(columns)) == len(columns) and sorted(map(str, rows)) == sorted(columns)
    if is_square and rows not in ([], [0, 1], [0, 1, 2], [0, 1, 2, 3]):
        place = {name: column for column, name in enumerate(columns)}
        matrix = frame.iloc[:, [place[str(row)] for row in rows]].to_numpy()
        return list_matrix(matrix, "data frame (adjacency matrix)", rows)
    index = not is_numbered  # Row numbers say nothing, but another index may hold nodes.
    known: dict[str, Any] = {"header": True, "comments": False, "separator": "comma"}
    try:
        listing = read_table(frame.to_csv(index=index, lineterminator="\n"), Settings(**known))
    except Question as question:
        answers = {case: {"path": "network.csv"} | known | answer for case, answer in question.answers.items()}
        if not answers:
            raise
        first = next(iter(answers.values()))
        tip = "Name the ends source and target" if "columns" in first and "format" not in first else "Change the frame"
        raise Question(f"{question}. {tip}, or save it with to_csv('network.csv', index={index})", answers) from None
    return replace(listing, form=f"data frame ({listing.form})")
