"""Measure and write docs/performance.md, in about ten minutes on a quiet Linux machine.

pip install -e ".[benchmark]"
python scripts/benchmark.py --graph-tool-python PATH
"""

import argparse
import os
import platform
import re
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).with_name("benchmarks")))

from against_peers import against_peers
from dynamics import new_rules, turnover
from falcon import against_falcon_peers
from features import features, scaling
from own_learners import own_learners
from profiles import profiles
from selection import selection
from timing import Section
from training import training
from waiting import waiting

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
PACKAGES = ["numba", "numpy", "networkx", "jax", "mesa", "magent2", "artlib"]
INTRODUCTION = """# Performance

[`scripts/benchmark.py`](../scripts/benchmark.py) measured this page in one run, and wrote it. The machine is shared, so
trust the ratios more than the times. The peers come with the `benchmark` extra, except graph-tool, which is on
conda-forge: name its Python with `--graph-tool-python`. With `--only features rules turnover scaling`, the script
prints the cost of each learner and option instead.

Machine: {cores} cores of {processor}, Python {python}, {packages}."""


def as_markdown(section: Section) -> str:
    table = tabulate(section.rows, section.headers, "github", disable_numparse=True)
    return "\n\n".join(
        filter(
            None,
            [f"## {section.title}", section.method, re.sub("-{4,}", "---", re.sub(" +", " ", table)), section.remarks],
        )
    )


def introduction() -> str:
    installed = []
    for name in PACKAGES:
        try:
            installed.append(f"{name} {version(name)}")
        except PackageNotFoundError:
            continue
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    facts = {"cores": os.cpu_count(), "python": platform.python_version(), "packages": ", ".join(installed)}
    return INTRODUCTION.format(processor=processor[0], **facts)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' imports are cached.
    sections = {
        "peers": lambda: against_peers(arguments.graph_tool_python),
        "profiles": profiles,
        "own": own_learners,
        "training": training,
        "selection": selection,
        "falcon": against_falcon_peers,
        "waiting": waiting,
    }
    further = {"features": features, "rules": new_rules, "turnover": turnover, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--graph-tool-python", metavar="PATH", help="a Python that has graph-tool and networkx")
    parser.add_argument(
        "--only", nargs="+", choices=sections | further, help="print these sections, and leave the page alone"
    )
    arguments = parser.parse_args()
    parts = [introduction()]
    for name in arguments.only or sections:
        parts.append(as_markdown((sections | further)[name]()))
        print(parts[-1], end="\n\n", flush=True)
    if not arguments.only:
        PAGE.write_text("\n\n".join(parts) + "\n", "utf-8")


if __name__ == "__main__":
    main()
