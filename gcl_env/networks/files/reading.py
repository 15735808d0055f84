"""From a path to a listing: the limits, and which reader gets the text."""

import hashlib
import re
from pathlib import Path

from gcl_env.core.errors import InputError
from gcl_env.networks.files import markup, minor_formats
from gcl_env.networks.files.foreign import refuse_foreign
from gcl_env.networks.files.pajek import read_pajek
from gcl_env.networks.files.ucinet import read_dl
from gcl_env.networks.files.unpacking import check_size, unpack
from gcl_env.networks.listing import Listing
from gcl_env.networks.questions import Question, Settings
from gcl_env.networks.tables.reading import read_table
from gcl_env.networks.trying import MAX_TRIED_BYTES, tried

MAX_BYTES = 2_000_000_000
MAX_MARKUP_BYTES = 500_000_000
"""For the formats of which a whole tree of objects is built in memory, and for workbooks."""

_MARKUP = {
    r'\A\s*(\{|\[\s*[\[{"])': markup.read_json,
    r"<(graphml|gexf)\b": markup.read_xml,
    r'^[ \t]*(\w+ +("[^"\n]*"|[\d.]+) +){0,9}graph\s*\[(?=(?:\s|#.*)*+(\w+[\s\[]|\]))': markup.read_gml,
    r"\A\s*dl[\s,:]+((n[rcm]?|nrel|format)\s*=|n[rcm]? +\d+[\s,]+(format|labels|data|diagonal|n[rcm]))": read_dl,
    r"^[ \t]*nodedef>": minor_formats.read_gdf,
}
_READERS = {r"^[ \t]*%+MatrixMarket\b": minor_formats.read_matrix_market, r"^[ \t]*\*vertices\b": read_pajek, **_MARKUP}
"""By the mark that a format leaves near the top of a file. Suffixes say less: a .net may be an edge list."""
_TOP = 100_000


def fingerprint(path: Path, expected: str | None) -> str:
    """The file's SHA-256, which must start as expected."""
    if not path.is_file():
        raise InputError("this is a folder, not a file" if path.is_dir() else "there is no such file")
    check_size(path.stat().st_size, MAX_BYTES)
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if not digest.startswith(expected or ""):
        raise InputError(f"its SHA-256 starts {digest[:12]}, not {expected}: it is another file, or has changed")
    return digest


def read_file(path: Path, settings: Settings) -> Listing:
    try:
        return _read(path, settings, MAX_BYTES)
    except Question as question:
        question.answers = dict(tried(question.answers, lambda each: _read(path, each, MAX_TRIED_BYTES), settings))
        raise


def _read(path: Path, settings: Settings, limit: int) -> Listing:
    text, name, settings = unpack(path, settings, limit, min(limit, MAX_MARKUP_BYTES))
    body = text.split("\n", min(settings.skip, len(text)))[-1]
    top, suffix = body[:_TOP], Path(name).suffix.lower()
    refuse_foreign(top, str(path) if name == path.name else name, is_packed=name != path.name)
    for mark, reader in _READERS.items():
        if re.search(mark, top, re.IGNORECASE | re.MULTILINE):
            check_size(len(text), MAX_MARKUP_BYTES if mark in _MARKUP else MAX_BYTES)
            try:
                return reader(body, settings)
            except RecursionError:
                raise InputError("it is nested too deeply") from None
    if settings.format == "lgl" or (settings.format is None and suffix == ".lgl"):
        return minor_formats.read_lgl(body)
    if settings.format is None and settings.columns is None:
        if settings.comments is None and minor_formats.may_be_lgl(top):
            answers = {"each `# name` stands above that node's neighbors": {"format": "lgl"}}
            raise Question("it may be LGL", answers | {"those lines are comments": {"comments": True}})
        if settings.header is None and (metis := minor_formats.find_metis(body)):
            return metis
        if suffix == ".adjlist" or re.match(r"#.*\n# GMT .*\n#", top):  # networkx's heading.
            settings = settings._replace(format="adjacency_list")
    return read_table(text, settings)
