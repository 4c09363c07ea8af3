"""The recognition network and its calibration run for a few steps on a made-up copy of the public data sets."""

import runpy
import sys

import numpy as np
import pytest
from PIL import Image

from facetrail.networks.weights import load_weights
from tests.support.clips import collins, film_of, hopper, place

pytest.importorskip("torch")


def save(path, cast, size=(250, 250)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(next(film_of({portrait: [where] for portrait, where in cast.items()}, size))).save(path)


@pytest.fixture
def public(tmp_path):
    root, marks = tmp_path / "public", ["name"]
    for number, portrait in zip((1, 2, 7, 14, 28), [hopper(), collins()] * 3, strict=False):  # some are held out
        for photo in range(6):
            cast = {portrait: place(125, 140, 140 + number, 3 * photo - 8)}
            save(root / f"cfp/{number}/{photo}.jpg", cast)
            save(root / f"muct/i{4 * number:03}q{photo}.jpg", cast)
            marks.append(f"i{4 * number:03}q{photo},0,55,70,195,210")
    (root / "muct/marks.csv").write_text("\n".join(marks))
    for folder in ("wider", "masks"):
        save(root / folder / "a.jpg", {hopper(): place(100, 100, 80), collins(): place(300, 100, 80)}, (400, 250))
        (root / folder / "boxes.csv").write_text("file,x,y,w,h\na.jpg,60,55,80,95\na.jpg,260,55,80,95\n")
    return root


def test_both_commands_write_weights_of_the_shipped_shapes(public, tmp_path, monkeypatch):
    for module, *more in (("embedding", "--steps", "2"), ("identity",)):
        arguments = public, "--work", tmp_path / "work", "--output", tmp_path, *more
        monkeypatch.setattr(sys, "argv", [module, *map(str, arguments)])
        runpy.run_module(f"training.{module}", run_name="__main__")
        trained, shipped = load_weights(module, tmp_path), load_weights(module)
        assert {key: one.shape for key, one in trained.items()} == {key: one.shape for key, one in shipped.items()}
        assert all(np.isfinite(array).all() for array in trained.values())
