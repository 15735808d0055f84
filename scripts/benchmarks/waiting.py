"""What a user waits for, timed as whole processes."""

import os
import subprocess
import sys
import tempfile

from timing import Section, figure

COMMAND = [sys.executable, "-m", "gcl_env"]
MILLION_LINKS = ["--network", "small_world(n=166000)", "--runs", "1"]
MANY_RUNS = ["compare", "follower", "--network", "lattice(side=5)", "--no-reproduction", "--runs", "100000"]


def waiting() -> Section:
    with tempfile.TemporaryDirectory() as empty_cache:
        cases = [
            ("`import gcl_env`", [sys.executable, "-c", "import gcl_env"], 5, {}),
            ("`gcl-env run`, compiled before", [*COMMAND, "run"], 5, {}),
            ("`gcl-env run`, the first time", [*COMMAND, "run"], 1, {"NUMBA_CACHE_DIR": empty_cache}),
            ("`gcl-env reproduce`", [*COMMAND, "reproduce"], 3, {}),
            ("`gcl-env compare` of two learners on the `norms` suite, with its report",
             [*COMMAND, "compare", "collective_q", "local_majority", "--suite", "norms"], 2, {}),
            ("`gcl-env compare designed --suite learning-v1 --no-baseline`, with its report",
             [*COMMAND, "compare", "designed", "--suite", "learning-v1", "--no-baseline"], 1, {}),
            ("`gcl-env evolve --steps 10`", [*COMMAND, "evolve", "--steps", "10", "--out", "weights.json"], 1, {}),
            ("`gcl-env reproduce minefield`", [*COMMAND, "reproduce", "minefield"], 1, {}),
            ("`gcl-env watch`, as a GIF", [*COMMAND, "watch", "--out", "replay.gif"], 2, {}),
            ("one run that draws and plays a million edges", [*COMMAND, "run", *MILLION_LINKS], 1, {}),
            ("a comparison of 100,000 runs of 25 agents", [*COMMAND, *MANY_RUNS], 1, {}),
        ]  # fmt: skip
        rows = []
        for what, command, repeats, variables in cases:
            seconds, megabytes = min(_process(command, variables) for _ in range(repeats))
            rows.append([what, f"{figure(seconds)} s", f"{megabytes:,.0f} MB"])
    method = "Each is a new process, and the best of a few tries. Memory is the peak of its largest process."
    return Section("Waiting times", method, ["what", "time", "memory"], rows)


def _process(command: list[str], variables: dict[str, str]) -> tuple[float, float]:
    # A child's peak memory starts from its parent's, so a small process stands between it and this one.
    relay = (
        "import resource, subprocess, sys, time; began = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)"
    )
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [sys.executable, "-c", relay, *command], cwd=folder, env=os.environ | variables
        )
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes
