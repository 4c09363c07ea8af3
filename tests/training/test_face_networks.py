"""The commands that read the public data sets run for a few steps on a made-up copy of their layout."""

import runpy
import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from skimage import data

from facetrail.geometry.plane import bounding_box
from facetrail.geometry.rotations import head_rotation
from facetrail.networks.head import shipped_head
from facetrail.networks.weights import WEIGHTS_FOLDER, load_weights
from tests.support.annotations import write_pts
from tests.support.clips import collins, sway
from tests.support.faces import shots

pytest.importorskip("torch")

PROFILE_POINTS = [*range(9), 17, 19, 21, *range(27, 34), *range(36, 42), 48, 51, 57, 62, 66]


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


@pytest.fixture(scope="module")
def data_sets(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    stills, public, boxes = root / "stills", root / "public", []
    for number, (frame, face) in enumerate([*shots(sway(3)), *shots(sway(3), collins())]):
        image, points = frame.image(), face.points
        save(image, stills / f"{number}.jpg")
        write_pts(points, stills / f"{number}.pts")
        save(image, public / f"cfp/{15 + number}/a.jpg")
        write_pts(
            np.where(np.isin(range(68), PROFILE_POINTS)[:, None], points, np.nan), public / f"cfp/{15 + number}/a.pts"
        )
        # The astronaut has no box, so that the detector finds something that counts as false.
        for folder in ("wider", "masks"):
            save(np.hstack([image, data.astronaut()[:240, 100:340]]), public / f"{folder}/{number}.jpg")
        boxes.append(f"{number}.jpg," + ",".join(f"{part:.0f}" for part in bounding_box(points)))
        head = shipped_head().mean + random.normal(size=(68, 3))
        for view, rotation in enumerate(head_rotation(np.linspace(0, 80, 6), np.full(6, 5.0), np.zeros(6))):
            save(image, public / f"300w_lp/face{number}_{view}.jpg")
            seen = 0.5 * head @ rotation[:2].T + points.mean(0)
            savemat(public / f"300w_lp/face{number}_{view}_pts.mat", {"pts_2d": seen, "pts_3d": seen})
    (public / "wider/boxes.csv").write_text("file,x,y,w,h\n" + "\n".join(boxes))
    (public / "masks/boxes.csv").write_text("file,x,y,w,h,mask\n" + "".join(f"{box},with_mask\n" for box in boxes))
    for table in ("muct/muct76-opencv.csv", "mtfl/labels.csv"):
        (public / table).parent.mkdir()
        (public / table).write_text("name\n")
    return [stills, public, "--work", root / "work"]


@pytest.mark.parametrize(
    ("module", "files"),
    [
        ("head", ["head"]),
        ("detector", ["detector"]),
        ("screen", ["screen"]),
        ("landmarks", ["landmarks"]),
        ("refiner", ["refiner"]),
        ("calibration", ["calibration"]),
        ("nose_quality", ["nose_detector", "nose_pose", "quality"]),
    ],
)
def test_a_command_writes_new_weights_of_the_shipped_shapes(data_sets, module, files, tmp_path, monkeypatch):
    output = shutil.copytree(WEIGHTS_FOLDER, tmp_path / "weights")
    monkeypatch.setattr(sys, "argv", [module, *map(str, data_sets), "--steps", "2", "--output", str(output)])
    runpy.run_module(f"training.{module}", run_name="__main__")
    for name in files:
        trained, shipped = load_weights(name, output), load_weights(name)
        assert {key: array.shape for key, array in trained.items()} == {
            key: array.shape for key, array in shipped.items()
        }
        assert all(np.isfinite(array).all() for array in trained.values())
        assert not any(np.array_equal(trained[key], shipped[key]) for key in trained if trained[key].ndim > 1)
