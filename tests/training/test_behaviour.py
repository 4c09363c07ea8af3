"""`training.behaviour` on made-up photos, with a made-up mesh in place of Google's landmarker."""

import runpy
import sys

import numpy as np
import pytest
from PIL import Image

from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import as_complex, as_points
from facetrail.geometry.rotations import head_rotation
from facetrail.measures.facs import UNITS
from facetrail.networks.weights import load_weights
from tests.support.annotations import write_pts
from tests.support.clips import film, place
from training.behaviour import geometry, landmarker
from training.behaviour.gaze_labels import gaze_labels
from training.behaviour.photos import FACTS, Origin

HEAD = load_weights("head")["mean"]


def mesh():
    """(478, 3) mm, with the vertices that training names in about their places."""
    vertices = HEAD[np.arange(landmarker.VERTEX_COUNT) % 68].copy()
    vertices[geometry.CORNERS] = HEAD[[[36, 39], [45, 42]]]
    vertices[geometry.UPPER_LIDS], vertices[geometry.LOWER_LIDS] = HEAD[[[[37, 38], [44, 43]], [[41, 40], [46, 47]]]]
    vertices[[234, 127, 93, 21]], vertices[[454, 356, 323, 251]], vertices[[98, 327]] = (
        HEAD[0],
        HEAD[16],
        HEAD[[31, 35]],
    )
    vertices[[10, 151, 109, 338]], vertices[[2, 94]], vertices[[13, 14]] = HEAD[33] - (0, 90, 0), HEAD[33], HEAD[62]
    vertices[landmarker.IRISES] = HEAD[36:48].reshape(2, 6, 3).mean(1)
    return vertices


def test_gaze_labels_find_the_gazes_of_a_crowd_of_which_half_look_into_the_lens():
    random, facts = np.random.default_rng(0), np.zeros(1500, FACTS)
    angles = random.normal(0, (16, 9), (len(facts), 2))
    looks = np.where(random.random((len(facts), 1)) < 0.5, 0, angles + random.normal(0, 12, angles.shape))
    facts["origin"][:500], facts["camera"][:500], facts["shot"][:500] = Origin.MUCT, *np.divmod(range(500), 100)
    angles[:500] = looks[:500] = np.array([(0, 0), (-20, 0), (-35, 0), (0, 20), (0, -20)])[facts["camera"][:500]]
    heads, eyes = (head_rotation(*both.T, np.zeros(len(facts))) for both in (angles, looks))
    facts["vertices"] = mesh() @ heads.mT
    facts["vertices"][:, landmarker.IRISES] += (8 * heads[..., 2] - 11 * eyes[..., 2])[:, None]
    facts["vertices"] += random.normal(0, 0.3, facts["vertices"].shape)
    misses = np.degrees(np.linalg.norm(gaze_labels(facts) + eyes[:, :2, 2], axis=1))
    assert np.median(misses[looks.any(1)][400:]) < 3


def test_the_eye_and_face_networks_train(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    random, upright = np.random.default_rng(0), face_window(HEAD[:, :2])

    def label(_, window):
        vertices, scale = mesh() + random.normal(0, 0.3, (478, 3)), window.side / upright.side
        flat = as_points((as_complex(vertices[:, :2]) - upright.centre) * scale + window.centre)
        return landmarker.Labels(np.c_[flat, vertices[:, 2] * abs(scale)], random.uniform(0, 0.1, 52))

    def photo(name):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(next(film([place(80, 80, 90 + random.random())], (160, 160)))).save(path)
        return path

    for number in range(3):
        write_pts(HEAD[:, :2] * 0.6 + 80, photo(f"stills/{number}.jpg").with_suffix(".pts"))
    photo("closed_eyes/0.jpg")
    tables = {
        "expressions/units.csv": [
            [photo(f"expressions/S00{person}_001_{kind}.png").stem, *[str(int(kind == "peak"))] * len(UNITS)]
            for person in (1, 2)
            for kind in ("neutral", "peak")
        ],
        "muct/muct76-opencv.csv": [[photo(f"muct/i001q{one}.jpg").stem, "0,35,35,125,125"] for one in "abcde"],
        "mtfl/labels.csv": [[photo("mtfl/a.jpg").name, "60,100,80,65,95,60,60,80,100,100,1,1,2,3"]],
    }
    for name, rows in tables.items():
        (tmp_path / name).write_text("\n".join(["header", *map(",".join, rows)]))
    monkeypatch.setattr(landmarker, "Landmarker", lambda _: label)
    folders = [tmp_path / "stills", tmp_path, "--work", tmp_path / "work", "--output", tmp_path]
    monkeypatch.setattr(sys, "argv", ["behaviour", *map(str, folders), "--steps", "2"])
    runpy.run_module("training.behaviour", run_name="__main__")
    for name in ("eye", "upper_face", "lower_face"):
        trained = load_weights(name, tmp_path)
        assert {key: one.shape for key, one in trained.items()} == {k: v.shape for k, v in load_weights(name).items()}
        assert all(np.isfinite(one).all() for one in trained.values())
