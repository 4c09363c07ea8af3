import os
import subprocess
import sys
from contextlib import closing

import pytest

import facetrail
from facetrail.errors import InputError
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.scratch import scratch_for, scratch_root


@pytest.fixture(autouse=True)
def own_scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRAIL_SCRATCH", str(tmp_path))


def folders():
    return [path for path in scratch_root().iterdir() if path.is_dir()]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_scratch_is_private_and_two_runs_of_one_job_keep_apart():
    with scratch_for("job") as one, scratch_for("job") as other:
        assert one.folder != other.folder
        with closing(FaceStore(one.folder)) as store:
            store.add_bytes(b"a face")
        (faces,) = one.folder.glob("faces*")
        assert not any(path.stat().st_mode & 0o077 for path in (scratch_root(), one.folder, faces))
    assert folders() == []


def test_a_later_run_clears_what_a_crash_left():
    def crash(job, checkpoint):
        code = f"from facetrail.tracking.scratch import *\nwith scratch_for({job!r}) as s: {checkpoint}; os._exit(9)"
        assert subprocess.run([sys.executable, "-c", code]).returncode == 9

    crash("long", "s.save(7)")
    (resumable,) = folders()
    crash("short", "pass")
    assert len(folders()) == 2
    with scratch_for("another"):
        pass
    assert folders() == [resumable]
    os.utime(resumable / "checkpoint", (0, 0))
    with scratch_for("another"):
        pass
    assert folders() == []


def test_too_many_faces_are_refused(duo_clip, monkeypatch):
    monkeypatch.setattr("facetrail.tracking.first_pass.tracker.MOST_FACES", 1)
    with pytest.raises(InputError, match="more than 1 faces"):
        facetrail.track(duo_clip.path)


def test_a_failure_elsewhere_is_not_blamed_on_the_scratch_folder():
    with pytest.raises(OSError, match="the share has gone"), scratch_for("job"):
        raise OSError(5, "the share has gone")


def test_an_interruption_says_where_the_faces_are_kept_and_for_how_long(caplog):
    with pytest.raises(KeyboardInterrupt), scratch_for("job") as kept:
        kept.save("state")
        raise KeyboardInterrupt
    assert f"kept in {kept.folder}" in caplog.text and "24 hours" in caplog.text
