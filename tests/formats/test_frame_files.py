import json

import numpy as np
import pytest

from facetrail.errors import FormatError
from facetrail.formats.ljson import read_ljson
from facetrail.formats.pts import pts_files, read_pts
from facetrail.formats.readers import read_annotations
from tests.formats.results import face
from tests.support.annotations import ljson_text, write_pts


def pts_text(points):
    return pts_files(points[None])[0].decode()


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_pts_has_three_header_lines_and_counts_from_1(tmp_path):
    write_pts(face(), tmp_path / "a.pts")
    lines = (tmp_path / "a.pts").read_text().splitlines()
    assert lines[:4] == ["version: 1", "n_points: 68", "{", "101.000 75.000"]
    assert lines[71:] == ["}"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("version: 1", "version: 1.0"),
        lambda text: text.replace(" ", "  ").rstrip(),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
    ],
)
def test_pts_as_other_tools_write_it(tmp_path, change):
    np.testing.assert_allclose(read_pts(saved(tmp_path / "a.pts", change(pts_text(face())))), face(), atol=6e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("101.000 75.000\n", ""), "67 points, not 68"),
        (lambda text: text.replace("101.000", "101,000"), "line 4: '101,000' is not a number"),
        (lambda text: text.replace("101.000", "inf"), "line 4: 'inf' is beyond"),
        (lambda text: text.replace("101.000", "1 2"), "line 4: expected x and y"),
        (lambda text: text[:300], "one of these is missing"),
        (lambda text: text * 2, "more than one list"),
        (lambda text: text + " " * 1_000_000, "larger than the 1 MB"),
        (lambda text: "", "the file is empty"),
    ],
)
def test_a_faulty_pts_file_gets_its_cause(tmp_path, change, cause):
    with pytest.raises(FormatError, match=cause):
        read_pts(saved(tmp_path / "a.pts", change(pts_text(face()))))


@pytest.mark.parametrize("version", [2, 3])
def test_ljson_is_y_then_x_with_nulls_for_missing_points(tmp_path, version):
    document = json.loads(ljson_text(face(), version))
    points = (document if version == 2 else document["groups"]["LJSON"])["landmarks"]["points"]
    assert (document["version"], points[0]) == (version, [74, 100])
    points[0], points[1] = [7, 9], [None, None]
    (read,) = read_ljson(saved(tmp_path / "a.ljson", "\ufeff" + json.dumps(document)))
    np.testing.assert_allclose(read, np.r_[[[9, 7], [np.nan, np.nan]], face()[2:]], atol=6e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nested too deeply"),
        ('{"landmarks":\n{', "line 2: it is not valid JSON"),
        ('{"groups": {"a": 1}}', "no list under landmarks"),
        (json.dumps({"landmarks": {"points": [[1, 2]] * 5}}), "5 points, not 68"),
        (json.dumps({"landmarks": {"points": [[1, 2, 3]] * 68}}), "a point is neither"),
        (json.dumps({"landmarks": {"points": [[1, 10**400]] * 68}}), "a point is neither"),
    ],
    ids=range(6),
)
def test_a_faulty_ljson_file_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(FormatError, match=cause):
        read_ljson(saved(tmp_path / "a.ljson", text))


def test_a_folder_is_numbered_from_1_and_strays_are_passed_over(tmp_path):
    saved(tmp_path / "000021.pts", pts_text(face(10)))
    saved(tmp_path / "3.LJSON", ljson_text(face(30), 2))
    for stray in ("._000021.pts", "Thumbs.db", "000021.png"):
        saved(tmp_path / stray, "\0")
    faces = read_annotations(tmp_path)
    assert (faces.frames.tolist(), faces.points[:, 0, 0].tolist()) == ([2, 20], [30, 10])
    assert read_annotations(tmp_path / "000021.pts").frames.tolist() == [20]


def test_files_beside_a_persons_subfolder_do_not_hide_it(tmp_path):
    for name in ("1.pts", "person_1/2.pts"):
        saved(tmp_path / name, pts_text(face()))
    faces = read_annotations(tmp_path)
    assert (faces.frames.tolist(), faces.ids.tolist()) == ([0, 1], [0, 1])


def test_a_missing_point_is_written_as_missing(tmp_path):
    points = face()
    points[[0, 67]] = np.nan
    saved(tmp_path / "1.pts", pts_text(points))
    saved(tmp_path / "2.ljson", ljson_text(points, 3))
    np.testing.assert_allclose(read_annotations(tmp_path).points, [points, points], atol=6e-4)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["000000.pts", "000001.pts"], "'000000' is numbered 0"),
        (["000001.pts", "000002 copy.pts"], "'000002 copy' does not say which frame"),
        (["000001.pts", "1.pts"], "twice in frame 1"),
        (["999999999999.pts"], "beyond 100,000,000"),
        (["annot/1.pts", "ljson/1.pts"], "both annot and ljson"),
        (["notes.md"], "no .pts or .ljson files"),
    ],
)
def test_a_folder_whose_frames_are_in_doubt_is_refused(tmp_path, names, cause):
    for name in names:
        saved(tmp_path / name, pts_text(face()))
    with pytest.raises(FormatError, match=cause):
        read_annotations(tmp_path)


@pytest.mark.parametrize("name", ["absent", "absent.csv", "absent.xml", "absent.pts", "absent.npz"])
def test_a_missing_path_is_named(tmp_path, name):
    with pytest.raises(FormatError, match=f"{name}: cannot be read: No such file"):
        read_annotations(tmp_path / name)
