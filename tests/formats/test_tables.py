import csv
import io
import re

import numpy as np
import pytest

from facetrail.errors import FormatError
from facetrail.formats.openface import write_csv
from facetrail.formats.readers import read_annotations
from tests.formats.results import two_people

POINTS = [f"{axis}_{point}" for axis in "xy" for point in range(68)]


@pytest.fixture
def clean(tmp_path):
    write_csv(two_people(), tmp_path / "clean.csv")
    return (tmp_path / "clean.csv").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_annotations(tmp_path / name)

    return read


def quote_all(text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


SAVED_AGAIN = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "spaces": lambda text: text.replace(",", ", "),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted": quote_all,
    "exponents": lambda text: re.sub(r"(?<=[,\n])[\d.]+", lambda cell: f"{float(cell[0]):e}", text),
    "capitals": str.upper,
    "title": lambda text: "sep=,\nSession 4,,\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "trimmed": lambda text: re.sub(r",+$", "", text.replace(".000", ""), flags=re.M),
    "pandas": lambda text: "," + re.sub(r"\n(\d),(\d),", r"\n9,\1,\2.0,", text).replace("\n4,", "\n9,4,"),
    "booleans": lambda text: text.replace("0.875,1,", "0.875,TRUE,").replace("0.875,0,", "0.875,FALSE,"),
    "sorted otherwise": lambda text: "\n".join(sorted(text.splitlines(), reverse=True)),
}


@pytest.mark.parametrize("name", ["a.CSV", "a.txt"])
@pytest.mark.parametrize("change", SAVED_AGAIN)
def test_a_table_that_was_saved_again_reads_the_same(clean, read, change, name):
    faces = read(SAVED_AGAIN[change](clean), name)
    assert faces.frames.tolist() == [0, 1, 1, 2, 2, 4, 4, 5]
    assert faces.ids.tolist() == [0, 0, 1, 0, 1, 0, 1, 0]
    np.testing.assert_allclose(faces.points[faces.ids == 1], two_people().people[1].points, atol=6e-4)
    assert faces.boxes[4].tolist() == [122.5, 50, 80, 80]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("\n1,0,", "\n0,0,"), "line 2: the frame is 0"),
        (lambda text: text.replace("\n2,1,", "\n2,0,"), "face 0 is twice in frame 2"),
        (lambda text: text.replace("\n1,0,", "\n1.5,0,"), "line 2, frame: '1.5' is not a whole number"),
        (lambda text: text.replace("21.250", "21.Feb", 1), "line 3, x_0: '21.Feb' is not a number"),
        (lambda text: text.replace("21.250", '"1,021.250"', 1), "line 3: .* thousands separator"),
        (lambda text: text.replace("21.250", "1e30", 1), "line 3, x_0: '1e30' is beyond"),
        (lambda text: text.replace("0.875,1", "0.875,2"), "line 2, success: '2' is neither 0 nor 1"),
        (lambda text: text[:-400], "line 10: .* cut short"),
        (lambda text: text.replace("y_67", "z"), "the column y_67 is missing"),
        (lambda text: text.replace("pose_Tx", "x_3"), "the column x_3 is there twice"),
        (lambda text: text.partition("\n")[2], "header with a column `frame`"),
        (lambda text: text.upper().replace("POSE_TX", "Z_0"), "must be in small letters"),
        (lambda text: text.replace("pose_Tx", "X_0").replace("pose_Ty", "z_0"), "must be in small letters"),
        (lambda text: text.replace("pose_Tx", "x_68"), "more than 68 points"),
        (lambda text: text + "1" * 200_000, "a line is longer"),
    ],
)
def test_a_faulty_table_gets_its_cause(clean, read, change, cause):
    with pytest.raises(FormatError, match=cause):
        read(change(clean))


def test_decimal_commas_between_commas_are_refused_with_the_count_of_cells(clean, read):
    text = clean.replace(".", ",")
    header, cells = (len(line.split(",")) for line in text.splitlines()[:2])
    with pytest.raises(FormatError, match=f"line 2: it has {cells} cells, but the header has {header}"):
        read(text)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('1,"1,010",20,50,60', "line 2: '1,010' may be in thousands"),
        ("1;1.010;20;50;60", "line 2: '1.010' may be in thousands"),
        ("1\t1.010\t20\t50\t60", "line 2: '1.010' may be in thousands"),
        ('21,10,20,50,60\n"2,000",10,20,50,60', "line 3, frame: '2,000' seems to have a thousands separator"),
        ("2.000;10;20;50;60\n21;10;20;50;60", "line 2, frame: '2.000' seems to have a thousands separator"),
        ('1,10,20,50,60,"Al\n2,10,20,50,60,Al', "line 3: unexpected end of data"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(read, rows, cause):
    delimiter = next(mark for mark in ";\t," if mark in rows)
    with pytest.raises(FormatError, match=cause):
        read(delimiter.join(["frame", *"xywh", "name"]) + f"\n{rows}\n")


def test_three_decimals_throughout_are_not_thousands(read):
    faces = read("frame;x;y;w;h\n2,000;1,010;20,000;50,000;60,000\n")
    assert (faces.frames.tolist(), faces.boxes[0].tolist()) == ([1], pytest.approx([1.01, 20, 50, 60]))


def test_another_encoding_is_named(clean, read):
    with pytest.raises(FormatError, match="not UTF-8"):
        read(clean, encoding="utf-16")


def test_openface_1_has_no_ids_and_writes_points_even_when_it_fails(read):
    header = ", ".join(["frame", "timestamp", "success", *map(str.upper, POINTS), *POINTS])
    numbers = ",".join(map(str, [-1] * 136 + list(range(136))))
    faces = read(f"{header}\n1,0,0,{numbers}\n2,0.04,1,{numbers}\n3,0.08,0,{numbers}\n")
    assert (faces.frames.tolist(), faces.ids.tolist(), faces.frame_count) == ([1], [0], 3)
    assert faces.points[0, 5].tolist() == [5, 73]


def test_a_row_may_give_only_some_points(read):
    faces = read(",".join(["frame", *POINTS]) + "\n21,3.5,9" + "," * 67 + "4.5" + "," * 67)
    assert faces.frames.tolist() == [20]
    assert faces.points[0, 0].tolist() == [3.5, 4.5]
    assert np.isnan(faces.points[0, 1:]).all()


def test_the_nose_trackers_table_gives_boxes(read):
    faces = read("frame,timestamp,success,x,y,w,h,score\n1,0,1,10,20,5,6,2.5\n2,0.04,0,,,,,\n", "a.nose.csv")
    assert (faces.boxes.tolist(), faces.frame_count, faces.has_points.any()) == ([[10, 20, 5, 6]], 2, False)
