"""From a file on disk to text, through compression, archives and workbooks. Nothing is written to disk."""

import bz2
import csv
import gzip
import io
import lzma
import re
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from gcl_env.core.errors import InputError
from gcl_env.networks.settings import USED_UP, Answers, Question, Settings, chosen_part

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NOTE = re.compile(
    r"(?i)(^|/)(__MACOSX/|\.[^./]|(read_?me|licen[cs]e|copying|citation|meta\.|ent\.)[^/]*$)|\.(md|html?|pdf|png|jpg|bib)$"
)
_NETWORK = re.compile(r"(?i)\.(gml|graphml|gexf|net|paj|mtx|edges|edgelist)$")
_BINARY = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook: save it as .xlsx or CSV",
    b"PAR1": "a Parquet file: pass pandas.read_parquet(path) as the network",
    b"\x93NUMPY": "a NumPy array: pass numpy.load(path) as the network",
    b"MATLAB 5": "a MATLAB file: pass the matrix from scipy.io.loadmat(path) as the network",
    b"RDX": "R data: load it in R, and save it with write.csv or igraph's write_graph(g, path, 'graphml')",
}


class Content(NamedTuple):
    text: str
    name: str
    """That of the innermost file."""
    settings: Settings
    """Those left for the reader. An archive of several files or a workbook uses up `part`."""


def unpack(path: Path, settings: Settings, limit: int, workbook_limit: int) -> Content:
    try:
        with ExitStack() as stack:
            stream, name = _decompressed(stack.enter_context(path.open("rb")), path.name, limit)
            if members := _members(stream):
                names = [settings.part] if settings.part in members else _likely_networks(list(members))
                if settings.part in members or len(names) > 1:
                    names, settings = [names[chosen_part(names, "files", settings)]], settings._replace(part=USED_UP)
                name = names[0]
                size, open_member = members[name]
                check_size(size, limit)
                stream, name = _decompressed(stack.enter_context(open_member()), name, limit)
            if _start(stream).startswith(b"PK\3\4"):
                text = _sheet_as_csv(stream, settings, workbook_limit)
                return Content(text, name, settings._replace(part=None, separator=settings.separator or "comma"))
            return Content(_decoded(stream, settings.encoding), name, settings)
    except (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"it cannot be unpacked: {error}") from None


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it holds more than {limit:,} bytes, the limit for such a file: pass a sparse matrix instead")


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def _decompressed(stream: IO[bytes], name: str, limit: int) -> tuple[IO[bytes], str]:
    stem, dot, suffix = name.rpartition(".")
    if (opener := _OPENERS.get(dot + suffix.lower())) is None:
        return stream, name
    stream = opener(stream, "rb")
    check_size(stream.seek(limit + 1), limit)  # Unpacks that far at most, and keeps nothing.
    return stream, stem


def _members(stream: IO[bytes]) -> dict[str, tuple[int, Callable[[], Any]]]:
    """The size of each file in an archive, and what opens it. A workbook is no archive."""
    start = _start(stream)
    if start[257:262] == b"ustar" and b"\0" in start:
        tar = tarfile.TarFile(fileobj=stream)
        return {each.name: (each.size, partial(tar.extractfile, each)) for each in tar if each.isfile()}
    if not start.startswith(b"PK\3\4"):
        return {}
    archive = zipfile.ZipFile(stream)
    if {"xl/workbook.xml", "mimetype"} & set(archive.namelist()):
        return {}
    files = [each for each in archive.infolist() if not each.is_dir()]
    return {each.filename: (each.file_size, partial(archive.open, each)) for each in files}


def _likely_networks(names: list[str]) -> list[str]:
    """Without notes, and without such files as `karate.txt` that describe a `karate.gml`."""
    names = [name for name in names if not _NOTE.search(name)] or names
    networks = [name for name in names if _NETWORK.search(name)]
    if len(networks) != 1:
        return names
    companion = re.escape(str(PurePosixPath(networks[0]).with_suffix(""))) + r"(\.\w+|_(node)?names?\.txt)"
    return networks + [name for name in names if not re.fullmatch(companion, name)]


def _sheet_as_csv(stream: IO[bytes], settings: Settings, limit: int) -> str:
    import openpyxl

    archive = zipfile.ZipFile(stream)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("it is an OpenDocument file or an archive within an archive: save it as .xlsx, or unpack it")
    check_size(sum(each.file_size for each in archive.infolist()), limit)
    text = io.StringIO()
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern styles.
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
            sheets = [sheet for sheet in sheets if any(cell is not None for row in sheet.values for cell in row)]
            writer = csv.writer(text, lineterminator="\n")
            for row in sheets[chosen_part([sheet.title for sheet in sheets], "sheets", settings)].values:
                writer.writerow(row)
                check_size(text.tell(), limit)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file openpyxl raises errors of many kinds.
        raise InputError(f"it is not a valid workbook ({type(error).__name__}: {error})") from None
    table = text.getvalue()
    margin = min((len(commas[1]) for commas in re.finditer(r"(?m)^(,*+)[^\n]", table)), default=0)
    return re.sub(rf"(?m)^,{{{margin}}}", "", table) if margin else table  # Empty columns at the left.


def _decoded(stream: IO[bytes], encoding: str) -> str:
    start = _start(stream)
    answers: Answers = {"it was saved as Unicode text": {"encoding": "utf-16"}}
    try:
        with io.TextIOWrapper(stream, encoding) as reader:
            text = reader.read().removeprefix("\ufeff")
        if "\0" not in text:
            return text
        doubt = f"it holds NUL characters, so it is damaged or not {encoding} text"
    except UnicodeError:
        doubt = f"it is not {encoding} text"
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16") from None
    for mark, form in _BINARY.items():
        if start.startswith(mark):
            raise InputError(f"it is {form}")
    raise Question(
        doubt, answers if b"\0" in start else {"Windows saved it in a Western language": {"encoding": "cp1252"}}
    )
