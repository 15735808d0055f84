"""Which reader gets a table, be it a file's text or a data frame."""

import re
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from gcl_env.core.errors import InputError
from gcl_env.networks.listing import Listing, list_matrix
from gcl_env.networks.questions import Question, Settings, advice
from gcl_env.networks.tables.header import named_ends
from gcl_env.networks.tables.lists import KONECT, read_adjacency_list, read_edge_list, read_konect
from gcl_env.networks.tables.matrix import check_no_totals, find_matrix
from gcl_env.networks.tables.rows import cut_into_rows
from gcl_env.networks.trying import MAX_TRIED_BYTES, tried

if TYPE_CHECKING:
    import pandas as pd


def read_table(text: str, settings: Settings) -> Listing:
    form = settings.format or ("edge_list" if settings.columns or settings.weight else None)
    top = [line[:100] for line in text[:100_000].split("\n")[settings.skip :] if re.match(r"\s*[^\s#%]", line)][:100]
    has_commas = any("," in line for line in top)
    if form in (None, "adjacency_list") and all(re.match(r"[^,;:{]+:(\s|$)[^:]*$", line) for line in top):  # a: b, c
        text, form = re.sub(r"(?m):(?=\s|$)", "," if has_commas else " ", text), "adjacency_list"
    if form in (None, "adjacency_list") and has_commas and all(re.fullmatch(r"\d+(\t[\d, ]*)?", line) for line in top):
        text, form = text.replace("\t", ","), "adjacency_list"
    try:
        rows = cut_into_rows(text, settings)
        if form in (None, "edge_list") and settings.columns in (None, [1, 2]) and (head := KONECT.match(text)):
            return read_konect(rows, head, settings)
        if form == "adjacency_list":
            return read_adjacency_list(rows, settings)
        may_be_matrix = form != "edge_list" and not settings.columns and (form or not named_ends(rows.row(0), False))
        return (may_be_matrix and find_matrix(rows, settings)) or read_edge_list(rows, settings)
    except Question as question:
        question.first_rows = top[:4]
        raise


def read_frame(frame: "pd.DataFrame") -> Listing:
    """A matrix whose index and columns agree keeps its labels. Any other frame is read as its CSV file would be."""
    from pandas.api.types import is_integer_dtype

    rows, columns = list(frame.index[: frame.shape[1] + 1]), list(map(str, frame.columns))
    # read_csv leaves the numbers above a matrix as text. A short edge list without names is square by chance.
    is_square = len(set(columns)) == len(columns) and sorted(map(str, rows)) == sorted(columns)
    # Row numbers say nothing, but another index may hold nodes.
    index = frame.index.names != [None] or not is_integer_dtype(frame.index)
    index |= all(map(str.isdigit, columns)) and columns != list(map(str, range(len(columns))))
    settings, text = Settings(header=True, comments=False, separator="comma"), ""
    try:
        if is_square and rows not in ([], [0, 1], [0, 1, 2], [0, 1, 2, 3]):
            check_no_totals(columns)
            place = {name: column for column, name in enumerate(columns)}
            matrix = frame.iloc[:, [place[str(row)] for row in rows]].to_numpy()
            return list_matrix(matrix, "data frame (adjacency matrix)", rows)
        listing = read_table(text := frame.to_csv(index=index, lineterminator="\n"), settings)
        return replace(listing, form=f"data frame ({listing.form})")
    except InputError as error:
        tip = ""
        if isinstance(error, Question) and len(text) <= MAX_TRIED_BYTES:
            error.answers = dict(tried(error.answers, partial(read_table, text), settings))
        if isinstance(error, Question) and error.answers:
            tip = f". Name any ends source and target, or save it with to_csv('network.csv', index={index})"
        raise InputError(f"cannot read the data frame: {error}{tip}{advice(error, 'network.csv', settings)}") from None
