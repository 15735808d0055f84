"""A MkDocs hook that gives the site a page for each file or folder outside docs/ that the manual links to.

The same relative link then works in a checkout and on the site, and always shows the code that the site was built from.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
LINK_TARGET = re.compile(r"(?<=\]\()[^)#\s]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = [DOCS / page.src_uri for page in files.documentation_pages()]
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = as_markdown(path)
        linked = {target for target in targets(text, path) if not target.is_relative_to(DOCS)}
        waiting += sorted(linked - seen)
        seen |= linked
        uri = place_on_site(path).as_posix()
        if path.is_relative_to(DOCS):
            files.get_file_from_path(uri).content_string = relinked(text, path)
        else:
            files.append(File.generated(config, uri, content=relinked(text, path)))
    return files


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
    """The links that lead to something in the checkout. MkDocs reports those that are broken."""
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
