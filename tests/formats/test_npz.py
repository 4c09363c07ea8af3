import numpy as np
import pytest

from facetrail.errors import FormatError
from facetrail.formats.readers import read_annotations
from tests.formats.results import face


def test_dense_truth_has_a_row_for_each_face_that_is_there(tmp_path):
    points = np.full((4, 2, 68, 2), np.nan)
    points[0, 1], points[2] = face(10), [face(20), face(30)]
    np.savez_compressed(tmp_path / "a.npz", points=points, scored=np.eye(4, 2, -2, dtype=bool))
    faces = read_annotations(tmp_path / "a.npz")
    assert (faces.frames.tolist(), faces.ids.tolist(), faces.frame_count) == ([0, 2, 2], [1, 0, 1], 4)
    assert (faces.points[:, 0, 0].tolist(), faces.scored.tolist()) == ([10, 20, 30], [False, True, False])


def test_rows_may_say_which_faces_are_scored(tmp_path):
    np.savez(tmp_path / "a.npz", points=[face(), face()], frames=[5, 2], ids=[0, 0], scored=[True, False])
    assert read_annotations(tmp_path / "a.npz").scored.tolist() == [False, True]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"marks": [1]}, "no array `points`"),
        ({"points": np.zeros((3, 68, 2))}, r"not numbers of shape \(any, any, 68, 2\)"),
        ({"points": np.array([{"a": 1}])}, "`points` is object"),
        ({"points": np.full((1, 1, 68, 2), 1e300)}, "a coordinate is beyond"),
        ({"points": np.zeros((1, 68, 2)), "frames": [-1], "ids": [0]}, "before the first frame"),
        ({"points": np.zeros((10**12, 0, 68, 2))}, "more than 5,000,000 places"),
    ],
)
def test_a_faulty_archive_gets_its_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(FormatError, match=cause):
        read_annotations(tmp_path / "a.npz")
