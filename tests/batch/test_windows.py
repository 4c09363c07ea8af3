"""What Windows does otherwise, each simulated alone."""

import subprocess
from pathlib import Path

import pytest

from facetrail.batch import Watcher, track_files
from facetrail.errors import OutputError
from facetrail.runtime import files, worker_process
from facetrail.tracking.scratch import scratch_for, scratch_root


def test_a_collection_is_stopped_without_signals(tmp_path, slow_tree, monkeypatch):
    class Stopper(Watcher):
        def progressed(self, entry, *details):
            if entry.name.parent.name == "2":
                assert any(path.is_dir() for path in scratch_root().iterdir())
                raise KeyboardInterrupt

    monkeypatch.setenv("FACETRAIL_SCRATCH", str(tmp_path))
    monkeypatch.setattr(subprocess.Popen, "terminate", subprocess.Popen.kill)
    monkeypatch.setattr(worker_process, "_GRACE_SECONDS", 120)
    with pytest.raises(KeyboardInterrupt):
        track_files(slow_tree, tmp_path / "out", jobs=1, watcher=Stopper())
    assert [path.parent.name for path in (tmp_path / "out").rglob("vid.facetrail")] == ["1"]
    assert all((path / "checkpoint").exists() for path in scratch_root().iterdir() if path.is_dir())


@pytest.fixture
def refusals(monkeypatch):
    """A file that another program has open cannot be replaced. Each item of the list is one refusal."""
    left, replace = [], Path.replace

    def refusing(draft, path):
        if left:
            raise PermissionError(13, left.pop())
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "_PAUSES", (0,) * len(files._PAUSES))
    return left


def test_a_file_that_is_open_for_a_moment_is_replaced_and_one_that_stays_open_is_named(tmp_path, refusals):
    refusals += ["Access is denied"] * 2
    with files.whole_file(tmp_path / "a") as draft:
        draft.write_text("first")
    refusals += ["Access is denied"] * 99
    with pytest.raises(OutputError, match="open in another program"), files.whole_file(tmp_path / "a") as draft:
        draft.write_text("second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_checkpoint_that_is_open_does_not_end_the_tracking(refusals):
    with scratch_for("job") as scratch:
        scratch.save(1)
        refusals += ["Access is denied"] * 99
        scratch.save(2)
        assert scratch.restore() == 1
