"""Each training command runs for a few steps on made-up photos, and writes weights that fit the shipped code."""

import runpy
import sys

import numpy as np
import pytest
from PIL import Image

from facetrail.networks.weights import load_weights
from tests.support.annotations import write_pts
from tests.support.clips import collins, sway
from tests.support.faces import shots


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Run a module of `training`, and give the arrays of each file that it writes."""

    def run(module, *arguments):
        (output := tmp_path / "weights").mkdir()
        monkeypatch.setattr(sys, "argv", [module, *map(str, arguments), "--output", str(output)])
        runpy.run_module(f"training.{module}", run_name="__main__")
        written = {path.stem: dict(np.load(path)) for path in output.iterdir()}
        assert all(np.isfinite(array).all() for arrays in written.values() for array in arrays.values())
        return written

    return run


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    for number, (frame, face) in enumerate([*shots(sway(3)), *shots(sway(3), collins())]):
        Image.fromarray(frame.image()).save(folder / f"{number}.png")
        write_pts(face.points, folder / f"{number}.pts")
    return folder


def shapes(arrays):
    return {name: array.shape for name, array in arrays.items()}


def test_the_mesh_mapping_trains(train, stills):
    assert shapes(train("mapping", stills)["mapping"]) == shapes(load_weights("mapping"))


def test_the_nose_tracker_trains(train, stills):
    pytest.importorskip("torch")
    assert shapes(train("nose_tracker", stills, "--steps", 3)["nose_tracker"]) == shapes(load_weights("nose_tracker"))
