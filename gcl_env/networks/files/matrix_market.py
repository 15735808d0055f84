"""Matrix Market files, which SciPy reads."""

import io
import re

from gcl_env.core.errors import InputError
from gcl_env.networks.listing import Listing, list_matrix, list_two_mode
from gcl_env.networks.settings import TWO_MODE, Question, Settings

_SIZES_IN_COMMENT = re.compile(r"(?:%.*\n)*?(%+)[ \t]*\d+[ \t]+\d+[ \t]+(\d+)[ \t]*\n(?!%)")


def read_matrix_market(text: str, settings: Settings) -> Listing:
    from scipy.io import mminfo, mmread

    # Network Repository may write the banner with one percent sign, and the sizes with one too.
    text = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", text, count=1, flags=re.IGNORECASE)
    sizes = _SIZES_IN_COMMENT.match(text)
    if sizes and text[sizes.end() :].strip().count("\n") + 1 == int(sizes[2]):
        text = text[: sizes.start(1)] + text[sizes.end(1) :].lstrip()
    content = text.encode() + b"\n"
    try:
        entries = mminfo(io.BytesIO(content))[2]
        if entries > len(content):  # SciPy would set memory aside for them all.
            raise ValueError(f"it announces {entries:,} entries, and is too short to hold them")
        matrix = mmread(io.BytesIO(content))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"it is not valid Matrix Market ({error})") from None
    if settings.format == "two_mode":
        return list_two_mode(matrix, "two-mode Matrix Market")
    if matrix.shape[0] != matrix.shape[1]:
        raise Question(f"an adjacency matrix must be square, but this one's shape is {matrix.shape}", TWO_MODE)
    return list_matrix(matrix, "Matrix Market", range(1, matrix.shape[0] + 1))
