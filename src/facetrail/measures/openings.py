"""The gaps between the eyelids and between the inner lips, as they would look from the front.

They are shares of the distance between the outer eye corners.
"""

from collections.abc import Sequence

import numpy as np

from facetrail.geometry.markup import OPENINGS, Opening, eye_span, gap
from facetrail.geometry.rotations import head_rotation
from facetrail.measures.evidence import LIDS, LIPS, Needs, side_weights
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.result import Step
from facetrail.runtime.arrays import Floats, Mask
from facetrail.table import Column, Faces


def _eye_openings(faces: Faces, context: Context) -> list[Floats]:
    """The eye's network follows a blink better than the points do, but what a user has placed comes first."""
    by_points = np.isnan(faces.read_openings) | (faces.steps == Step.CORRECTED)[:, None]
    openings = np.where(by_points, _between_points(OPENINGS[:2], faces, context), faces.read_openings)
    return list(np.where(_in_sight(faces, LIDS), openings, np.nan).T)


def _mouth_opening(faces: Faces, context: Context) -> list[Floats]:
    return [np.where(_in_sight(faces, LIPS).any(1), _between_points(OPENINGS[2:], faces, context)[:, 0], np.nan)]


def _in_sight(faces: Faces, needs: Needs) -> Mask:
    seen = np.where((faces.steps == Step.CORRECTED)[:, None], 1, np.nan_to_num(faces.read_seen[:, needs.part], nan=1))
    return side_weights(faces, needs, seen) > 0


def _between_points(parts: Sequence[Opening], faces: Faces, context: Context) -> Floats:
    """(n, parts). A turn shortens the eye span in the picture, and a nod the gaps."""
    points, hidden = context.view_points(faces), faces.hidden
    across, down = np.linalg.norm(head_rotation(faces.yaw, faces.pitch, faces.roll)[:, :2, :2], axis=1).T
    span = eye_span(points) * down
    gaps = [
        across * gap(points, staying, moving) / np.where(hidden[:, staying + moving].any(1) | (span == 0), np.nan, span)
        for staying, moving, _, _ in parts
    ]
    return np.stack(gaps, 1)


EYE_OPENING = PointMeasure(
    name="eye_opening",
    version=2,
    columns=(Column("eye_right_opening", "eye spans"), Column("eye_left_opening", "eye spans")),
    title="Eye opening, in eye spans",
    limits=(0, 0.25),
    compute=_eye_openings,
)
MOUTH_OPENING = PointMeasure(
    name="mouth_opening",
    version=2,
    columns=(Column("mouth_opening", "eye spans"),),
    title="Mouth opening, in eye spans",
    limits=(0, 0.8),
    compute=_mouth_opening,
)
