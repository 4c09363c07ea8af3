import csv
import tracemalloc

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.formats.openface import Extras, write_csv
from facetrail.formats.tables import read_table
from tests.formats.results import person, result, two_people


def written(tracked, folder, **extras):
    write_csv(tracked, folder / "a.csv", Extras(**extras))
    with (folder / "a.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_the_columns_are_openfaces_and_then_the_box(tmp_path):
    first = written(two_people(), tmp_path)[0]
    points = [f"{axis}_{point}" for axis in "xy" for point in range(68)]
    pose = [f"pose_{kind}{axis}" for kind in "TR" for axis in "xyz"]
    box = [f"box_{part}" for part in "xywh"]
    expected = ["frame", "face_id", "timestamp", "confidence", "success", *pose, *points, *box]
    expected += ["yaw", "pitch", "roll", "eye_right_visible", "eye_left_visible", "mouth_visible"]
    assert list(first)[: len(expected)] == expected
    assert ",".join(list(first.values())[:11]) == "1,0,0.000,0.875,1,-12.500,30.000,600.000,0.100,-0.200,0.003"
    assert [first[name] for name in ("x_0", "y_0", *box)] == [
        "20.000",
        "74.000",
        "20.000",
        "50.000",
        "80.000",
        "80.000",
    ]


def test_rows_go_by_frame_and_id_and_a_missing_face_has_no_numbers(tmp_path):
    rows = written(two_people(), tmp_path)
    keys = [":".join((row["frame"], row["face_id"], row["success"])) for row in rows]
    assert keys == ["1:0:1", "2:0:1", "2:1:1", "3:0:1", "3:1:0", "4::0", "5:0:1", "5:1:1", "6:0:1"]
    assert {name: cell for name, cell in rows[5].items() if cell} == {
        "shot": "0",
        "frame": "4",
        "timestamp": "0.120",
        "confidence": "0.000",
        "success": "0",
    }
    assert [name for name, cell in rows[4].items() if cell][5:] == ["box_x", "box_y", "box_w", "box_h", "shot"]


def test_a_later_start_keeps_the_videos_numbers_and_times(tmp_path):
    rows = written(result(person(0, [51]), frames=2, first_frame=50, file_names=("a.png", "b.png")), tmp_path)
    cells = [(row["frame"], row["timestamp"], row["file_name"]) for row in rows]
    assert cells == [("51", "2.000", "a.png"), ("52", "2.040", "b.png")]


def test_names_stay_text(tmp_path):
    rows = written(result(person(0, [0], name="=cmd()"), frames=2, file_names=("-1.png", 'é, "2"\n.png')), tmp_path)
    assert [(row["name"], row["file_name"]) for row in rows] == [("'=cmd()", "'-1.png"), ("", 'é, "2"\n.png')]
    assert read_table(tmp_path / "a.csv").frame_count == 2


def test_3d_points_project_onto_the_2d_ones_through_openfaces_camera(tmp_path):
    rows = written(two_people(), tmp_path, points_3d=True, point_confidence=True)
    x, y, z = (float(rows[0][f"{axis}_8"]) for axis in "XYZ")
    np.testing.assert_allclose([250 * x / z + 160, 250 * y / z + 120], [60, 130], atol=0.01)
    assert 500 < z < 700
    assert (rows[0]["confidence_0"], rows[0]["confidence_67"]) == ("0.300", "0.970")
    assert rows[4]["Z_8"] == rows[5]["confidence_0"] == ""


@settings(max_examples=20)
@given(st.lists(st.sets(st.integers(0, 299)), max_size=4))
def test_every_face_and_every_frame_comes_back(tmp_path_factory, presence):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    people = [person(index, sorted(frames)) for index, frames in enumerate(presence)]
    write_csv(result(*people, frames=300), path)
    faces = read_table(path)
    assert faces.frame_count == 300
    assert len(path.read_text().splitlines()) == 1 + sum(map(len, presence)) + 300 - len(set().union(*presence))
    for one in people:
        assert faces.frames[faces.ids == one.id].tolist() == one.frames.tolist()
        np.testing.assert_allclose(faces.points[faces.ids == one.id], one.points, atol=6e-4)


def test_writing_needs_far_less_memory_than_the_file_has(tmp_path):
    tracked = result(person(0, range(20_000)), frames=20_000)
    tracemalloc.start()
    write_csv(tracked, tmp_path / "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "a.csv").stat().st_size / 3


def test_a_video_that_changes_size_gives_each_rows_grid(tmp_path):
    tracked = two_people()
    assert "frame_width" not in written(tracked, tmp_path)[0]
    tracked.video.sizes[3:] = 640, 360
    rows = written(tracked, tmp_path)
    assert [(row["frame_width"], row["frame_height"]) for row in rows[4:6]] == [("320", "240"), ("640", "360")]
