"""Only what differs from the result is a correction, and it lands on the frame that its name means."""

import re
from dataclasses import replace

import pytest

from facetrail.edits.kinds import Correct, Delete
from facetrail.errors import FormatError
from facetrail.evaluation.scoring import evaluate
from facetrail.exports.api import export
from facetrail.formats.folders import frame_names_of
from facetrail.formats.pts import pts_files
from facetrail.refitting.importing import read_corrections
from facetrail.store import ResultFile, save_result
from tests.formats.results import person, result, two_people

FIFTH = tuple(f"{number:06d}.jpg" for number in range(1, 27, 5))
FROM_ZERO = tuple(f"{number}.png" for number in range(6))
WORDS = tuple(f"Zoë_{letter}.png" for letter in "abcdef")


def stored(folder, tracked):
    save_result(tracked, folder / "clip.facetrail")
    return ResultFile(folder / "clip.facetrail")


def corrections(file, path):
    snapshot = file.read()
    return read_corrections(path, snapshot, frame_names_of(snapshot.tracked.video))


def write_pts(path, points):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(pts_files(points[None])[0])


@pytest.mark.parametrize("file_names", [(), FIFTH, FROM_ZERO, WORDS])
@pytest.mark.parametrize("kind", ["csv", "pts", "ljson", "dlib", "cvat", "npz"])
def test_an_unedited_export_corrects_nothing_even_when_it_is_out_of_date(tmp_path, kind, file_names):
    tracked = two_people()
    file = stored(tmp_path, replace(tracked, video=replace(tracked.video, file_names=file_names)))
    file.edit([Correct(0, 1, tracked.points(0)[1] + 2.3, pinned=(8,), hidden=(3, 4))])
    path = export(file.path, kind, tmp_path / "out")[0]
    assert corrections(file, path) == []
    file.edit([Delete(1)])
    assert corrections(file, path) == []


def test_what_was_moved_or_occluded_in_cvat_comes_back(tmp_path):
    tracked = result(person(0, range(6)))
    file = stored(tmp_path, tracked)
    file.edit([Correct(0, frame, tracked.points(0)[frame], pinned=(), hidden=(5,)) for frame in (1, 4)])
    path = export(file.path, "cvat", tmp_path)[0]
    text = re.sub(r'(label="08" frame="1" .* points=")[^"]*', r"\g<1>61.5,140", path.read_text())
    text = re.sub(r'(label="20" frame="3" outside="0" occluded=")0', r"\g<1>1", text)
    path.write_text(re.sub(r'(label="05" frame="4" outside="0" occluded=")1', r"\g<1>0", text))
    moved, covered, uncovered = edits = corrections(file, path)
    assert (moved.frame, moved.points[8].tolist(), moved.hidden, len(moved.pinned)) == (1, [61.5, 140], (5,), 67)
    assert (covered.frame, covered.pinned, covered.hidden) == (3, (), (20,))
    assert (uncovered.frame, uncovered.pinned, uncovered.hidden) == (4, (5,), ())
    file.edit(edits)
    assert corrections(file, path) == []


@pytest.mark.parametrize(
    ("file_names", "name", "frame"),
    [
        (FIFTH, "000006", 1),
        (FROM_ZERO, "000000", 0),
        (FROM_ZERO, "3", 3),
        (WORDS, "zoe\u0308_C", 2),
        (WORDS, "000002", 1),
    ],
)
def test_a_file_goes_to_the_picture_of_its_name(tmp_path, file_names, name, frame):
    tracked = result(person(0, range(6)), file_names=file_names)
    write_pts(tmp_path / f"fix/{name}.pts", tracked.points(0)[frame] + 0.4)
    (edit,) = corrections(stored(tmp_path, tracked), tmp_path / "fix")
    assert (edit.person, edit.frame) == (0, frame)


def test_a_name_between_the_pictures_names_is_refused(tmp_path):
    tracked = result(person(0, range(6)), file_names=FIFTH)
    write_pts(tmp_path / "fix/000003.pts", tracked.points(0)[2] + 1)
    with pytest.raises(FormatError, match="no picture is named '000003'"):
        corrections(stored(tmp_path, tracked), tmp_path / "fix")


@pytest.mark.parametrize("file_names", [FIFTH, FROM_ZERO])
@pytest.mark.parametrize("kind", ["csv", "facetrail"])
def test_the_truth_is_paired_by_name_too(tmp_path, file_names, kind):
    tracked = result(person(0, range(6)), file_names=file_names)
    for name, points in zip(file_names, tracked.points(0), strict=True):
        write_pts(tmp_path / f"truth/{name[:-4]}.pts", points)
    scores = evaluate(tmp_path / "truth", {"ours": export(tracked, kind, tmp_path / "out")[0]}).scores("ours")
    assert scores["auc"] == pytest.approx(1, abs=1e-3)
