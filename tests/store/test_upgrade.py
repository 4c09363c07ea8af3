"""Never write these files anew: 0.2.0 made them, and they stand for the results that users have.

It tracked frames 6 to 13 of `duo_clip`. Then came a correction of frame 8, a name, a refit, a correction of frame 11,
an absence, and a deletion that was undone. The npz is that release's own export of the outcome.
"""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facetrail import measure, refit
from facetrail.edits.kinds import Rename
from facetrail.errors import InputError
from facetrail.result import Step
from facetrail.store import ResultFile, load_result, read_summary, save_result
from facetrail.store.records import open_records
from facetrail.table import join
from facetrail.video.source import open_video
from tests.edits.builders import assert_same

OLD = Path(__file__).with_name("version1_refitted.facetrail")


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(OLD, tmp_path))


def version_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def assert_whole(path):
    result = load_result(path)
    faces = join([one.faces for one in result.people])
    with np.load(OLD.with_suffix(".npz")) as then:
        for name in ("frames", "steps", "points", "point_confidence", "boxes"):
            np.testing.assert_array_equal(faces[name], then[name], name)
        found = then["steps"] != Step.CORRECTED  # a hidden point now lowers a corrected face's confidence
        np.testing.assert_array_equal(faces.confidence[found], then["confidence"][found])
    assert [(one.name, one.portrait[:2]) for one in result.people] == [("", b"\xff\xd8"), ("Zoë", b"\xff\xd8")]
    assert np.argwhere(faces.hidden).tolist() == [[2, 0]]
    assert np.isnan(faces.mouth_visible).all()
    assert np.isfinite(np.c_[faces.errors, faces.pose, faces.mouth_opening]).all()
    assert (result.settings["start"], result.release, read_summary(path).release) == (0.24, {}, {})
    file = ResultFile(path)
    assert file.redo().state.ids == [0]
    for _ in range(5):
        snapshot = file.undo()
    assert [(one.name, len(one.frames)) for one in snapshot.state.result().people] == [("", 8), ("", 4)]


def test_reading_changes_nothing(old):
    assert_same(load_result(old, lazy=True), load_result(old))
    ResultFile(old).verify(write=True)
    assert old.read_bytes() == OLD.read_bytes()
    assert_whole(old)


def save_again(path):
    tracked = ResultFile(path).read().tracked
    save_result(replace(tracked, people=tuple(replace(p, frames=p.frames.astype("i4")) for p in tracked.people)), path)


def store_measures(path):
    """As `measure` does once it has read the video."""
    snapshot = (file := ResultFile(path)).read()
    file.store_measures([person.faces for person in snapshot.tracked.people], snapshot.refit.faces, snapshot)


def undo_and_redo(path):
    file = ResultFile(path, lazy=True)
    file.undo()
    file.redo()


@pytest.mark.parametrize("write", [undo_and_redo, store_measures, save_again])
def test_the_first_write_upgrades_it_whole(old, write):
    before, unread = ResultFile(old).read(), load_result(old, lazy=True)
    write(old)
    after = ResultFile(old).read()
    assert version_of(old) == 2
    for name in ("points", "errors", "visibility", "confidence"):
        np.testing.assert_array_equal(after.faces[name], before.faces[name])
        np.testing.assert_array_equal(after.refit.faces[name], before.refit.faces[name])
    if write is undo_and_redo:
        np.testing.assert_array_equal(after.faces.pose, before.faces.pose)
        assert_same(unread, before.state.result())
    assert_whole(old)


def test_a_write_that_fails_leaves_it_at_version_1(old):
    with pytest.raises(InputError):
        ResultFile(old).edit([Rename(7, "Nobody")])
    assert old.read_bytes() == OLD.read_bytes()


def test_it_can_be_refitted_and_measured(old, duo_clip):
    with open_records(old, write=True) as records:  # another encoder's bytes may differ
        records.put("source", records.get("source") | {"fingerprint": open_video(duo_clip.path).fingerprint})
    before = measure(old, "quality", video=duo_clip.path).person(0)
    assert before.frames[np.isnan(before.quality)].tolist() == [11]
    after = refit(old).person(0)
    assert np.isfinite(after.quality).all()
    assert np.isnan(after.mouth_visible).all()
    assert abs(after.points - before.points).max() < 3
