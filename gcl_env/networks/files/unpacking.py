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
from typing import IO, Any

from gcl_env.core.errors import InputError
from gcl_env.networks.files.foreign import refuse_binary
from gcl_env.networks.questions import USED_UP, Question, Settings, TooLarge, chosen_part

_OPENERS: dict[bytes, Callable[..., Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_NOTE = re.compile(
    r"(?i)(^|/)(__MACOSX/|\.[^./]|(read_?me|licen[cs]e|copying|citation|meta\.|ent\.)[^/]*$)|\.(md|html?|pdf|png|jpg|bib)$"
)
_NETWORK = re.compile(r"(?i)\.(gml|graphml|gexf|net|paj|mtx|edges|edgelist)$")
_FORMULA = re.compile(rb'<f(?=[ >])(?:(?<=(t="str")><f)|)[^>]*?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?')


def unpack(path: Path, settings: Settings, limit: int, workbook_limit: int) -> tuple[str, str, Settings]:
    """The text, the name of the innermost file, and the settings that are left: choosing a file uses up `part`."""
    check_size(path.stat().st_size, limit)
    try:
        with ExitStack() as stack:
            stream, name = _decompressed(stack.enter_context(path.open("rb")), path.name, limit)
            if members := _members(stream):
                names = [settings.part] if settings.part in members else _likely_networks(list(members))
                refuse_binary(b"\x93NUMPY" * names[0].endswith(".npy"))
                if settings.part in members or len(names) > 1:
                    names, settings = [names[chosen_part(names, "files", settings)]], settings._replace(part=USED_UP)
                name = names[0]
                size, open_member = members[name]
                check_size(size, limit)
                stream, name = _decompressed(stack.enter_context(open_member()), name, limit)
            if _start(stream).startswith(b"PK\3\4"):
                text = _sheet_as_csv(stream, settings, workbook_limit)
                return text, name, settings._replace(part=None, separator=settings.separator or "comma")
            return _decoded(stream, settings.encoding), name, settings
    except (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"it cannot be unpacked: {error}") from None


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"it holds more than {limit:,} bytes, the limit for such a file: pass a sparse matrix instead")


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(512)
    stream.seek(0)
    return start


def _decompressed(stream: IO[bytes], name: str, limit: int) -> tuple[IO[bytes], str]:
    opener = next((opener for mark, opener in _OPENERS.items() if re.match(mark, _start(stream))), None)
    if opener is None:
        return stream, name
    stream = opener(stream, "rb")
    check_size(stream.seek(limit + 1), limit)  # Unpacks that far at most, and keeps nothing.
    return stream, name.rpartition(".")[0] or name


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> io.BytesIO:
    """No more is unpacked than the header states. zipfile can hold to that only with the usual method."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is a zip file that is packed by another method than deflate: unpack it first")
    with archive.open(member) as stream:
        return io.BytesIO(stream.read(member.file_size + 1))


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
    return {each.filename: (each.file_size, partial(_unzipped, archive, each)) for each in files}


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
    formulas = [found for each in archive.infolist() for found in _FORMULA.findall(_unzipped(archive, each).getvalue())]
    # A program that cannot calculate stores no value, or 0 and a request to calculate.
    are_zero = {value for _, value in formulas} == {b"0"} and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if are_zero or (b"", b"") in formulas:
        raise InputError("its formulas have no stored values: open it in a spreadsheet program, and save it again")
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
    refuse_binary(start := _start(stream))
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
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) and encoding != "utf-16":
        raise Question(doubt, {"it was saved as Unicode text": {"encoding": "utf-16"}})
    if b"\0" not in start and encoding != "cp1252":
        raise Question(doubt, {"Windows saved it in a Western language": {"encoding": "cp1252"}})
    raise InputError(f"{doubt}. Give its encoding, or if it is a program's own format, export it as CSV or GraphML")
