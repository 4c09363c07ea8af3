"""Exports of some of the people, or of some of the frames, and the copy for sharing."""

import csv
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest

from facetrail.edits.kinds import Correct, Delete, Rename, Split
from facetrail.errors import InputError, OutputError
from facetrail.exports.api import export
from facetrail.formats.readers import read_annotations
from facetrail.store import ResultFile, load_result, save_result
from facetrail.store.footage import open_footage
from tests.formats.results import person, result, two_people
from tests.support.folders import listing


def three_people(*ids):
    return result(*(person(number, [0, 1]) for number in ids or range(3)))


def test_people_exported_one_by_one_all_stay(tmp_path):
    for chosen in (None, 0, np.int64(2), None):
        export(three_people(), "csv", tmp_path, person=chosen)
    assert {name: set(read_annotations(tmp_path / name).ids) for name in listing(tmp_path)} == {
        "clip.csv": {0, 1, 2},
        "clip.person_0.csv": {0},
        "clip.person_2.csv": {2},
    }


def test_the_files_of_deleted_people_go_unless_they_were_changed(tmp_path):
    for chosen in (None, 0, 1):
        export(three_people(), "pickle", tmp_path, person=chosen)
    (tmp_path / "person_2/clip.pkl").write_bytes(b"mine")
    export(three_people(0), "pickle", tmp_path)
    assert listing(tmp_path) == ["clip.person_0.pkl", "clip.pkl", "person_2/clip.pkl"]
    assert not (tmp_path / "person_1").exists()


def test_a_deleted_persons_face_video_goes_and_other_formats_stay(tmp_path, filmed, solo_clip):
    people = [person(number, [0, 1]) for number in range(3)]
    export(filmed(solo_clip.path, *people), "crops", tmp_path, size=16)
    export(filmed(solo_clip.path, *people), "mot", tmp_path)
    export(filmed(solo_clip.path, *people[:2]), "crops", tmp_path, size=16)
    assert listing(tmp_path) == ["person_0/solo.face.mp4", "person_1/solo.face.mp4", "solo.txt"]


def test_the_frames_never_replace_the_video_itself(tmp_path, filmed, solo_clip):
    frames = export(filmed(solo_clip.path), "pts", tmp_path, frames=True)[-1]
    save_result(filmed(frames), tmp_path / "solo.facetrail")
    with pytest.raises(OutputError, match="is the video itself"):
        export(tmp_path / "solo.facetrail", "pts", tmp_path, frames=True, overwrite=True)


def test_a_pickle_is_as_long_as_the_video_after_an_end(tmp_path, filmed, solo_clip):
    whole = filmed(solo_clip.path, person(0, range(5)))
    start = {name: getattr(whole.video, name)[:5] for name in ("timestamps", "sizes", "pixel_aspects")}
    part = replace(whole, video=replace(whole.video, **start), settings={"end": 0.2})
    frames = pickle.loads(export(part, "pickle", tmp_path)[0].read_bytes())
    assert [points is not None for points in frames] == [True] * 5 + [False] * 25
    with pytest.raises(InputError, match="to count the frames"):
        export(replace(part, video=replace(part.video, path=tmp_path / "gone.mp4")), "pickle", tmp_path)


def test_a_shared_copy_has_no_paths_history_or_deleted_people(tmp_path, filmed, solo_clip):
    (private := tmp_path / "secret").mkdir()
    people = [replace(person(number, range(4)), portrait=b"portrait%d" % number) for number in range(3)]
    tracked = filmed(shutil.copy(solo_clip.path, private), *people)
    video = replace(tracked.video, damage=f"frame 3: {private}/3.png: is not a picture")
    settings = {"until": "nose", "models": str(private), "person": str(private / "a.jpg")}
    save_result(replace(tracked, video=video, settings=settings), private / "solo.facetrail")
    file, points = ResultFile(private / "solo.facetrail"), people[0].points[1] + 2
    for edit in (Rename(1, "Secret"), Delete(1), Split(2, 2), Delete(3), Rename(0, "Ann"), Correct(0, 1, points)):
        file.edit([edit])
    (copy,) = export(file.path, "facetrail", tmp_path / "out")
    content = copy.read_bytes().lower()
    assert not any(word in content for word in (b"secret", b"portrait1", b"portrait2", tmp_path.name.encode()))
    shared = load_result(copy)
    assert [(one.id, one.name, one.portrait) for one in shared.people] == [(0, "Ann", b"portrait0"), (2, "", b"")]
    np.testing.assert_array_equal(shared.points(0)[1], points)
    assert ResultFile(copy).read().head.actions == 0
    shutil.copy(solo_clip.path, copy.parent)
    assert open_footage(load_result(copy)).path.parent == copy.parent.resolve()


def test_accented_names_are_marked_for_excel_and_plain_readers_still_find_their_columns(tmp_path):
    import pandas

    assert export(two_people(), "csv", tmp_path)[0].read_bytes().startswith(b"frame,")
    (path,) = export(result(person(0, range(300), name="Zoë"), frames=300), "csv", tmp_path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8", newline="") as file:
        assert [(row["frame"], row["name"]) for row in csv.DictReader(file)][:2] == [("1", "Zoë"), ("2", "Zoë")]
    table = pandas.read_csv(path)
    assert table["row"].tolist() == table["frame"].tolist() == (read_annotations(path).frames + 1).tolist()
