import argparse
import csv
import shutil
import subprocess
import sys
from dataclasses import asdict
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facetrail import pipeline
from facetrail.cli import progress
from facetrail.cli.options import parse_box, parse_time
from facetrail.errors import InputError
from facetrail.runtime.wording import clock_time
from facetrail.settings import Settings, UserBox
from facetrail.store import load_result
from tests.support.clips import encode, film, hopper, misfit, sway
from tests.support.folders import listing


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def no_tracking(monkeypatch):
    """The settings of every call of the pipeline, which then fails."""
    calls = []

    def refuse(path, settings, progress):
        calls.append(settings)
        raise InputError("not tracked")

    monkeypatch.setattr(pipeline, "track", refuse)
    return calls


def test_track_writes_the_table_the_result_and_the_overlay(tmp_path, command, solo_clip):
    code, out, _ = command("track", solo_clip.path, "-o", tmp_path / "new", "--overlay", "--start", "0:00.4")
    assert code == 0
    assert listing(tmp_path / "new") == [
        "solo.csv",
        "solo.facetrail",
        "solo.overlay.mp4",
    ]
    assert "People:   1\nCovered:  100.0% of 20 frames\nTime: " in out
    rows = rows_of(tmp_path / "new/solo.csv")
    assert [(row["frame"], row["timestamp"]) for row in rows[:2]] == [("11", "0.400"), ("12", "0.440")]
    points = np.array([[(row[f"x_{point}"], row[f"y_{point}"]) for point in range(68)] for row in rows], float)
    assert misfit(points, hopper(), solo_clip.cast[hopper()][10:]).max() < 0.08
    assert load_result(tmp_path / "new/solo.facetrail").points(0) == pytest.approx(points, abs=1e-3)


def test_a_folder_of_frames_is_one_video_whose_rows_carry_the_file_names(tmp_path, command):
    (tmp_path / "take.1").mkdir()
    for name, image in zip(("1.png", "2.png", "10.PNG"), film(sway(3)), strict=True):
        Image.fromarray(image).save(tmp_path / "take.1" / name)
    code, out, _ = command("track", tmp_path / "take.1", "-o", tmp_path, "--fps", "10", "--start", "0.1")
    assert code == 0
    assert "take.1: one video of 3 frames" in out
    rows = [(row["file_name"], row["timestamp"]) for row in rows_of(tmp_path / "take.1.csv")]
    assert rows == [("2.png", "0.100"), ("10.PNG", "0.200")]


def test_every_setting_has_an_option(tmp_path, command, solo_clip, no_tracking):
    command("track", solo_clip.path, "-o", tmp_path)
    options = "--start 1:02.5 --end 1:00:00 --fps 25 --min-face 16 --until update --raw --retrain --person 2"
    boxes = ["--box", "1,-2,3,40,50", "--box", "7, 1.5, 2, 3, 4"]
    (tmp_path / "roster/Ada").mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(tmp_path / "roster/Ada/1.png")
    paths = ["--trained", "/t", "--models", "/m", "--roster", tmp_path / "roster"]
    command("track", solo_clip.path, "-o", tmp_path, *options.split(), "--fov", 70, *boxes, *paths)
    default, given = no_tracking
    assert default == Settings()
    assert all(value != asdict(default)[name] for name, value in asdict(given).items())
    assert (given.start, given.end, given.person, given.fov) == (62.5, 3600, 2, 70)
    assert given.boxes == (UserBox(0, -2, 3, 40, 50), UserBox(6, 1.5, 2, 3, 4))


@given(st.integers(0, 10**7))
def test_a_printed_time_reads_back(tenths):
    assert parse_time(clock_time(tenths / 10, 1)) == pytest.approx(tenths / 10)


@pytest.mark.parametrize(
    ("parse", "text"),
    [(parse_time, text) for text in ("", "-1", "1:75", "1:2:3:4", "nan", "1,5", "1.5:00")]
    + [(parse_box, text) for text in ("1,2,3,4", "0,1,1,9,9", "1.5,1,1,9,9", "1,nan,1,9,9", "1,1,1,0,9", "a,b,c,d,e")],
)
def test_a_mistyped_value_is_refused(parse, text):
    with pytest.raises(argparse.ArgumentTypeError):
        parse(text)


def test_a_truncated_video_is_tracked_and_the_break_is_named(tmp_path, command):
    data = encode(tmp_path / "cut.mkv", film(sway(50)), options={"g": "5"}).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(data[: len(data) // 2])
    code, _, err = command("track", tmp_path / "cut.mkv", "-o", tmp_path)
    rows = rows_of(tmp_path / "cut.csv")
    assert code == 0
    assert 15 < len(rows) < 30
    assert {row["success"] for row in rows} == {"1"}
    assert f"cut.mkv: breaks off after frame {len(rows)} " in err


@pytest.mark.parametrize("other", ["b/solo.mp4", "solo.avi", "SOLO.mp4"])
def test_colliding_names_are_refused_before_any_work(tmp_path, command, solo_clip, no_tracking, other):
    code, _, err = command("track", solo_clip.path, tmp_path / other, "-o", tmp_path / "out")
    assert (code, no_tracking, list(tmp_path.iterdir())) == (1, [], [])
    assert f"{solo_clip.path} and {tmp_path / other} would both be written" in err


def test_a_full_disk_is_reported_before_any_work(tmp_path, command, solo_clip, no_tracking, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    code, _, err = command("track", solo_clip.path, "-o", tmp_path)
    assert (code, no_tracking) == (1, [])
    assert "the disk is full" in err


def test_a_file_in_place_of_the_output_folder_is_named(command, solo_clip):
    assert "a file is in the way" in command("track", solo_clip.path, "-o", solo_clip.path).err


def test_the_bar_shows_the_stage_and_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_PACE", (0, 0))
    with progress.ProgressBar() as bar:
        bar("Finding faces", 1, 100)
        bar("Finding faces", 50, 100)
    assert "Finding faces:  50%" in (shown := capsys.readouterr().err)
    assert "50/100 [00:00<00:00" in shown
    assert "frames" not in shown


def test_the_bar_counts_where_the_total_is_unknown(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_LOG_PACE", (1e-9, 0))
    with progress.ProgressBar() as bar:
        bar("Tracking", 1, None)
        bar("Tracking", 1200, 1000)
    assert "Tracking: 1,200 [00:00]" in capsys.readouterr().err


def test_the_version_is_the_installed_one(command):
    assert command("--version") == (0, f"facetrail {version('facetrail')}\n", "")


def test_help_loads_no_heavy_library():
    script = """
import contextlib, sys
from facetrail.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
sys.exit(", ".join({"av", "cv2", "numba", "numpy", "matplotlib"} & set(sys.modules)) or 0)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "track" in run.stdout
