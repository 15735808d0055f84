"""Which reader gets a table, be it a file's text or a data frame."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from gcl_env.coordination.networks.listing import Listing, list_matrix
from gcl_env.coordination.networks.settings import Question, Settings
from gcl_env.coordination.networks.tables.adjacency_list import is_adjacency_list, read_adjacency_list
from gcl_env.coordination.networks.tables.edge_list import read_edge_list
from gcl_env.coordination.networks.tables.konect import KONECT, read_konect
from gcl_env.coordination.networks.tables.layout import find_layout
from gcl_env.coordination.networks.tables.matrix import find_matrix, read_two_mode
from gcl_env.coordination.networks.tables.rows import cut_into_rows

if TYPE_CHECKING:
    import pandas as pd


def read_table(text: str, settings: Settings) -> Listing:
    try:
        return _read(text, settings)
    except Question as question:
        lines = text[:100_000].split("\n")[settings.skip :]
        question.first_rows = [line[:100] for line in lines if re.match(r"\s*[^\s#%]", line)][:4]
        raise


def _read(text: str, settings: Settings) -> Listing:
    rows = cut_into_rows(text, settings)
    form = settings.format or ("edge_list" if settings.columns or settings.weight else None)
    if form in (None, "edge_list") and not settings.columns and (head := KONECT.match(text)):
        return read_konect(rows, head, settings)
    if form == "two_mode":
        return read_two_mode(rows, settings)
    if form in (None, "matrix") and (matrix := find_matrix(rows, settings)):
        return matrix
    if form == "adjacency_list" or (form is None and is_adjacency_list(rows)):
        return read_adjacency_list(rows, settings)
    return read_edge_list(find_layout(rows, settings), settings)


def read_frame(frame: "pd.DataFrame") -> Listing:
    """A matrix whose index and columns agree keeps its labels. Any other frame is read as its CSV file would be."""
    import pandas as pd

    rows, columns = frame.index, frame.columns
    is_numbered = rows.names == [None] and pd.api.types.is_integer_dtype(rows)
    is_square = rows.is_unique and len(rows) == len(columns) and set(rows) == set(columns)
    if is_square and not (is_numbered and len(rows) < 5 and list(rows) == list(range(len(rows)))):
        return list_matrix(frame.loc[:, list(rows)].to_numpy(), "data frame (adjacency matrix)", list(rows))
    # Row numbers say nothing, but other indexes may hold the nodes of a matrix or the ends of edges.
    index = not is_numbered
    try:
        listing = read_table(
            frame.to_csv(index=index, lineterminator="\n"), Settings(header=True, comments=False, separator="comma")
        )
    except Question as question:
        given = {"path": "network.csv", "header": True, "comments": False}
        saving = f", then after to_csv('network.csv', index={index})"
        question.answers = {case + saving: given | answer for case, answer in question.answers.items()}
        raise
    return replace(listing, form=f"data frame ({listing.form})")
