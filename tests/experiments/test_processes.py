"""Worker processes: where they may not start, when they die, and when their parent does."""

import os
import signal
import subprocess
import sys

import pytest

from gcl_env.experiments.pool.pool import Pool

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

EAGER = """
import multiprocessing, os, time
from gcl_env.experiments.pool.pool import Pool

Pool._threads_fall_short = lambda self: True

def outputs(kind):
    with Pool(4, 2) as pool:
        return sorted(pool.outputs([kind()] * 4))
"""


def squares(log, deaths, monkeypatch):
    """Four jobs. The first `deaths` times that one begins in a worker, that worker is killed."""
    monkeypatch.setattr(Pool, "_threads_fall_short", lambda self: True)
    parent = os.getpid()

    class Square:
        runs, shares_process, is_live = 1, False, False

        def __init__(self, number):
            self.number = number

        def __call__(self, advance):
            if os.getpid() != parent:
                with log.open("a") as file:
                    file.write(".")
                if log.stat().st_size <= deaths:
                    os.kill(os.getpid(), signal.SIGKILL)
            return self.number**2

    with Pool(4, 2) as pool:
        return sorted(pool.outputs([Square(number) for number in range(4)]))


def test_the_job_of_a_killed_worker_is_run_again(tmp_path, monkeypatch):
    assert squares(tmp_path / "log", 2, monkeypatch) == [(0, 0), (1, 1), (2, 4), (3, 9)]
    assert (tmp_path / "log").read_text() == "..."


def test_a_worker_that_keeps_dying_is_reported(tmp_path, monkeypatch):
    with pytest.raises(ChildProcessError, match="died 3 times"):
        squares(tmp_path / "log", 99, monkeypatch)


def test_work_inside_a_pool_stays_in_its_process(tmp_path):
    script = """
class Where:
    runs, shares_process, is_live = 1, False, False
    def __call__(self, advance): return multiprocessing.current_process().daemon

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(pool.apply(outputs, [Where]))
"""
    (tmp_path / "pool.py").write_text(EAGER + script)
    printed = subprocess.check_output([sys.executable, tmp_path / "pool.py"], text=True)
    assert printed == "[(0, True), (1, True), (2, True), (3, True)]\n"


def test_workers_end_with_a_killed_parent():
    script = """
parent = os.getpid()

class Long:
    runs, shares_process, is_live = 1, False, False
    def __call__(self, advance):
        if os.getpid() != parent:
            print("begun", flush=True)
        time.sleep(100)

outputs(Long)
"""
    with subprocess.Popen([sys.executable, "-c", EAGER + script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"begun\n"
        parent.kill()
        parent.communicate(timeout=60)  # The pipe ends only once every process that holds it has.
