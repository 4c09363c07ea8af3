import shutil
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facetrail.edits.kinds import Correct, Rename
from facetrail.errors import OutputError, ResultError
from facetrail.store import ResultFile, check_replaceable, load_result, read_summary, save_result
from facetrail.video.source import open_video
from tests.edits.builders import assert_same, face, person, result


def test_everything_comes_back(tmp_path):
    made = result(person(0, 100, range(5, 9)), replace(person(3, 300, [7]), name="Zoë"), frames=range(4, 10), raw=True)
    made = replace(made, video=replace(made.video, cuts=(6,), file_names=tuple("abcde\udcff"), damage="broke"))
    made.people[0].points[1] = np.nan
    path = tmp_path / "a %20?#é" / "clip.facetrail"
    assert_same(save_result(made, path), made)
    assert_same(load_result(path), made)
    assert [file.name for file in path.parent.iterdir()] == ["clip.facetrail"]
    assert (read_summary(path).fingerprint, read_summary(path).settings) == ("abc", {"raw": True})


def test_a_result_with_nobody_in_it(tmp_path):
    save_result(result(), tmp_path / "r")
    assert_same(load_result(tmp_path / "r"), result())


def test_saving_holds_no_copy_of_the_faces(tmp_path):
    long = result(person(0, 100, range(30_000)), frames=range(30_000))
    long.people[0].faces.load()  # a column is made on its first use, which is no copy
    tracemalloc.start()
    save_result(long, tmp_path / "r")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < long.people[0].points.nbytes / 4


@pytest.fixture
def project(tmp_path):
    photo = tmp_path / "first" / "videos" / "clip.png"
    photo.parent.mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(photo)
    save_result(result(path=photo, fingerprint=open_video(photo).fingerprint), tmp_path / "first" / "out" / "r")
    return tmp_path / "first"


def test_the_video_is_found_when_the_result_moves_alone(project, tmp_path):
    assert load_result(shutil.move(project / "out" / "r", tmp_path)).video.path == project / "videos" / "clip.png"


def test_the_video_is_found_when_both_move(project, tmp_path):
    moved = project.rename(tmp_path / "second")
    assert load_result(moved / "out" / "r").video.path == moved / "videos" / "clip.png"
    assert load_result(moved / "out" / "r", video=tmp_path / "x.png").video.path == tmp_path / "x.png"


@pytest.mark.parametrize(("overwritten", "kept"), [("first", "second"), ("second", "first")])
def test_of_two_files_in_the_two_places_the_tracked_one_is_taken(project, tmp_path, overwritten, kept):
    shutil.copytree(project, tmp_path / "second")
    Image.new("RGB", (9, 9)).save(tmp_path / overwritten / "videos" / "clip.png")
    assert load_result(tmp_path / "second" / "out" / "r").video.path == tmp_path / kept / "videos" / "clip.png"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "r"
    save_result(result(person(0, 100)), path)
    ResultFile(path).edit([Correct(0, 3, face(104)), Rename(0, "Ada")])
    return path


def assert_refused_and_untouched(path, message):
    before = path.read_bytes()
    for use in (load_result, lambda path: save_result(result(), path), lambda path: check_replaceable(path, "abc")):
        with pytest.raises(ResultError, match=message):
            use(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "newer version"),
        ("PRAGMA application_id = 7", "damaged, or is not one"),
        (
            "UPDATE records SET data = zeroblob(length(data)) WHERE name = 'tracked/faces/points' AND part = 1",
            "damaged",
        ),
        ("ALTER TABLE records ADD COLUMN more", "damaged"),
    ],
)
def test_a_foreign_or_changed_file_is_named_and_left_alone(sound, tmp_path, statement, message):
    path = tmp_path / "r"
    shutil.copy(sound, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)
    assert_refused_and_untouched(path, message)


@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_truncated_file_is_named_and_left_alone(sound, tmp_path, share):
    (tmp_path / "r").write_bytes(sound.read_bytes()[: int(share * sound.stat().st_size)])
    assert_refused_and_untouched(tmp_path / "r", "damaged")


def test_a_missing_file_is_named_and_not_made(tmp_path):
    with pytest.raises(ResultError, match="no such result file"):
        load_result(tmp_path / "r")
    assert not list(tmp_path.iterdir())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(-2500, 120), st.binary(min_size=1, max_size=8)), max_size=4))
def test_any_changed_bytes_give_the_same_result_or_our_error(sound, changes):
    content, path = bytearray(sound.read_bytes()), sound.with_name("changed")
    for page, offset, data in changes:  # SQLite keeps its structure at the two ends of each page
        start = (page * 8192 + offset) % (len(content) - len(data))
        content[start : start + len(data)] = data
    path.write_bytes(content)
    with suppress(ResultError):
        assert_same(load_result(path), load_result(sound))
    assert path.read_bytes() == content
    try:
        saved = save_result(result(person(0, 101)), path)
    except ResultError, OutputError:
        assert path.read_bytes() == content
    else:
        assert saved.people[0].name == "Ada"


def test_a_writer_that_is_killed_leaves_the_earlier_result(sound, tmp_path):
    path = shutil.copy(sound, tmp_path / "r")
    writer = f"""
import os, pathlib, numpy
from facetrail.store.records import open_records
with open_records(pathlib.Path({str(path)!r}), write=True) as records:
    records.remove("*")
    records.put_array("more than the cache", [numpy.ones(10**6)], like=numpy.ones(1))
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", writer]).returncode == 9
    assert path.read_bytes() != sound.read_bytes()
    assert_same(load_result(path), load_result(sound))


def test_edits_of_another_video_are_not_overwritten(sound, tmp_path):
    path = shutil.copy(sound, tmp_path / "r")
    with pytest.raises(OutputError, match="edits made on a different video"):
        save_result(result(fingerprint="other"), path)
    assert path.read_bytes() == sound.read_bytes()


def test_a_result_without_edits_is_replaced_and_leaves_no_trace(tmp_path):
    save_result(result(person(0, 100), person(1, 300)), tmp_path / "r")
    other = result(person(0, 200, range(3)), fingerprint="other")
    save_result(other, tmp_path / "r", overwrite=True)
    assert_same(load_result(tmp_path / "r"), other)
    assert b"portrait at 300" not in (tmp_path / "r").read_bytes()


def test_version_1_opens_with_its_edits_and_refit(tmp_path):
    """Never write this file anew: it stands for the results that users have."""
    path = shutil.copy(Path(__file__).with_name("version1.facetrail"), tmp_path)
    state = load_result(path)
    assert [(one.id, one.name, one.frames.tolist()) for one in state.people] == [
        (0, "Zoë", [2, 3, 4, 5, 6, 7]),
        (1, "", [2, 3]),
    ]
    assert state.person(0).points[:2, 8].tolist() == [[103, 141], [101.5, 140.25]]  # refitted, and corrected
    assert state.person(0).point_confidence[1, [0, 1, 8]].tolist() == [0, 0.75, 1]
    assert (state.video.timestamps[0], state.settings, state.person(1).portrait) == (
        0.08,
        {"raw": False},
        b"portrait at 300",
    )
    assert ResultFile(path).redo().state.tracks[1].name == "undone"
