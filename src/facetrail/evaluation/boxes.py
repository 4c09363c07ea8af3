"""The box metrics of Silva et al., Algorithm 2: precision and the intersection coefficient."""

from dataclasses import dataclass

import numpy as np

from facetrail.evaluation.matching import MISSED, match_faces
from facetrail.evaluation.measures import Scores, share
from facetrail.formats.annotations import Annotations
from facetrail.formats.limits import LARGEST_COORDINATE
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import bounding_box, box_centre, box_intersection
from facetrail.runtime.arrays import Floats

PRECISE_WITHIN = 20
"""Pixels between the centres."""
DISTANCES = np.linspace(0, 50, 101)
COEFFICIENTS = np.linspace(0, 1, 101)


def centre_distance(predicted: Floats, true: Floats) -> Floats:
    """The paper's PRECISION of (..., 4) boxes, in pixels; infinite where a box is NaN."""
    distance = np.linalg.norm(box_centre(predicted) - box_centre(true), axis=-1)
    return np.where(np.isnan(distance), np.inf, distance)


def intersection_coefficient(predicted: Floats, true: Floats) -> Floats:
    """The paper's ICOEFFICIENT of (..., 4) boxes: the smaller of the shares of each that the other covers.

    It is 0 where a box is NaN.
    """
    larger = np.maximum(predicted[..., 2:].prod(-1), true[..., 2:].prod(-1))
    coefficient = np.divide(box_intersection(predicted, true), larger, np.zeros(np.shape(larger)), where=larger > 0)
    return np.asarray(np.minimum(np.nan_to_num(coefficient), 1))


def region_boxes(faces: Annotations, region: str) -> Floats:
    """(n, 4) boxes of the face or the nose, from the points where they are given. A file of boxes gives its own."""
    if not faces.has_points.any():
        return faces.boxes
    if region == "nose":
        return bounding_box(faces.points[:, GROUPS["nose"]])
    around = bounding_box(faces.points)
    return np.where(np.isnan(around).any(1, keepdims=True), faces.boxes, around)


@dataclass(frozen=True, eq=False)
class BoxTally:
    distances: Floats
    """One for each scored face; infinite if it was missed."""
    coefficients: Floats
    empty_frames: int
    """Frames with no true face."""
    empty_frames_reported: int

    def scores(self) -> Scores:
        faces = len(self.distances)
        return {
            "faces": faces,
            "precision": share((self.distances <= PRECISE_WITHIN).sum(), faces),
            "intersection_auc": share(self.coefficients.sum(), faces),
            "reported": share(np.isfinite(self.distances).sum(), faces),
            "reported_when_absent": share(self.empty_frames_reported, self.empty_frames),
        }

    def precision_curve(self) -> Floats:
        """The share of faces whose centre is within each of `DISTANCES`."""
        return np.searchsorted(np.sort(self.distances), DISTANCES, "right") / max(len(self.distances), 1)

    def intersection_curve(self) -> Floats:
        """The share of faces whose coefficient is above each of `COEFFICIENTS`."""
        above = len(self.coefficients) - np.searchsorted(np.sort(self.coefficients), COEFFICIENTS, "right")
        return above / max(len(self.coefficients), 1)


def tally_boxes(truth: Annotations, prediction: Annotations, region: str, frame_count: int) -> BoxTally:
    """Compare one video's boxes in its `frame_count` judged frames. Each true box gets the nearest reported one."""
    true, reported = region_boxes(truth, region), region_boxes(prediction, region)
    given = np.isfinite(reported).all(1)
    reported, frames = reported[given], prediction.frames[given]
    partners = match_faces(
        truth.frames,
        frames,
        lambda these, those: centre_distance(reported[those], true[these]),
        10 * LARGEST_COORDINATE,
    )
    scored = truth.scored & np.isfinite(true).all(1)
    partners, true = partners[scored], true[scored]
    paired = np.full_like(true, np.nan)
    paired[partners != MISSED] = reported[partners[partners != MISSED]]
    return BoxTally(
        centre_distance(paired, true),
        intersection_coefficient(paired, true),
        frame_count - len(np.unique(truth.frames)),
        len(np.setdiff1d(frames, truth.frames)),
    )
