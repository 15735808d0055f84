"""The text of a table, cut into rows and cells."""

import csv
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.networks.listing import WEIGHT_WORDS
from gcl_env.networks.questions import Question, Settings

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
SAMPLE_ROWS = 100
NUMBER = r"^[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?$"
UNIX_TIME = r"^1\d{9}(\d{3})?(\.\d+)?$"
GAP = r"^(|NA|NaN|nan|[nN]/[aA]|NULL|null|None|<NA>|#[A-Z/0]+[!?]|#N/A)$"


@dataclass
class Rows:
    """Row r comes from line `numbers[r]`, and holds `cells[starts[r]:ends[r]]`."""

    lines: pa.Array
    cells: pa.Array
    numbers: Ints
    starts: Ints
    ends: Ints
    widths: Ints
    """The number of cells in each row, less empty ones at its end."""
    _encoded: tuple[list[int], pa.Array] = ([], None)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Any) -> "Rows":
        per_row = self.numbers, self.starts, self.ends, self.widths
        return Rows(self.lines, self.cells, *(values[chosen] for values in per_row))

    @property
    def width(self) -> int:
        return int(self.widths.max(initial=0))

    def row(self, row: int, whole: bool = False) -> list[str]:
        return self.cells[self.starts[row] : self.ends[row]].to_pylist()[: None if whole else self.widths[row]]

    def column(self, column: int) -> pa.Array:
        return self.block(column, column + 1)

    def block(self, first: int, end: int) -> pa.Array:
        """The cells of a range of columns, row after row."""
        columns = np.arange(first, end, dtype=self.starts.dtype)
        places, is_absent = (self.starts[:, None] + columns).ravel(), (self.widths[:, None] <= columns).ravel()
        return (
            self.cells.take(pa.array(places, mask=is_absent)).fill_null("")
            if is_absent.any()
            else self.cells.take(places)
        )

    def encoded(self, columns: list[int]) -> tuple[pa.Array, Ints]:
        """The different values in these columns, and for each column and row the number of its value."""
        if self._encoded[0] != columns:
            self._encoded = columns, pa.concat_arrays(list(map(self.column, columns))).dictionary_encode()
        return self._encoded[1].dictionary, self._encoded[1].indices.to_numpy().reshape(len(columns), -1)

    def line(self, row: Any) -> str:
        return self.lines[self.numbers[row] - 1].as_py()

    def place(self, row: Any) -> str:
        """How messages call a row."""
        return f"line {self.numbers[row]} ({shown(self.line(row))})"


