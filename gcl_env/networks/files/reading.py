"""From a path to a graph: the limits, the text, and which reader gets it."""

import bz2
import gzip
import hashlib
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from gcl_env.config.errors import InputError
from gcl_env.config.paths import user_path
from gcl_env.networks.files import formats
from gcl_env.networks.files.edge_list import read_edge_list
from gcl_env.networks.files.pajek import read_pajek
from gcl_env.networks.listing import Listing
from gcl_env.networks.own import File

MAX_BYTES = 2_000_000_000
MAX_MARKUP_BYTES = 500_000_000
"""For GraphML, GEXF and GML, of which networkx builds a whole tree in memory."""

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_MARKUP = {
    r"<graphml\b": formats.read_graphml,
    r"<gexf\b": formats.read_gexf,
    r"^[ \t]*graph\s*\[": formats.read_gml,
}
_READERS = {r"^[ \t]*%+MatrixMarket\b": formats.read_matrix_market, r"^[ \t]*\*vertices\b": read_pajek, **_MARKUP}
"""By the mark that a format leaves near the top of a file. Suffixes say less: a .net may be an edge list."""
_TOP = 100_000

_IN_USE: WeakValueDictionary[str, File] = WeakValueDictionary()


def load(file: File) -> None:
    """Fill in the file's `graph` and `sha256`. All the scenarios of a study share one reading."""
    path = user_path(file.path)
    try:
        if not path.is_file():
            raise InputError("this is a folder, not a file" if path.is_dir() else "there is no such file")
        _check_size(path.stat().st_size, MAX_BYTES)
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if not digest.startswith(file.sha256 or ""):
            raise InputError(f"its SHA-256 starts {digest[:12]}, not {file.sha256}: it is another file, or has changed")
        key = repr(file.settings() | {"sha256": digest})
        known = _IN_USE.get(key)
        graph = known.graph if known else _listing(_text(path, file.encoding), file).to_graph(file.path)
    except (InputError, OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {file.path}: {error}") from None
    file.graph, file.sha256 = graph, digest[:12]
    _IN_USE[key] = file


def _text(path: Path, encoding: str) -> str:
    opener = _OPENERS.get(path.suffix.lower(), open)
    if opener is not open:
        with opener(path, "rb") as stream:
            _check_size(stream.seek(MAX_BYTES + 1), MAX_BYTES)  # Unpacks that far at most, and keeps nothing.
    advice = 'name its encoding, as in file(path=..., encoding="cp1252") or "utf-16", or export it as CSV in UTF-8'
    try:
        with opener(path, "rt", encoding=encoding) as stream:
            text = stream.read().removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"it is not {encoding} text: {advice}") from None
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}: {advice}") from None
    if "\0" in text:
        raise InputError(f"it holds NUL characters, so it is damaged or not {encoding} text: {advice}")
    return text


def _listing(text: str, file: File) -> Listing:
    for mark, reader in _READERS.items():
        if re.search(mark, text[:_TOP], re.IGNORECASE | re.MULTILINE):
            if mark in _MARKUP:
                _check_size(len(text), MAX_MARKUP_BYTES)
            return reader(text.split("\n", min(file.skip, len(text)))[-1])
    if re.match(r'\s*(<[?!]|\{|\[\s*[\[{"]|(strict |di)*graph\b.*\{\s)', text[:_TOP]):
        raise InputError(
            "it looks like XML, JSON or DOT. Accepted: edge lists, CSV, GraphML, GEXF, GML, Pajek and Matrix Market"
        )
    return read_edge_list(text, file)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it holds more than {limit:,} bytes, the limit for such a file: pass a sparse matrix instead")
