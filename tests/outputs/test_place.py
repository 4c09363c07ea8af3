import os
import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.errors import InTheWayError
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.notes import NOTES_FOLDER
from facetrail.outputs.place import Place
from facetrail.settings import Settings
from tests.support.excel import open_in_excel

SPANS = st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted)
PEOPLE = st.none() | st.integers(0, 2)


def covering(first=0, last=9, person=None, video="a"):
    return Coverage.of_frames(video, np.arange(first, last + 1) / 25, first, person)


def write(path, text, coverage=None, **options):
    with Place(path, coverage or covering(), **options).draft() as draft:
        draft.write_text(text)


@given(SPANS, PEOPLE, SPANS, PEOPLE, st.sampled_from("ab"))
def test_only_as_much_or_more_covers_and_that_is_known_before_tracking(old, old_person, new, new_person, video):
    def faces(span, person):
        return {(frame, one) for frame in range(span[0], span[1] + 1) for one in range(3) if person in (None, one)}

    nothing_lost = video == "a" and faces(old, old_person) <= faces(new, new_person)
    planned = Coverage.planned(video, Settings(start=new[0] / 25, end=(new[1] + 1) / 25, person=new_person))
    for coverage in (covering(*new, new_person, video), planned):
        assert (not coverage.shortfall(covering(*old, old_person))) == nothing_lost


def test_a_change_is_seen_although_size_and_time_are_the_same(tmp_path):
    write(path := tmp_path / "a.csv", "1,2")
    status = path.stat()
    path.write_text("1,3")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InTheWayError, match=r"has been changed since.*--overwrite"):
        Place(path, covering(), lookalike=re.compile(b""))
    write(path, "new", overwrite=True)
    write(path, "newer")
    assert path.read_text() == "newer"


def test_a_copied_folder_is_still_known_and_its_notes_tell_no_path(tmp_path):
    write(tmp_path / "here/a.csv", "old", covering(person=tmp_path / "secret.jpg"))
    shutil.copytree(tmp_path / "here", tmp_path / "there", copy_function=shutil.copy)
    assert not any("secret" in note.read_text() for note in (tmp_path / "there" / NOTES_FOLDER).iterdir())
    write(tmp_path / "there/a.csv", "new")
    assert (tmp_path / "there/a.csv").read_text() == "new"


def test_a_file_that_is_saved_during_the_work_stays(tmp_path):
    with pytest.raises(InTheWayError), Place(path := tmp_path / "a.csv", covering()).draft() as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("note", ["", "[1]", '{"a": 1}', '{"a": {"source": 1}}'])
def test_without_a_sound_note_nothing_is_lost(tmp_path, note):
    write(path := tmp_path / "a.csv", "frame,1")
    next((tmp_path / NOTES_FOLDER).iterdir()).write_text(note)
    with pytest.raises(InTheWayError, match="not known to be"):
        Place(path, covering(), lookalike=re.compile(b"other"))
    write(path, "frame,2", lookalike=re.compile(b"frame"))
    assert (path.read_text(), (tmp_path / "a.csv.bak").read_text()) == ("frame,2", "frame,1")


def test_a_file_that_is_open_in_excel_is_refused_before_the_work(tmp_path):
    write(path := tmp_path / "a.csv", "old")
    with open_in_excel(path), pytest.raises(InTheWayError, match="is open in another program"):
        Place(path, covering(), overwrite=True)
