"""Build the manual as a site in build/site. It needs the `docs` extra, and fails on a broken link.

Each file or folder outside docs/ that a page links to gets a page of its own. The same relative link then works in a
checkout and on the site, where it shows the code that the site was built from.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PAGES, SITE = ROOT / "build" / "pages", ROOT / "build" / "site"
LINK_TARGET = re.compile(r"(?<=\]\()[^)#\s]+")


def gather_pages() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(DOCS, PAGES)
    waiting = list(DOCS.glob("*.md"))
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = as_markdown(path)
        linked = {target for target in targets(text, path) if not target.is_relative_to(DOCS)}
        waiting += linked - seen
        seen |= linked
        page = PAGES / place_on_site(path)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(relinked(text, path), "utf-8")


def as_markdown(path: Path) -> str:
    if path.suffix == ".md":
        return path.read_text("utf-8")
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if each.is_file())
        body = "\n".join(f"- [`{name}`]({path.name}/{name})" for name in names)
    else:
        body = f"``````{path.suffix[1:]}\n{path.read_text('utf-8')}\n``````"
    return f"---\nsearch:\n  exclude: true\n---\n# `{path.relative_to(ROOT).as_posix()}`\n\n{body}\n"


def targets(text: str, origin: Path) -> Iterator[Path]:
    """The links that lead to something in the checkout. Zensical reports those that are broken."""
    for link in LINK_TARGET.findall(text):
        target = (origin.parent / link).resolve()
        if target.exists() and target.is_relative_to(ROOT):
            yield target


def place_on_site(path: Path) -> Path:
    return path.relative_to(DOCS) if path.is_relative_to(DOCS) else Path("source", f"{path.relative_to(ROOT)}.md")


def relinked(text: str, origin: Path) -> str:
    known, folder = set(targets(text, origin)), place_on_site(origin).parent

    def on_site(link: re.Match[str]) -> str:
        target = (origin.parent / link[0]).resolve()
        return Path(os.path.relpath(place_on_site(target), folder)).as_posix() if target in known else link[0]

    return LINK_TARGET.sub(on_site, text)


def write_search_worker() -> None:
    """A page that is opened as a file may start a worker from a text, but not from another file."""
    [worker] = SITE.glob("assets/javascripts/workers/search.*.js")
    address = f"URL.createObjectURL(new Blob([{json.dumps(worker.read_text('utf-8'))}]))"
    script = f"Worker = class extends Worker {{ constructor() {{ super({address}); }} }};"  # The site has no other.
    (SITE / "no-iframe-worker.js").write_text(script, "utf-8")


if __name__ == "__main__":
    gather_pages()
    if failure := subprocess.call([sys.executable, "-m", "zensical", "build", "--strict", "--clean"], cwd=ROOT):
        sys.exit(failure)
    write_search_worker()
