import subprocess
import sys

import dask
import pytest
from distributed import Client, LocalCluster

from facetrail.batch import track_files
from facetrail.errors import InputError
from tests.batch.summaries import states_in

_WORKER = "--no-nanny --no-dashboard --host 127.0.0.1 --dashboard-address 127.0.0.1:0 --nthreads 2 --memory-limit 0"
_KILL_THE_FIRST_WORKER_TO_REACH_FRAME_100 = """
import os, pathlib, signal
from facetrail import pipeline

def progress(stage, done, total):
    if done >= 100 and not (marker := pathlib.Path(os.environ["KILLED_MARKER"])).exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)

def dask_setup(worker):
    track = pipeline.track
    pipeline.track = lambda path, settings, _: track(path, settings, progress)
"""


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A scheduler's address and two worker processes, all on loopback."""
    monkeypatch.setenv("KILLED_MARKER", str(tmp_path / "killed"))
    preload = tmp_path / "doom.py"
    preload.write_text(_KILL_THE_FIRST_WORKER_TO_REACH_FRAME_100)
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),  # Dask gives up on all that the worker held
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as scheduler,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *_WORKER.split()]
        workers = [
            subprocess.Popen([*command, "--local-directory", tmp_path, "--preload", preload], stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        try:
            with Client(scheduler) as client:
                client.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_mid_video_gives_the_local_results(tmp_path, slow_tree, cluster, command):
    address, workers = cluster
    (slow_tree / "empty.mp4").touch()
    code, _, err = command("track", slow_tree, "-o", tmp_path / "cluster", "--scheduler", address)
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    assert code == 1
    assert "empty.mp4: the file is empty" in err
    states = states_in(tmp_path / "cluster")
    assert (states["2/vid"], states["empty"]) == ("tracked", "failed")

    for name in ("1", "2", "10"):
        track_files(slow_tree / name / "vid.avi", tmp_path / "local" / name)
        assert (tmp_path / "cluster" / name / "vid.csv").read_bytes() == (
            tmp_path / "local" / name / "vid.csv"
        ).read_bytes()


def test_an_address_that_is_none_gets_one_line(tmp_path, tree):
    with pytest.raises(InputError, match="no Dask scheduler"):
        track_files(tree, tmp_path / "out", scheduler="nonsense://127.0.0.1")
