"""The tools that these formats are for can load them, and find each point on the right pixel."""

import numpy as np
import pytest
from PIL import Image

from facetrail.exports.api import export
from facetrail.formats.readers import read_annotations
from tests.formats.results import face, two_people


@pytest.fixture(scope="module")
def dotted(tmp_path_factory, filmed):
    """Six black frames, in which point 0 of person 0 is white in frame 4."""
    folder = tmp_path_factory.mktemp("dotted") / "clip"
    folder.mkdir()
    for frame in range(6):
        image = np.zeros((240, 320, 3), np.uint8)
        image[74, 25] = 255 * (frame == 4)
        Image.fromarray(image).save(folder / f"{frame + 8}.png")
    return filmed(folder, *two_people().people)


@pytest.mark.parametrize(("kind", "options"), [("pts", {}), ("ljson", {}), ("ljson", {"ljson_version": 2})])
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*LJSON")
def test_menpo(tmp_path, dotted, kind, options):
    pytest.importorskip("menpo")
    import menpo.io

    files, frames = export(dotted, kind, tmp_path, person=0, frames=True, image_format="png", **options)
    (shape,) = menpo.io.import_landmark_file(files / f"000005.{kind}").values()
    np.testing.assert_allclose(shape.points[:, ::-1], dotted.points(0)[4], atol=6e-4)
    assert menpo.io.import_image(frames / "000005.png").sample(shape)[0, 0] == 1
    if kind == "ljson":
        assert shape.get_label("mouth").n_points == 20
        assert shape.n_edges == 63


@pytest.mark.parametrize("suffix", ["pts", "ljson"])
def test_what_menpo_writes(tmp_path, suffix):
    pytest.importorskip("menpo")
    import menpo.io
    import menpo.shape

    menpo.io.export_landmark_file(menpo.shape.PointCloud(face()[:, ::-1]), tmp_path / f"000003.{suffix}")
    np.testing.assert_allclose(read_annotations(tmp_path).points[0], face(), atol=6e-4)


def test_dlib_loads_the_file_and_saves_one_that_reads_back(tmp_path):
    dlib = pytest.importorskip("dlib")

    path = export(two_people(), "dlib", tmp_path)[0]
    data = dlib.image_dataset_metadata.load_image_dataset_metadata(str(path))
    assert [image.filename for image in data.images][3] == "clip/frames/000005.jpg"
    box = data.images[3].boxes[0]
    assert (box.rect.left(), box.rect.top(), box.rect.right(), box.rect.bottom()) == (25, 50, 105, 130)
    parts = [(box.parts[name].x, box.parts[name].y) for name in sorted(box.parts)]
    np.testing.assert_allclose(parts, two_people().points(0)[4], atol=0.5)
    assert [box.ignore for box in data.images[2].boxes] == [False, True]
    dlib.image_dataset_metadata.save_image_dataset_metadata(data, str(tmp_path / "again.xml"))
    ours, theirs = read_annotations(path), read_annotations(tmp_path / "again.xml")
    for name in ("frames", "ids", "points", "boxes", "scored"):
        np.testing.assert_array_equal(getattr(theirs, name), getattr(ours, name))


def test_dlib_trains_on_the_file_and_its_frames(tmp_path, dotted):
    dlib = pytest.importorskip("dlib")

    options = dlib.shape_predictor_training_options()
    options.cascade_depth = options.num_trees_per_cascade_level = options.oversampling_amount = 1
    path, _ = export(dotted, "dlib", tmp_path, frames=True)
    dlib.train_shape_predictor(str(path), str(tmp_path / "model.dat"), options)
    fitted = dlib.shape_predictor(str(tmp_path / "model.dat"))(
        np.zeros((240, 320), np.uint8), dlib.rectangle(100, 50, 180, 130)
    )
    np.testing.assert_allclose([(part.x, part.y) for part in fitted.parts()], face(), atol=1.5)


def test_pycocotools(tmp_path, dotted):
    pytest.importorskip("pycocotools")
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    coco = COCO(export(dotted, "coco", tmp_path, frames=True, image_format="png")[0])
    first, _ = coco.loadAnns(coco.getAnnIds(imgIds=5))
    keypoints = np.reshape(first["keypoints"], (68, 3))
    np.testing.assert_allclose(keypoints[:, :2], dotted.points(0)[4], atol=6e-4)
    assert Image.open(tmp_path / coco.imgs[5]["file_name"]).getpixel(tuple(keypoints[0, :2])) == (255, 255, 255)
    head = coco.loadAnns(coco.getAnnIds(imgIds=3))[1]
    assert (head["num_keypoints"], set(head["keypoints"]), head["bbox"]) == (0, {0}, [122.5, 50, 80, 80])
    faces = [dict(one) for one in coco.anns.values() if one["num_keypoints"]]
    scoring = COCOeval(coco, coco.loadRes(faces), "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(68, 0.02)
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_datumaro(tmp_path):
    datumaro = pytest.importorskip("datumaro", reason="Datumaro needs OpenCV 4; see docs/formats.md")

    tracked = two_people()
    items = {
        item.attributes["frame"]: item
        for item in datumaro.Dataset.import_from(str(export(tracked, "cvat", tmp_path)[0]), "cvat")
    }
    for frame, track, outside in ((4, 0, False), (4, 1, False), (2, 1, True), (3, 0, True)):
        points = [one for one in items[frame].annotations if one.attributes["track_id"] == track]
        assert [one.attributes["outside"] for one in points] == [outside] * 68
        if not outside:
            np.testing.assert_allclose([one.points for one in points], tracked.points(track)[frame], atol=6e-3)
