import json
import pickle
import pickletools
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from facetrail.errors import FormatError, InputError
from facetrail.exports.api import export, to_dataframe
from facetrail.exports.options import FORMATS
from facetrail.formats.readers import read_annotations
from facetrail.store import save_result
from tests.formats.results import person, result, two_people
from tests.support.folders import listing


@pytest.mark.parametrize(
    ("kind", "options", "precision"),
    [
        ("csv", {"points_3d": True}, 6e-4),
        ("pts", {}, 6e-4),
        ("ljson", {}, 6e-4),
        ("ljson", {"ljson_version": 2}, 6e-4),
        ("dlib", {}, 0.5),
        ("cvat", {}, 6e-4),
        ("npz", {}, 0),
    ],
)
def test_every_point_survives_under_its_frame_and_id(tmp_path, kind, options, precision):
    tracked = two_people()
    faces = read_annotations(export(tracked, kind, tmp_path, **options)[0])
    assert faces.has_identities
    for one in tracked.people:
        own = faces.take((faces.ids == one.id) & faces.has_points)
        assert own.frames.tolist() == one.frames[one.has_points].tolist()
        np.testing.assert_allclose(own.points, one.points[one.has_points], atol=precision, rtol=0)


def test_several_people_get_a_subfolder_each_unless_one_is_picked(tmp_path):
    tracked = result(person(0, [0]), person(1, [2]), person(2, [3], box_only=[3]))
    for kind in ("pts", "pickle"):
        export(tracked, kind, tmp_path / "all")
        export(tracked, kind, tmp_path / "one", person=1)
    assert listing(tmp_path) == [
        "all/clip/annot/person_0/000001.pts",
        "all/clip/annot/person_1/000003.pts",
        "all/person_0/clip.pkl",
        "all/person_1/clip.pkl",
        "one/clip.person_1.pkl",
        "one/clip.person_1/annot/000003.pts",
    ]


def test_mot_counts_frames_ids_and_pixels_from_1(tmp_path):
    lines = export(two_people(), "mot", tmp_path)[0].read_text().splitlines()
    assert lines[0] == "1,1,21.000,51.000,80.000,80.000,0.875,-1,-1,-1"
    assert [line[:3] for line in lines] == ["1,1", "2,1", "2,2", "3,1", "3,2", "5,1", "5,2", "6,1"]


def test_the_pickle_is_a_plain_list_with_a_place_for_every_decoded_frame(tmp_path):
    one = person(0, [3, 4, 5], box_only=[4])
    data = export(result(one, frames=5, first_frame=2), "pickle", tmp_path)[0].read_bytes()
    frames = pickle.loads(data)
    assert type(frames) is list
    assert [points is not None for points in frames] == [False, False, False, True, False, True, False]
    assert type(frames[5]) is np.ndarray and frames[5].flags.writeable
    np.testing.assert_array_equal(frames[5], one.points[2])
    names = {text for _, text, _ in pickletools.genops(data) if isinstance(text, str)}
    assert names <= {"builtins", "list", "bytearray", "numpy", "ndarray", "<f4"}  # NumPy 1 has these too


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, "0:0 1:0 2:1 4:0 5:0"), ({"end": 9}, "0:0 1:0 2:1 4:0 5:0"), ({"end": 0.24}, "0:0 1:0 2:1 4:0 5:0 6:1")],
)
def test_a_cvat_run_ends_outside_unless_the_video_ends(tmp_path, settings, expected):
    tracked = replace(result(person(0, [0, 1, 2, 4, 5], box_only=[2])), settings=settings)
    annotations, labels = export(tracked, "cvat", tmp_path)
    skeletons = ElementTree.parse(annotations).findall("track/skeleton")
    assert " ".join(f"{shape.get('frame')}:{shape[67].get('outside')}" for shape in skeletons) == expected
    (label,) = json.loads(labels.read_text())
    nodes = [node.get("data-label-name") for node in ElementTree.fromstring(f"<g>{label['svg']}</g>").iter("circle")]
    assert (
        nodes == [sublabel["name"] for sublabel in label["sublabels"]] == [part.get("label") for part in skeletons[0]]
    )


