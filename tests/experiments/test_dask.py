import os
import subprocess
import sys

import pandas as pd
import pytest

import gcl_env
from gcl_env.experiments.pool import cluster as jobs

distributed = pytest.importorskip("distributed")

LEARNER = """
import os, signal, time
from pathlib import Path

class Dice:
    def __init__(self, rng):
        self.rng = rng

    def act(self, me):
        died = Path(__file__).with_name("died")
        if os.environ.get("DOOMED") and me.generation == 2:
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        while os.environ.get("DOOMED") == "" and not died.exists():  # Or this worker might take all the jobs.
            time.sleep(0.05)
        return self.rng.integers(2)
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on the loopback address. One worker dies in its first run of Dice."""
    scheduler = distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--host", "127.0.0.1"]
    command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    workers = [subprocess.Popen(command, env=os.environ | {"DOOMED": doomed}) for doomed in ("yes", "")]
    try:
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
        yield scheduler.scheduler_address, workers
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
        scheduler.close()


def test_results_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path):
    address, workers = cluster
    (tmp_path / "dice.py").write_text(LEARNER)
    learners = [f"{tmp_path}/dice.py:Dice", "collective_q"]
    options = {"network": "small_world(n=10, k=4)", "runs": 40, "max_cycles": 6}
    remote = gcl_env.compare(learners, scheduler=address, **options)
    assert [worker.poll() for worker in workers] == [-9, None]
    local = gcl_env.compare(learners, workers=1, **options)
    for name in "runs", "steps":
        pd.testing.assert_frame_equal(*(pd.read_parquet(each.folder / f"{name}.parquet") for each in (remote, local)))


def test_a_worker_with_other_versions_is_refused(cluster, monkeypatch):
    ours = jobs.versions()
    for name in "python", "gcl-env", "numpy", "numba", "networkx", "scipy":
        monkeypatch.setattr(jobs, "versions", lambda name=name: ours | {name: "0.0"})
        with pytest.raises(ValueError, match=f"(?i)a Dask worker has {name} .*, but this study began with 0.0"):
            gcl_env.compare(["follower"], scheduler=cluster[0], runs=1)


def test_evolve_comes_out_as_it_does_here_and_keeps_a_live_client_off_the_cluster(cluster):
    options = {"network": "complete(n=8)", "max_cycles": 6, "steps": 2, "arenas": 2, "pairs": 2}
    remote, local = (gcl_env.evolve("cascade", scheduler=each, workers=1, **options) for each in (cluster[0], None))
    assert (remote.options, remote.scores) == (local.options, local.scores)
    with pytest.raises(ValueError, match="live client stays in your process"):
        gcl_env.compare([gcl_env.Policy(len, live_client=True)], scheduler=cluster[0], runs=1)
