"""Every example in the README and the docs runs, and every link leads somewhere.

The blocks of a page run in order, in one folder and one namespace. `python` blocks are executed, and so are the
`gcl-env` lines of `sh` blocks. A block with `title="name"` is written to that file instead. A line just above a block
may say `<!-- needs: module -->`, or `<!-- not run: reason -->`. After `<!-- printed: by what -->`, the block's lines
must be in what the page's examples print.
"""

import re
import runpy
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

import gcl_env
from gcl_env.cli import main

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r'^(?:<!-- (needs|not run|printed): ([^\n]*) -->\n)?```(\w*)(?: title="([^"]+)")?\n(.*?)^```', re.M | re.S
)


def runnable_blocks(page):
    for mark, detail, language, title, text in BLOCK.findall(page.read_text("utf-8")):
        wanted = not mark or (mark == "needs" and find_spec(detail))
        if wanted and (title or language in ("python", "sh")):
            yield language, title, text


@pytest.mark.parametrize("page", [page for page in PAGES if any(runnable_blocks(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, title, text in runnable_blocks(page):
        if title:
            Path(title).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if line.startswith("gcl-env "):
                    assert main(shlex.split(line, comments=True)[1:]) == 0, line
    printed = capsys.readouterr().out
    for mark, *_, text in BLOCK.findall(page.read_text("utf-8")):
        if mark == "printed":
            assert [line for line in text.splitlines() if line not in printed] == []


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """Each as the path that it leads to, and its anchor or ""."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [f"{path.name}#{anchor}" for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "index.md"
    assert set(index.parent.glob("*.md")) - {path for path, _ in links(index)} == {index}


def test_the_api_reference_has_every_public_name():
    shown = re.findall(r"^::: gcl_env\.(\w+)$", prose(ROOT / "docs" / "api.md"), re.M)
    assert set(gcl_env.__all__) - set(shown) == set()


def test_the_citation_names_this_version():
    assert f"version: {gcl_env.__version__}" in (ROOT / "CITATION.cff").read_text("utf-8").splitlines()


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run scripts/write_reference.py"