def matching(texts: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _holds(texts: pa.Array, sign: str) -> bool:
    """A quick look at the bytes of all the texts at once."""
    return sign.encode() in bytes(texts.buffers()[2] or b"")


def as_numbers(cells: pa.Array) -> Floats:
    """NaN stands for a gap, for other text, and for 1,200 or 1.200 where the mark may set off thousands."""
    cells = pc.replace_substring(cells, "−", "-") if _holds(cells, "−") else cells
    is_number = matching(cells, NUMBER)
    numbers, digits = np.full(len(cells), np.nan), cells.filter(is_number)
    has_commas = _holds(digits, ",")
    numbers[is_number] = (pc.replace_substring(digits, ",", ".") if has_commas else digits).cast(pa.float64())
    if has_commas and len(commas := digits.filter(pc.match_substring(digits, ","))):
        thousands = r"^[1-9]\d*[.,]\d{3}$" if matching(commas, r"^[1-9]\d*,\d{3}$").all() else r"^[1-9]\d*\.\d{3}$"
        numbers[matching(cells, thousands)] = np.nan
    rest = pc.ascii_lower(cells.filter(~is_number))
    words = {word: weight for word, weight in WEIGHT_WORDS.items() if word != "-" or rest.index("+").as_py() >= 0}
    numbers[~is_number] = pa.array(words.values()).take(pc.index_in(rest, pa.array(words, rest.type))).fill_null(np.nan)
    return numbers


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def are_default(names: list[str]) -> bool:
    """Whether these are a program's own labels, such as 0, 1, 2 or V1, V2, V3."""
    numbers = [re.sub("^(v|x|id|node)", "", key(name)) for name in names]
    return any(numbers == [str(start + step) for step in range(len(names))] for start in (0, 1))


def cut_into_rows(text: str, settings: Settings) -> Rows:
    """All rows but empty ones and comments."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    is_filled = ~matching(lines, r'^[\s,;|"]*$')
    is_filled[: settings.skip] = False
    is_comment = np.zeros(len(lines), bool)
    if settings.comments is not False and ("#" in text or "%" in text):
        is_comment = is_filled & matching(lines, r"^\s*[#%]")
    if '"' in text:
        quotes = pc.count_substring(lines, '"').to_numpy() * (np.cumsum(is_filled & ~is_comment) > 0)
        is_in_cell = ((np.cumsum(quotes) - quotes) % 2 == 1) & (quotes.sum() % 2 == 0)
        is_filled, is_comment = is_filled | is_in_cell, is_comment & ~is_in_cell
    numbers: Ints = np.flatnonzero(is_filled & ~is_comment) + 1
    if len(numbers) == 0:
        raise InputError("it holds no edges")
    kept = lines.take(numbers - 1)
    if kept[-1].as_py().rstrip().endswith("}"):  # networkx ends each line with a dict of the edge's attributes.
        kept = pc.replace_substring_regex(kept, r"[\s,;|]\{('.*)?\}\s*$", "")
    separator = SEPARATORS[settings.separator or _commonest_separator(kept[:SAMPLE_ROWS].to_pylist())]
    if settings.comments is None and is_comment.any():
        _check_comments(lines, np.flatnonzero(is_comment) + 1, numbers[0], kept, separator)
    split, numbers = _split(kept, numbers, separator)

    cells, offsets = pc.utf8_trim_whitespace(split.flatten()), split.offsets.to_numpy()
    is_filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    last_filled = np.maximum.reduceat(np.arange(1, len(cells) + 1, dtype=offsets.dtype) * is_filled, offsets[:-1])
    return Rows(lines, cells, numbers, offsets[:-1], offsets[1:], np.maximum(last_filled - offsets[:-1], 0))


def _check_comments(lines: pa.Array, numbers: Ints, top: int, data: pa.Array, separator: str) -> None:
    """Names may start as comments do: `#tag`, or `# 1 fan` on a line that has the cells of a row."""
    comments, is_below_top = lines.take(numbers - 1), numbers > top
    odd, row = matching(comments, r"^\s*[#%][\pL\pN]"), data[-1].as_py()
    odd &= is_below_top | (odd.any() and matching(data, r"[\s,;|][#%][\pL\pN]").any())
    if separator != " " and not re.match(r"(\W*\d+\b){2}", row):
        is_remark = matching(comments, r"(?i)^\W*(from|source|node)" + ("" if ", " in row else "|, ")) & ~is_below_top
        odd |= (pc.count_substring(comments, separator).to_numpy() == row.count(separator)) & ~is_remark
    if odd.any():
        answers = {"such lines are comments": {"comments": True}, "such lines are edges": {"comments": False}}
        line = f"line {numbers[odd][0]} ({shown(comments[odd.argmax()].as_py())})"
        raise Question(f"{line} may be a comment or an edge", answers)


def _commonest_separator(sample: list[str]) -> str:
    bare = [re.sub(r'"[^"]*"', "x", line) for line in sample]
    if all(re.fullmatch(r" *([\d.eE+-]++ *+\t?+ *+)+|\d+ \d+ -?\d+,\d+", line) for line in bare):
        return "space"  # Numbers alone, so any mix of tabs and spaces will do.
    lines_with = {name: sum(sign in line for line in bare) for name, sign in SEPARATORS.items() if name != "space"}
    commonest = max(lines_with, key=lines_with.__getitem__)
    return commonest if 2 * lines_with[commonest] >= len(bare) else "space"


def _split(lines: pa.Array, numbers: Ints, separator: str) -> tuple[pa.Array, Ints]:
    """The cells of each row, and its line number. A quoted cell may span lines, and its row then has the last."""
    if separator == " ":
        lines = pc.ascii_trim_whitespace(lines)
    if not _holds(lines, '"'):
        return (pc.ascii_split_whitespace(lines) if separator == " " else pc.split_pattern(lines, separator)), numbers
    cell = f'("[^"{separator}]*"|[^"{separator}]*)'
    if separator != " " and matching(lines, f"^{cell}([{separator}]{cell})*$").all():
        return _split(pc.replace_substring(lines, '"', ""), numbers, separator)  # Quotes like R's protect nothing.
    texts = pc.utf8_rtrim(pc.replace_substring(lines, "\t", " ") if separator == " " else lines, " ").to_pylist()
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = {reader.line_num - 1: "\0".join(row) for row in reader}  # noqa: B035 (the line number moves on)
    except csv.Error as error:
        raise InputError(f"a quote on or above line {numbers[reader.line_num - 1]} is out of place: {error}") from None
    return pc.split_pattern(pa.array(rows.values(), pa.large_string()), "\0"), numbers[list(rows)]
