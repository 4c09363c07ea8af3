import pytest

from facetrail.errors import FormatError
from facetrail.formats.readers import read_annotations

CLEAN = "57,21,31,45\n0,0,0,0\n58.5,22,31,43\nNaN,NaN,NaN,NaN\n"


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n"), CLEAN.replace(",", "  ") + "\n\n"]
)
def test_boxes_count_from_1_with_a_line_for_each_frame(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    faces = read_annotations(tmp_path / "a.txt")
    assert (faces.frames.tolist(), faces.frame_count) == ([0, 2], 4)
    assert faces.boxes.tolist() == [[56, 20, 31, 45], [57.5, 21, 31, 43]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1,5,5\n\n1,1,5,5\n", "line 2 is empty, but each line is a frame"),
        ("1,5;1;5;5\n", "line 1: expected the four numbers"),
        ("x,y,w,h\n", "line 1: 'x' is not a number"),
        ("\n", "no boxes"),
    ],
)
def test_a_faulty_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_annotations(tmp_path / "a.txt")
