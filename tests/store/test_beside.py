"""The CSV beside a result follows it."""

import numpy as np
import pytest

from facetrail.edits.kinds import Delete, Rename
from facetrail.exports.api import export
from facetrail.formats.readers import read_annotations
from facetrail.store import ResultFile, save_result
from tests.formats.results import person, result, two_people
from tests.support.excel import open_in_excel
from tests.support.folders import listing


@pytest.fixture
def stored(tmp_path):
    save_result(two_people(), path := tmp_path / "a.facetrail")
    export(path, "csv", tmp_path, point_confidence=True)
    return path


def ids(stored, name="a.csv"):
    return np.unique(read_annotations(stored.with_name(name)).ids).tolist()


def test_it_follows_edit_undo_redo_and_a_new_tracking_and_keeps_its_columns(stored):
    file = ResultFile(stored)
    for change, left in (
        (lambda: file.edit([Delete(1)]), [0]),
        (file.undo, [0, 1]),
        (file.redo, [0]),
        (file.undo, [0, 1]),
    ):
        change()
        assert ids(stored) == left
    save_result(result(person(1, [0])), stored)
    assert ids(stored) == [1]
    assert "confidence_67" in stored.with_suffix(".csv").read_text()


def test_it_can_wait_for_one_call_even_of_a_later_run(stored):
    ResultFile(stored, update_table=False).edit([Delete(1)])
    assert ids(stored) == [0, 1]
    assert ResultFile(stored).update_table() == ""
    assert ids(stored) == [0]


def test_one_that_was_deleted_is_not_brought_back(stored):
    stored.with_suffix(".csv").unlink()
    ResultFile(stored).edit([Rename(0, "Ann")])
    assert listing(stored.parent) == ["a.facetrail"]


def test_one_that_was_changed_stays_and_the_user_is_told(stored, caplog):
    table = stored.with_suffix(".csv")
    table.write_bytes(mine := table.read_bytes().replace(b"\n", b",1\n"))
    ResultFile(stored).edit([Delete(1)])
    assert (table.read_bytes(), ids(stored, "a.current.csv")) == (mine, [0])
    assert "has been changed since facetrail wrote it; the current numbers are in a.current.csv" in caplog.text
    export(stored, "csv", stored.parent, overwrite=True)
    assert listing(stored.parent) == ["a.csv", "a.facetrail"]


def test_one_that_is_open_in_excel_catches_up_when_it_is_closed(stored):
    file = ResultFile(stored, update_table=False)
    file.edit([Delete(1)])
    with open_in_excel(stored.with_suffix(".csv")):
        assert "is open in another program" in file.update_table()
    assert ids(stored, "a.current.csv") == [0]
    assert file.update_table() == ""
    assert (ids(stored), listing(stored.parent)) == ([0], ["a.csv", "a.facetrail"])
