"""Archives and workbooks."""

import gzip
import io
import re
import shutil
import struct
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest
from network_checks import advice, contents, expected

from gcl_env.core.errors import InputError
from gcl_env.networks.files import reading

EDGES, PATH = b"1 2\n2 3\n", expected([(1, 2), (2, 3)])
TABLE = pd.DataFrame({"source": [1, 2], "target": [2, 3]})


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, startrow=1, startcol=2)
    return content.getvalue()


@pytest.fixture(params=["zip", "gztar", "bztar", "tar"])
def packed(request, tmp_path):
    def packed(files):
        (folder := tmp_path / "data").mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return shutil.make_archive(tmp_path / "archive", request.param, tmp_path, "data")

    return packed


@pytest.mark.parametrize(
    "files",
    [
        {"edges.txt": EDGES, "README.txt": b"4 5\n", "._edges.txt": b"\0", "LICENSE": b"Free"},
        {"out.x": b"% sym unweighted\n" + EDGES, "meta.x": b"name: x", "README.x": b"", "ent.x.name": b"a"},
        {"x.net": b"*Vertices 3\n*Edges\n" + EDGES, "x.txt": b"What x.net holds"},
        {"edges.gz": gzip.compress(EDGES)},
    ],
)
def test_an_archive_with_one_network(packed, files):
    assert contents(packed(files)) == PATH


def test_one_of_several_files_is_chosen(packed):
    offered = sorted(advice(packed({"a.net": EDGES, "b (2).txt": b"4 5\n"}), "several files"), key=len)
    assert list(map(contents, offered)) == [PATH, expected([(4, 5)])]


@pytest.mark.parametrize("name", ["edges", "edges.gz"])
def test_the_limit_holds_within_an_archive(packed, monkeypatch, name):
    monkeypatch.setattr(reading, "MAX_BYTES", 20_000)
    with pytest.raises(InputError, match="more than 20,000 bytes"):
        contents(packed({name: gzip.compress(EDGES * 9_000) if "." in name else EDGES * 9_000}))


def test_a_cut_archive_is_refused(packed, saved):
    with open(path := packed({"edges": EDGES * 9_000}), "r+b") as stream:
        stream.truncate(stream.seek(0, 2) // 2)
    with pytest.raises(InputError, match="cannot be unpacked"):
        contents(path)


def test_a_workbook_is_read_as_a_table(saved):
    assert contents(saved(workbook(empty=pd.DataFrame(), edges=TABLE), "x.xlsx")) == PATH
    matrix = pd.DataFrame(np.eye(3, k=1), [1, 2, 3], [1, 2, 3])
    assert contents(saved(workbook(ties=matrix), "y.xlsx")) == PATH


def test_one_of_several_sheets_is_chosen(packed):
    offered = advice(packed({"x.xlsx": workbook(first=TABLE, second=TABLE[:1])}), "several sheets")
    assert list(map(contents, offered)) == [PATH, expected([(1, 2)])]


def test_the_limit_holds_within_a_workbook(saved, monkeypatch):
    monkeypatch.setattr(reading, "MAX_MARKUP_BYTES", 1_000)
    with pytest.raises(InputError, match="more than 1,000 bytes"):
        contents(saved(workbook(edges=TABLE), "x.xlsx"))


def test_binary_files_are_named_with_what_loads_them(tmp_path):
    TABLE.to_parquet(tmp_path / "x.parquet")
    np.save(tmp_path / "x.npy", np.eye(3, k=1))
    for name, load in [("x.parquet", pd.read_parquet), ("x.npy", np.load)]:
        with pytest.raises(InputError, match=rf"\.{load.__name__}\(path\)"):
            contents(tmp_path / name)
        assert len(contents(load(tmp_path / name))[1]) == 2


@pytest.mark.parametrize(
    ("content", "form"),
    [
        (gzip.compress(b"X\n\0\0\0\3", mtime=0), "R data"),
        (b"RDX3\nX\n", "R data"),
        (b"$FL2", "SPSS"),
        (b"\1\0\xff", "own format"),
    ],
)
def test_other_programs_formats_are_named_and_offered_no_encoding(saved, content, form):
    assert advice(saved(content), form) == []


@pytest.mark.parametrize("version", [114, 118])
def test_stata_s_files_are_named(tmp_path, version):
    TABLE.to_stata(tmp_path / "x.dta", version=version)
    assert advice(tmp_path / "x.dta", "Stata .* pandas.read_stata") == []
    assert contents(pd.read_stata(tmp_path / "x.dta")) == PATH


@pytest.mark.parametrize("name", ["edges.txt", "xl/workbook.xml"])
def test_no_more_is_unpacked_than_a_zip_declares(saved, name):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, EDGES * 2_000_000)
    path = saved(content.getvalue().replace(struct.pack("<I", 16_000_000), struct.pack("<I", 8)))
    tracemalloc.start()
    try:
        advice(path, "cannot be unpacked")
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("stored", [b"<v/>", b"<v>0</v>", b"<v>3</v>"])
def test_a_formula_counts_only_if_it_was_calculated(saved, stored):
    content, source = io.BytesIO(), zipfile.ZipFile(io.BytesIO(workbook(edges=TABLE.assign(target=[2, "=1+2"]))))
    with zipfile.ZipFile(content, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, re.sub(rb"(?<=</f>)<v ?(/>|></v>)", stored, source.read(name)))
    if b"3" in stored:
        assert contents(saved(content.getvalue())) == PATH
    else:
        assert advice(saved(content.getvalue()), "no stored values") == []