def test_hidden_points_and_those_beyond_the_frame_are_marked(tmp_path):
    one = person(0, [0])
    one.visibility[0, 1], one.points[0, 2] = 0, (-4, 9)
    (face,) = json.loads(export(result(one), "coco", tmp_path)[0].read_text())["annotations"]
    assert (face["keypoints"][2:12:3], face["num_keypoints"]) == ([2, 1, 1, 2], 68)
    shape = ElementTree.parse(export(result(one), "cvat", tmp_path)[0]).find("track/skeleton")
    assert [point.get("occluded") for point in shape[:3]] == ["0", "1", "0"]


@pytest.mark.parametrize("kind", ["csv", "dlib", "cvat", "npz"])
def test_a_video_without_faces_reads_back_as_one(tmp_path, kind):
    assert len(read_annotations(export(result(), kind, tmp_path)[0]).frames) == 0


def test_a_video_without_faces_still_has_its_other_files(tmp_path):
    assert pickle.loads(export(result(), "pickle", tmp_path)[0].read_bytes()) == [None] * 6
    assert json.loads(export(result(), "coco", tmp_path)[0].read_text())["annotations"] == []
    assert export(result(), "mot", tmp_path)[0].read_text() == ""
    assert list(export(result(), "pts", tmp_path)[0].iterdir()) == []
    with pytest.raises(FormatError, match="nothing to crop"):
        export(result(), "crops", tmp_path)


def test_a_name_stays_text_in_xml_and_json(tmp_path):
    name = "50% <a> & 'é\""
    tracked = result(person(0, [0]), path=tmp_path / f"{name}.mp4")
    image = ElementTree.parse(export(tracked, "dlib", tmp_path)[0]).find("images/image").get("file")
    listed = json.loads(export(tracked, "coco", tmp_path)[0].read_text())["images"][0]["file_name"]
    assert image == listed == f"{name}/frames/000001.jpg"


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("yolo", {}, "format must be one of csv, pts"),
        ("pts", {"person": 7}, "there is no person 7; the ids are: 0, 1"),
        ("mot", {"irises": True}, "irises is an option of csv, and not of mot"),
        ("crops", {"size": 95}, "size must be an even number"),
        ("coco", {"frames": True}, "the video is not there"),
    ],
)
def test_a_wrong_request_writes_nothing(tmp_path, kind, options, cause):
    with pytest.raises(InputError, match=cause):
        export(two_people(), kind, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_the_dataframe_is_the_csv(tmp_path):
    import pandas

    tracked = result(person(0, [0, 2], name="Al"), person(1, [2], [2]), frames=3, file_names=("a", "b", "c"))
    options = {"point_confidence": True, "points_3d": True}
    saved = pandas.read_csv(export(tracked, "csv", tmp_path, **options)[0], dtype={"face_id": "Int64"})
    pandas.testing.assert_frame_equal(to_dataframe(tracked, **options), saved, check_dtype=False, atol=6e-4)


def test_without_pandas_the_dataframe_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(FormatError, match="pip install pandas"):
        to_dataframe(two_people())


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind not in ("crops", "clips", "roster")])
def test_the_command_names_its_files_after_the_result_and_needs_no_video(tmp_path, command, kind):
    save_result(two_people(), tmp_path / "take 2.facetrail")
    outcome = command("export", tmp_path / "take 2.facetrail", "--format", kind, "-o", tmp_path / "out", "--person", 0)
    assert outcome.code == 0
    assert outcome.out.startswith(f"Wrote {tmp_path / 'out' / 'take 2'}")
    assert {name[:6] for name in listing(tmp_path / "out")} == {"take 2"}
