import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from facetrail.batch import State, Watcher, processes, track_files
from facetrail.batch.job import BatchJob, run_job
from facetrail.batch.plan import PlannedInput, make_plan
from facetrail.settings import Settings
from facetrail.store import load_result
from tests.batch.summaries import states_in, summary_of
from tests.support.folders import listing


def test_a_collection_is_mirrored_summed_up_and_resumed(tmp_path, tree, command):
    out = tmp_path / "out"
    (tree / "=broken.mp4").write_text("not a video")
    code, said, err = command("track", tree, "-o", out, "--jobs", "2")
    assert code == 1
    assert f"{tree}: a collection of 4 videos" in said
    assert "3 tracked, 1 failed" in said
    assert f"{tree}/=broken.mp4: is not a video" in err
    rows = summary_of(out)
    assert "is not a video" in rows["'=broken"]["message"]
    for number in (1, 2, 10):
        row = rows[f"{number}/vid"]
        assert (row["state"], row["people"], row["frames"], row["coverage"]) == (
            "tracked",
            "1",
            str(5 + number),
            "1.000",
        )
        assert len((out / f"{number}/vid.csv").read_text().splitlines()) == 1 + 5 + number

    (tree / "=broken.mp4").unlink()
    written = (out / "2/vid.csv").stat().st_mtime_ns
    assert command("track", tree, "-o", out).code == 0
    assert set(states_in(out).values()) == {"skipped"}
    assert summary_of(out)["10/vid"]["frames"] == "15"
    assert (out / "2/vid.csv").stat().st_mtime_ns == written


def test_only_the_same_content_and_settings_are_skipped(tmp_path, tree):
    out = tmp_path / "out"
    entry = make_plan([tree], out).entries[0]

    def state(overlay=False, resume=True, **options):
        return run_job(BatchJob(entry, out, Settings(**options), overlay, resume)).state

    assert [state(), state(), state(models=tmp_path)] == [State.TRACKED, State.SKIPPED, State.SKIPPED]
    assert [state(resume=False), state(raw=True), state(raw=True), state()] == [
        "tracked",
        "tracked",
        "skipped",
        "tracked",
    ]
    shutil.copy(tree / "2/vid.avi", entry.source)
    assert state() == State.TRACKED

    table = (out / "1/vid.csv").read_bytes()
    os.utime(out / "1/vid.csv", (0, 0))
    assert state(overlay=True) == State.SKIPPED
    assert (out / "1/vid.csv").read_bytes() == table and (out / "1/vid.csv").stat().st_mtime > 0
    assert (out / "1/vid.overlay.mp4").exists()


_STOPPED_IN_THE_SECOND_VIDEO = """
import os, signal, sys
from facetrail.cli import console, main
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts with it ignored

def progressed(self, entry, *details):
    if entry.name.parent.name == "2":
        {}

console.Console.progressed = progressed
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("stop", "code"),
    [("os.killpg(0, signal.SIGINT)", 130), ("os.kill(os.getpid(), signal.SIGKILL)", -9)],
    ids=["Ctrl-C", "kill -9"],
)
def test_a_stopped_run_leaves_only_finished_files_and_no_worker(tmp_path, slow_tree, stop, code):
    out = tmp_path / "out"
    command = [
        sys.executable,
        "-c",
        _STOPPED_IN_THE_SECOND_VIDEO.format(stop),
        "track",
        slow_tree,
        "-o",
        out,
        "--jobs",
        "1",
    ]
    # In a process group of its own. The worker shares the pipe, so this returns only when that has ended too.
    run = subprocess.run(command, stderr=subprocess.PIPE, text=True, start_new_session=True, timeout=300)
    assert run.returncode == code
    assert "Traceback" not in run.stderr
    assert listing(out) == ["1/vid.csv", "1/vid.facetrail", "summary.csv"]
    assert states_in(out)["2/vid"] == "waiting"
    assert len(load_result(out / "1/vid.facetrail").video.frames) == 6
    if code < 0:
        assert [outcome.state for outcome in track_files(slow_tree, out)] == ["skipped", "tracked", "tracked"]


def test_a_worker_that_dies_fails_only_its_own_video(tmp_path, slow_tree):
    others = set(psutil.Process().children())

    class Killer(Watcher):
        def progressed(self, entry, *details):
            if entry.name.parent.name == "2":
                for worker in set(psutil.Process().children()) - others:
                    worker.kill()

    outcomes = track_files(slow_tree, tmp_path / "out", jobs=1, watcher=Killer())
    assert [outcome.state for outcome in outcomes] == ["tracked", "failed", "tracked"]
    assert "2/vid.avi: its worker process died (Killed" in outcomes[1].message


def test_old_drafts_are_cleared_and_recent_ones_kept(tmp_path):
    old, recent, foreign = (
        tmp_path / name for name in (".0123456789ab.partial", ".ba9876543210.partial", ".a.partial")
    )
    for path in (old, recent, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, 0))
    track_files(tmp_path / "missing.mp4", tmp_path)
    assert set(tmp_path.iterdir()) == {recent, foreign}


@pytest.mark.parametrize(
    ("cores", "name", "count", "workers"),
    [(1, "a.mp4", 9, 1), (16, "a.mp4", 99, 16), (16, "a.mp4", 1, 1), (16, "a.jpg", 50, 1), (4, "a.jpg", 900, 4)],
)
def test_the_workers_fill_the_cores_and_no_more(tmp_path, monkeypatch, cores, name, count, workers):
    monkeypatch.setattr("facetrail.runtime.cores.usable_cores", lambda: cores)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1 << 40))
    assert processes.default_workers([PlannedInput(tmp_path / name, tmp_path, 1)] * count) == workers


@pytest.mark.parametrize(("gigabytes", "workers"), [(0.3, 1), (6.5, 6)])
def test_the_workers_fit_in_the_free_memory(tmp_path, monkeypatch, gigabytes, workers):
    monkeypatch.setattr("facetrail.runtime.cores.usable_cores", lambda: 16)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=gigabytes * 2**30))
    assert processes.default_workers([PlannedInput(tmp_path / "a.mp4", tmp_path, 1)] * 40) == workers
