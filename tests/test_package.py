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
    helper = "from gcl_env.compiling import inlined\n@inlined\ndef rule(): return {}"
    (tmp_path / "helper.py").write_text(helper.format(1))
    (tmp_path / "caller.py").write_text(
        "from gcl_env.compiling import kernel\nfrom helper import rule\n@kernel\ndef step(): return rule()"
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
