import json
import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from facetrail.errors import InputError, InTheWayError
from facetrail.evaluation.scoring import evaluate
from facetrail.exports.api import export
from facetrail.formats.openface import write_csv
from facetrail.geometry.plane import bounding_box
from facetrail.store import save_result
from tests.formats.results import face, person, result, two_people
from tests.support.annotations import write_pts


def shifted(frames, pixels=0.0):
    """A tracker whose error is `pixels` / 40, where 3.2 px is the threshold."""
    one = person(0, frames)
    return result(replace(one, points=one.points + np.float32([0, pixels])), frames=4)


@pytest.fixture
def vw300(tmp_path):
    """A training video and one of each category; the tracker is perfect, half good, and blind to frame 2 of 410."""
    tracked = {
        "001": shifted(range(4)),
        "114": shifted(range(4)),
        "203": shifted(range(4), 1.6),
        "410": shifted([0, 2, 3]),
    }
    for name, prediction in tracked.items():
        for frame, points in enumerate(person(0, range(4)).points, 1):
            write_pts(points, tmp_path / "300VW" / name / "annot" / f"{frame:06d}.pts")
        (tmp_path / "300VW" / name / "vid.avi").touch()
        write_csv(prediction, tmp_path / "ours" / name / "vid.csv")
    for other in ("300VW/README.txt", "ours/summary.csv"):
        (tmp_path / other).write_text("about this folder")
    (tmp_path / "extra").mkdir()
    savemat(tmp_path / "extra/410.mat", {"error": np.array([[2]], np.uint8)})
    return tmp_path


def test_300vw_is_scored_by_category_without_its_excluded_frames(vw300):
    found = evaluate(vw300 / "300VW", vw300 / "ours", excluded=vw300 / "extra")
    assert found.groups == ("all", "category A", "category B", "category C")
    assert [found.scores("ours", group)["faces"] for group in found.groups] == [15, 4, 4, 3]
    assert [found.scores("ours", group)["auc"] for group in found.groups] == pytest.approx(
        [13 / 15, 1, 0.5, 1], abs=1e-3
    )
    assert evaluate(vw300 / "300VW", vw300 / "ours").scores("ours", "category C")["failure_rate"] == 0.25


@pytest.mark.parametrize(("category", "videos"), [("test", ("114", "203", "410")), ("B", ("203",))])
def test_a_category_can_be_picked(vw300, category, videos):
    assert evaluate(vw300 / "300VW", vw300 / "ours", category=category).videos == videos


@pytest.mark.parametrize("truth", ["300VW/410", "300VW/410/annot"])
@pytest.mark.parametrize("prediction", ["ours", "ours/410", "ours/410/vid.csv"])
def test_one_video_finds_its_prediction_and_its_excluded_frames(vw300, truth, prediction):
    (vw300 / "extra/410.mat").rename(vw300 / "300VW/410.mat")
    found = evaluate(vw300 / truth, {"t": vw300 / prediction})
    assert (found.videos, found.scores("t")["faces"], found.scores("t")["recall"]) == (("410",), 3, 1)


def test_a_missing_video_counts_as_missed_and_is_named(vw300):
    (vw300 / "ours/114/vid.csv").unlink()
    found = evaluate(vw300 / "300VW", vw300 / "ours")
    assert found.scores("ours", "category A")["failure_rate"] == 1
    assert "ours lacks 1 of 4 videos, all missed: 114" in found.table()


@pytest.mark.parametrize("truth", ["csv", "pts", "ljson", "cvat", "npz"])
@pytest.mark.parametrize("prediction", ["pts", "cvat", "facetrail", "object"])
def test_any_format_can_be_the_truth_or_the_prediction(tmp_path, truth, prediction):
    tracked = two_people()
    export(tracked, truth, tmp_path / "truth")
    if prediction == "facetrail":
        save_result(tracked, tmp_path / "ours/clip.facetrail")
    elif prediction != "object":
        export(tracked, prediction, tmp_path / "ours")
    found = evaluate(tmp_path / "truth", {"t": tracked if prediction == "object" else tmp_path / "ours"}).scores("t")
    assert found["auc"] > 0.999
    assert [found[name] for name in ("faces", "false_positives", "identity_switches", "one_id")] == [7, 0, 0, 1]


@pytest.mark.parametrize("truth", ["stills", "stills.xml"])
def test_photos_are_paired_by_name_and_their_other_faces_are_not_false(tmp_path, truth):
    points, listed = np.rint(face(120)), ""
    for name, people in (("indoor_001", [0, 1]), ("indoor_002", [0])):
        write_pts(points, tmp_path / "stills" / f"{name}.pts")
        parts = "".join(f"<part name='{n}' x='{x}' y='{y}'/>" for n, (x, y) in enumerate(points))
        listed += f"<image file='{name}.jpg'><box top='50' left='120' width='81' height='81'>{parts}</box></image>"
        write_csv(result(*(person(who, [0]) for who in people), frames=1), tmp_path / "ours" / f"{name}.csv")
    (tmp_path / "stills.xml").write_text(f"<dataset><images>{listed}</images></dataset>")
    found = evaluate(tmp_path / truth, tmp_path / "ours").scores("ours")
    assert [found[name] for name in ("faces", "failure_rate", "false_positives", "flicker")] == [2, 0.5, None, None]


