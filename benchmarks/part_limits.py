"""Where the eye and face networks stop being right: `python -m benchmarks.part_limits WORK`.

WORK is the working folder of `training.behaviour`. The faces are those that it held out, and the truth is their
model-made labels. Prints the errors by the size of the face, and by how far it is turned.
"""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from facetrail.geometry.crop import CROP_SIZE
from facetrail.networks.parts import EYE, GAZE_UNIT, LOWER_FACE, UPPER_FACE, read_eyes, read_part
from training.behaviour.gaze_labels import gaze_labels
from training.behaviour.geometry import head_axes
from training.behaviour.lessons import Lessons
from training.behaviour.unit_labels import roc_area, unit_labels
from training.behaviour.views import stored_views

SIZES = (90, 64, 48, 40, 32, 24, 16)


def shrunk(crop, points, size):
    side = round(CROP_SIZE * size / np.ptp(points, axis=0).max())
    _, jpeg = cv2.imencode(".jpg", cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA), [1, 75])
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), (CROP_SIZE, CROP_SIZE))


def describe(lessons, rows, crops, near):
    """`near` (n, 2) weighs the sides."""
    points = lessons[0].views["points"][rows]
    eye, *faces = (one.targets.reshape(-1, 2, one.targets.shape[1])[rows] for one in lessons)
    read, mean = read_eyes(crops, points), lambda values: np.einsum("ns...,ns->n...", values, near)
    wanted = GAZE_UNIT * (eye[..., 3] * [1, -1] + 1j * eye[..., 4])
    gaze = np.degrees(np.nanmedian(abs(mean(read.gazes - np.where(near > 0, wanted, read.gazes)))))
    closed = eye[np.arange(len(rows)), near.argmax(1), 1]
    area = roc_area(-mean(read.openings)[closed >= 0], closed[closed >= 0] == 1)
    figures = [f"gaze {gaze:4.1f} degrees", f"closed {area:.1%}"]
    for part, targets in zip((UPPER_FACE, LOWER_FACE), faces, strict=True):
        present = mean(read_part(part, crops, points))[:, 1:] > 0.4
        truth = targets[np.arange(len(rows)), near.argmax(1), 1:-1]
        figures.append(f"{part.name} false {present[truth < 0.15].mean():.1%} found {present[truth > 0.6].mean():.0%}")
    return f"{len(rows):4} faces: " + "; ".join(figures)


if __name__ == "__main__":
    facts, views = stored_views(Path(sys.argv[1]), [])
    plain = views[views["is_plain"]]
    labels = gaze_labels(facts), unit_labels(facts, plain["crop"], plain["points"])
    lessons = [Lessons(part, facts, views, *labels) for part in (EYE, UPPER_FACE, LOWER_FACE)]
    usable = lessons[0].held_out[::2] & ~views["hidden"].any(1)
    ahead = -head_axes(facts["vertices"])[views["photo"], 2]
    ahead[:, 1] -= np.median(ahead[:, 1])
    turn, nod = views["turn"] - np.degrees(np.arcsin(ahead[:, 0])), views["nod"] + np.degrees(np.arcsin(ahead[:, 1]))
    near = np.interp(turn[:, None] * [1, -1], (25, 40), (1, 0))
    near /= near.sum(1, keepdims=True)

    rows = np.flatnonzero(usable & views["is_plain"] & (views["sharpness"] > 0.8))
    for size in SIZES:
        crops = np.array([shrunk(views["crop"][row], views["points"][row], size) for row in rows])
        print(f"{size:3} px,", describe(lessons, rows, crops, near[rows]))
    for name, angles, edges in (("turn", turn, (0, 15, 30, 45, 60)), ("nod", nod, (0, 15, 25, 35, 50))):
        for low, high in pairwise(edges):
            rows = np.flatnonzero(usable & (abs(angles) >= low) & (abs(angles) < high))[:1500]
            print(f"{name} {low} to {high},", describe(lessons, rows, views["crop"][rows], near[rows]))
