from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from facetrail.errors import FormatError
from facetrail.formats.vw300 import CATEGORIES, read_excluded_frames


def test_the_categories_have_their_64_videos():
    assert Counter(CATEGORIES.values()) == {"A": 31, "B": 19, "C": 14}


@pytest.mark.parametrize("kind", ["u1", "i2", "u2", "i8", "f4", "f8"])
@pytest.mark.parametrize("frames", [[], [1], [2, 3, 200]])
def test_excluded_frames_count_from_1_in_any_type(tmp_path, kind, frames):
    savemat(tmp_path / "1.mat", {"a": {"b": 1}, "error": np.array(frames, kind)}, do_compression=kind == "u2")
    assert (read_excluded_frames(tmp_path / "1.mat") + 1).tolist() == frames


@pytest.mark.parametrize(
    ("variables", "options", "cause"),
    [
        ({"errors": [1]}, {}, "no list of numbers named `error`"),
        ({"error": "12"}, {}, "no list of numbers named `error`"),
        ({"error": [0, 1]}, {}, "counted from 1"),
        ({"error": [1]}, {"format": "4"}, "save it with -v7"),
    ],
)
def test_a_faulty_list_gets_its_cause(tmp_path, variables, options, cause):
    savemat(tmp_path / "1.mat", variables, **options)
    with pytest.raises(FormatError, match=cause):
        read_excluded_frames(tmp_path / "1.mat")
