"""What makes a finished video be tracked again, and what is said of it."""

import os

import numpy as np
from PIL import Image

from facetrail.batch import job, track_files
from facetrail.settings import Settings
from facetrail.video.source import open_video
from tests.support.awkward import BUILDERS
from tests.support.clips import encode


def resumed(source, out, **options):
    (outcome,) = track_files(source, out, Settings(**options), resume=True)
    return outcome


def test_a_change_that_keeps_the_size_and_misses_the_samples_is_noticed(tmp_path):
    path = encode(tmp_path / "a.avi", np.zeros((40, 120, 160, 3), np.uint8), "rawvideo", "bgr24")
    assert [resumed(path, tmp_path, end=0.1).state for _ in range(2)] == ["tracked", "skipped"]
    before = open_video(path).fingerprint
    with path.open("rb+") as file:
        file.seek(100_000)
        file.write(b"\xff")
    assert open_video(path).fingerprint == before
    assert [resumed(path, tmp_path, end=0.1).state for _ in range(2)] == ["tracked", "skipped"]


def test_an_older_file_in_a_frames_place_is_noticed(tmp_path):
    (frames := tmp_path / "frames").mkdir()
    for number in range(3):
        Image.new("RGB", (32, 32)).save(frames / f"{number}.png")
    assert [resumed(frames, tmp_path).state for _ in range(2)] == ["tracked", "skipped"]
    os.utime(frames / "1.png", (1, 1))
    assert resumed(frames, tmp_path).state == "tracked"


def test_releases_are_never_mixed(tmp_path, monkeypatch):
    path, this = encode(tmp_path / "a.mp4", np.zeros((2, 32, 32, 3), np.uint8)), job.release()
    assert [resumed(path, tmp_path).state for _ in range(2)] == ["tracked", "skipped"]
    for part in ("facetrail", "refiner"):
        monkeypatch.setattr(job, "release", lambda part=part: this | {part: "another"})
        assert resumed(path, tmp_path).state == "tracked"


def test_a_change_of_size_is_said(tmp_path, command):
    path = BUILDERS["resolution_changes"](tmp_path).path
    code, _, err = command("track", path, "-o", tmp_path / "out", "--until", "generic")
    assert code == 0
    assert f"{path}: the size changes from 320x240 to 480x360 at frame 11;" in err


def test_a_guessed_frame_rate_is_said_also_when_skipped(tmp_path):
    path = encode(tmp_path / "a.mjpeg", np.zeros((3, 32, 32, 3), np.uint8), "mjpeg", "yuvj420p")
    for state in ("tracked", "skipped"):
        outcome = resumed(path, tmp_path)
        assert (outcome.state, "25 frames/s are assumed" in outcome.message) == (state, True)
    assert resumed(path, tmp_path, fps=10).message == ""
