import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import gcl_env

HOME = Path(gcl_env.__file__).parent


def output(code, cwd=None):
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=cwd, capture_output=True, text=True, check=True)
    return done.stdout.strip(), done.stderr


def test_the_worlds_never_import_the_learners():
    importing = re.compile(r"^\s*(from|import) learners\b", re.M)
    assert [path for path in HOME.rglob("*.py") if importing.search(path.read_text("utf-8"))] == []


def test_learners_use_only_the_public_view():
    private = re.compile(r"\b(view|spec)\._")
    assert [path for path in (HOME.parent / "learners").rglob("*.py") if private.search(path.read_text("utf-8"))] == []


def test_importing_loads_nothing_heavy():
    heavy = {"numba", "networkx", "pandas", "matplotlib", "scipy", "torch"}
    assert output(f"import sys, gcl_env.cli; print({heavy} & set(sys.modules))")[0] == "set()"


def test_version():
    assert gcl_env.__version__ == version("gcl-env")


def test_kernels_are_cached_and_an_edit_to_a_helper_renews_its_callers(tmp_path):
    helper = "from gcl_env.core.kernels.compiling import inlined\n@inlined\ndef rule(): return {}"
    (tmp_path / "helper.py").write_text(helper.format(1))
    (tmp_path / "caller.py").write_text(
        "from gcl_env.core.kernels.compiling import kernel\nfrom helper import rule\n@kernel\ndef step(): return rule()"
    )
    call = "import caller; print(caller.step())"
    value, notice = output(call, tmp_path)
    assert value == "1" and "compiling" in notice
    assert output(call, tmp_path) == ("1", "")
    (tmp_path / "helper.py").write_text(helper.format(22))
    assert output(call, tmp_path)[0] == "22"
    (tmp_path / "helper.py").write_text("from constants import RATE\n" + helper.format("RATE"))
    for rate in "3", "44":
        (tmp_path / "constants.py").write_text(f"RATE = {rate}")
        assert output(call, tmp_path)[0] == rate


DOUBLING = "from gcl_env.core.kernels.compiling import kernel\n@kernel\ndef double(x): return 2 * x"


def cache_files(folder):
    return list(Path(output("import doubling; print(doubling.double.stats.cache_path)", folder)[0]).glob("*double*"))


def test_an_edit_to_the_fields_of_a_named_tuple_renews_the_kernels_that_take_or_make_it(tmp_path):
    header = "from gcl_env.core.kernels.compiling import kernel\n"
    (tmp_path / "taker.py").write_text(header + "@kernel\ndef low(pairs): return pairs[0].low")
    (tmp_path / "maker.py").write_text(header + "from pair import Pair\n@kernel\ndef low(): return Pair(1, 2).low")
    call = "import maker, pair, taker; print(taker.low((pair.Pair(1, 2), 0.5)), maker.low())"
    for fields, expected in ("low high", "1 1"), ("high low", "2 2"):
        (tmp_path / "pair.py").write_text(f"import collections\nPair = collections.namedtuple('Pair', '{fields}')")
        assert output(call, tmp_path)[0] == expected


def test_a_damaged_cache_file_is_replaced(tmp_path):
    (tmp_path / "doubling.py").write_text(DOUBLING)
    call = "from doubling import double; print(double(2), double(0.25))"
    output(call, tmp_path)
    one, other = cache_files(tmp_path)
    one.write_bytes(one.read_bytes()[:-100]), other.write_bytes(b"")
    assert output(call, tmp_path)[0] == "4 0.5"
    assert output(call, tmp_path) == ("4 0.5", "")


def test_first_runs_that_race_write_no_file_in_common(tmp_path):
    """Each run finds the cache empty, and the files of both end up in it."""
    (tmp_path / "doubling.py").write_text(DOUBLING)
    output("from doubling import double; double(2)", tmp_path)
    first = {path: path.read_bytes() for path in cache_files(tmp_path)}
    for path in first:
        path.unlink()
    output("from doubling import double; double(0.25)", tmp_path)
    for path, content in first.items():
        assert not path.exists()
        path.write_bytes(content)
    assert output("from doubling import double; print(double(2), double(0.25))", tmp_path) == ("4 0.5", "")


def test_kernels_run_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "doubling.py").write_text(DOUBLING)
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops root too, as permissions would not.
    for name in "HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR":
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    value, notice = output("from doubling import double; print(double(2))", tmp_path)
    assert value == "4" and "set NUMBA_CACHE_DIR" in notice