@pytest.mark.parametrize(("older", "recall"), [("clip.csv", 1), ("clip.facetrail", 0.25)])
def test_of_a_result_and_its_csv_the_newer_is_scored(tmp_path, older, recall):
    (truth,) = export(shifted(range(4)), "npz", tmp_path)
    save_result(shifted(range(4)), tmp_path / "ours/clip.facetrail")
    write_csv(shifted([0]), tmp_path / "ours/clip.csv")
    os.utime(tmp_path / "ours" / older, (0, 0))
    assert evaluate(truth, tmp_path / "ours").scores("ours")["recall"] == recall


def test_a_trackers_output_among_the_truth_is_never_taken_for_it(vw300):
    inside = (vw300 / "ours").rename(vw300 / "300VW/ours")
    assert evaluate(vw300 / "300VW", inside).videos == ("001", "114", "203", "410")
    beside = (inside / "203/vid.csv").rename(vw300 / "300VW/203/vid.csv")
    assert evaluate(vw300 / "300VW/203", {"t": beside}).scores("t")["auc"] == pytest.approx(0.5, abs=1e-3)
    with pytest.raises(InputError, match=r"either \S+203/annot or \S+203/vid.csv may be the truth"):
        evaluate(vw300 / "300VW", inside)


def test_sparse_truth_says_nothing_of_the_frames_between(tmp_path):
    (truth,) = export(shifted([0, 3]), "pts", tmp_path)
    assert evaluate(truth, {"t": shifted(range(4))}).scores("t")["false_positives"] == 50
    assert evaluate(truth, {"t": shifted(range(4))}, sparse=True).scores("t")["false_positives"] == 0


def test_nose_files_are_scored_against_the_nose_unless_the_face_is_asked_for(tmp_path):
    (truth,) = export(shifted([0]), "npz", tmp_path)
    for folder, rows in (("nose", slice(27, 36)), ("face", slice(68))):
        box = ",".join(map(str, bounding_box(person(0, [0]).points[0, rows])))
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "clip.nose.csv").write_text(f"frame,timestamp,success,x,y,w,h,score\n1,0,1,{box},3\n")
    both = [tmp_path / "nose", tmp_path / "face"]
    plain, told = evaluate(truth, both), evaluate(truth, both, region=["nose", "face"])
    assert plain.scores("nose")["intersection_auc"] == told.scores("face")["intersection_auc"] == pytest.approx(1)
    assert plain.scores("face")["intersection_auc"] < 0.8
    assert "auc" not in plain.scores("nose")


def test_otb_truth_scores_the_box_around_the_points(tmp_path):
    (tmp_path / "otb/David").mkdir(parents=True)
    (tmp_path / "otb/David/groundtruth_rect.txt").write_text("21,51,80,80\n22.25,91,80,80\n")
    write_csv(shifted(range(4)), tmp_path / "ours/David/img.csv")
    found = evaluate(tmp_path / "otb", tmp_path / "ours")
    assert (found.scores("ours")["precision"], found.scores("ours")["intersection_auc"]) == (0.5, 0.75)
    earlier = replace(evaluate(tmp_path / "ours", tmp_path / "ours"), coverage=found.coverage)
    assert tmp_path / "errors.png" in earlier.write(tmp_path)
    found.write(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["intersection.png", "precision.png"]


@pytest.mark.parametrize(
    ("truth", "predictions", "options", "cause"),
    [
        ("300VW", ["extra"], {}, "nothing for any video of the truth, such as 001.csv"),
        ("extra", ["ours"], {}, "it has no annotations"),
        ("300VW", ["ours", "ours"], {}, "same path"),
        ("300VW", ["ours"], {"groups": ["x*"]}, "no video's name matches"),
        ("300VW", ["ours"], {"threshold": 8}, "threshold must be"),
        ("300VW", ["ours"], {"region": ["nose", "face"]}, "once for each prediction"),
        ("300VW", ["ours"], {"excluded": "nowhere"}, "no ID.mat files"),
    ],
)
def test_a_wrong_request_gets_its_cause(vw300, truth, predictions, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(vw300 / truth, [vw300 / name for name in predictions], **options)


def test_the_command_writes_a_table_json_and_plots(vw300, command):
    name, out = r"_$\bad$ | <b>", vw300 / "scores"
    arguments = ["--names", "ours", name, "--points", 49, "--normaliser", "size", "--category", "B", "--group", "2*"]
    outcome = command("evaluate", vw300 / "300VW", vw300 / "ours", vw300 / "300VW", "-o", out, *arguments)
    assert outcome.code == 0
    assert outcome.out.startswith((out / "scores.md").read_text())
    assert r"_$\bad$ \| \<b>" in outcome.out and "| 0.750 |" in outcome.out
    trackers = json.loads((out / "scores.json").read_text())["trackers"]
    assert trackers["ours"]["videos"]["203"]["landmarks"]["median_error"] == pytest.approx(0.02, abs=1e-4)
    assert set(trackers[name]["groups"]["2*"]["landmarks"]["error_curve"]) == {1}
    for plot in ("errors", "precision", "intersection"):
        assert np.asarray(Image.open(out / f"{plot}.png")).std() > 10


def test_a_part_or_a_copy_is_no_video_of_its_own(tmp_path):
    for name in ("truth/a.csv", "truth/a.current.csv", "truth/a.person_0.csv", "ours/a.person_0.csv"):
        write_csv(shifted(range(4)), tmp_path / name)
    found = evaluate(tmp_path / "truth", tmp_path / "ours")
    assert (found.videos, found.trackers["ours"].missing) == (("a",), ())
    found.write(tmp_path)
    evaluate(tmp_path / "truth", {"renamed": tmp_path / "ours"}).write(tmp_path)
    with pytest.raises(InTheWayError, match="leaves out"):
        evaluate(tmp_path / "truth", tmp_path / "ours/a.person_0.csv").write(tmp_path)
