"""Calibrate the generic networks on held-out faces: `python -m training.calibration STILLS PUBLIC`. Run it last."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.geometry.plane import as_complex, box_centre
from facetrail.networks.calibration import log_error
from facetrail.networks.detector import default_min_face, pyramid
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.models import load_models
from facetrail.video.frame import Frame
from training.arguments import public_arguments
from training.examples import Examples, random_view
from training.faces import SIZE, Kind
from training.landmarks import load_examples, rough_window
from training.loop import begin
from training.photos import HELD_OUT_EVERY, box_of, boxes_by_photo, read_rgb

GOOD_FIT = 0.06
"""The mean error of a good fit at the most, as a share of the root of the area of the points' box."""
_SHOWN = 200  # pixels a side


def candidates(public: Path, fitter: GenericFitter) -> Iterator[tuple[float, ...]]:
    """For each sign of a face in the held-out photos: its `signs`, its score in the search, and whether it is one.

    Every other photo is halved and compressed, as video is. Faces too small to be asked for count neither way.
    """
    for number, (path, rows) in enumerate(list(boxes_by_photo(public / "wider").items())[::HELD_OUT_EVERY]):
        image, boxes = read_rgb(path), np.array([box_of(row) for row in rows])
        if number % 2:
            small = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
            image, boxes = cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 1), boxes / 2
        frame, sizes = Frame.from_rgb(image), boxes[:, 2:].max(1)
        for hit in fitter.detector.detect(frame, pyramid(frame, default_min_face(frame))) if len(rows) <= 40 else ():
            rough, _ = fitter.judge(frame, hit.window, off_centre=0)
            distances = abs(as_complex(box_centre(boxes)) - rough.window.centre) / np.maximum(sizes, 1)
            is_face = bool(((distances < 0.45) & (boxes[:, 2] >= 16)).any())
            if rough.window.coincides(hit.window) and (is_face or distances.min() > 0.7):
                yield *fitter.signs(frame, rough), hit.score, is_face


def fits(faces: Examples, fitter: GenericFitter, copies: int, random: Generator) -> Iterator[tuple[float, bool]]:
    """For turned, covered and degraded copies of the held-out faces: the log of the expected error, and the outcome."""
    for row in np.repeat(np.flatnonzero(faces.held_out & np.isin(faces.kinds, [Kind.STILL, Kind.PROFILE])), copies):
        to_crop = np.diag([_SHOWN / SIZE, _SHOWN / SIZE, 1]) @ random_view(random)
        shown = faces.shown(faces.varied(row, random), to_crop, _SHOWN, random)
        if fit := fitter.fit_new(Frame.from_rgb(shown.image), rough_window(shown.window, random), least=-np.inf):
            truth = shown.points[shown.given]
            error = np.linalg.norm(fit.face.points[shown.given] - truth, axis=1).mean()
            yield (
                float(log_error(fit.face.errors, fit.face.visibility)),
                error < GOOD_FIT * np.ptp(truth, axis=0).prod() ** 0.5,
            )


def logistic_regression(table: Floats) -> Floats:
    """The weights of the features and then a constant, by Newton's method. The outcome is the table's last column."""
    features, outcomes = np.c_[table[:, :-1], np.ones(len(table))], table[:, -1]
    weights, ridge = np.zeros(features.shape[1]), 0.01 * np.eye(features.shape[1])
    for _ in range(25):
        chances = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        curvature = (features.T * (chances * (1 - chances))) @ features + ridge
        weights += np.linalg.solve(curvature, features.T @ (outcomes - chances) - ridge @ weights)
    return weights.astype(np.float32)


def main() -> None:
    arguments = public_arguments(__doc__, steps=4)
    begin()
    faces, _ = load_examples(arguments.stills, arguments.public, arguments.work, arguments.output)
    fitter = load_models(Settings()).fitter
    found = np.array(list(candidates(arguments.public, fitter))).reshape(-1, 6)
    *slopes, offset = logistic_regression(faces_or_not := np.delete(found, 4, 1))
    tables = {
        "face": faces_or_not,
        "detected": np.c_[found[:, :4] @ slopes + offset, found[:, 4:]],
        "good_fit": np.array(list(fits(faces, fitter, arguments.steps, np.random.default_rng(0)))).reshape(-1, 2),
    }
    np.savez(arguments.work / "calibration_samples.npz", **tables)
    weights = {name: logistic_regression(table) for name, table in tables.items()}
    np.savez(arguments.output / "calibration.npz", **weights)
    for name, table in tables.items():
        print(f"{name}: {len(table)} cases, {table[:, -1].mean():.0%} of them true, weights {weights[name]}")


if __name__ == "__main__":
    main()
