import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail import measure, track
from facetrail.edits.kinds import Correct, Rename
from facetrail.errors import ResultError
from facetrail.networks.manifest import release
from facetrail.store import ConflictError, ResultFile, load_result, read_summary, save_result
from facetrail.store.records import Records, open_records
from tests.edits.builders import assert_same, face, person, result
from tests.store.test_limits import with_one_change


@pytest.fixture
def stored(tmp_path):
    save_result(result(person(0, 100), person(1, 300)), tmp_path / "r")
    measure(tmp_path / "r")
    return tmp_path / "r"


def test_a_lazy_result_reads_each_column_once_and_only_when_it_is_used(stored, monkeypatch):
    read, get_array = [], Records.get_array
    monkeypatch.setattr(Records, "get_array", lambda records, name: read.append(name) or get_array(records, name))
    ResultFile(stored, lazy=True).edit([Rename(0, "Ada")])
    assert "tracked/faces/points" not in read
    people = load_result(stored, lazy=True).people
    read.clear()
    assert [len(one.mouth_opening) for one in people] == [60, 60]
    assert read == ["tracked/faces/mouth_opening"]


def test_a_lazy_result_outlasts_edits_and_never_mixes_two_trackings(stored):
    whole, lazy = load_result(stored), load_result(stored, lazy=True)
    ResultFile(stored).edit([Correct(0, 0, face(110))])
    np.testing.assert_array_equal(lazy.points(0), whole.points(0))
    save_result(result(person(0, 101), person(1, 300)), stored)
    with pytest.raises(ConflictError, match="while it was being read"):
        lazy.person(0).boxes  # noqa: B018


def test_a_loaded_result_does_not_need_its_file(stored, tmp_path):
    loaded, copy = load_result(stored), shutil.copy(stored, tmp_path / "copy")
    stored.unlink()
    assert_same(loaded, load_result(copy))


def test_a_lazy_result_can_be_saved_over_its_own_file(stored):
    before = load_result(stored)
    save_result(load_result(stored, lazy=True), stored)
    assert_same(load_result(stored), before)


def test_a_result_records_its_release(solo_clip, tmp_path):
    save_result(track(solo_clip.path, end=0.1), tmp_path / "r")
    ResultFile(tmp_path / "r", video=tmp_path / "moved.mp4").remember_video()
    assert read_summary(tmp_path / "r").release == load_result(tmp_path / "r").release == release()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "r"
    save_result(result(person(0, 100, range(3))), path)
    measure(path)
    ResultFile(path).edit([Correct(0, 1, face(104))])
    return path


@settings(max_examples=150)
@given(st.data())
def test_any_declaration_gives_columns_that_fit_or_our_error(sound, data):
    path = shutil.copy(sound, sound.with_name("changed"))
    with open_records(path, write=True) as records:
        records.put("tracked/faces:columns", with_one_change(records.get("tracked/faces:columns"), data))
    try:
        faces = load_result(path).person(0).faces
    except ResultError as error:
        assert "is damaged" in str(error)
    else:
        assert all(faces[name].shape == (3, *column.shape) for name, column in faces.columns.items())
