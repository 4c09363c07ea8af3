"""The gaps between the eyelids and between the inner lips, as shares of the distance between the outer eye corners."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from facetrail.geometry.markup import OPENINGS, Opening, eye_span, gap
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces


def _openings(parts: Sequence[Opening], faces: Faces, context: Context) -> list[Floats]:
    points, hidden = context.view_points(faces), faces.hidden
    span = eye_span(points)
    return [
        gap(points, staying, moving) / np.where(hidden[:, staying + moving].any(1) | (span == 0), np.nan, span)
        for staying, moving, _, _ in parts
    ]


EYE_OPENING = PointMeasure(
    name="eye_opening",
    version=1,
    columns=(Column("eye_right_opening", "eye spans"), Column("eye_left_opening", "eye spans")),
    title="Eye opening, in eye spans",
    limits=(0, 0.25),
    compute=partial(_openings, OPENINGS[:2]),
)
MOUTH_OPENING = PointMeasure(
    name="mouth_opening",
    version=1,
    columns=(Column("mouth_opening", "eye spans"),),
    title="Mouth opening, in eye spans",
    limits=(0, 0.8),
    compute=partial(_openings, OPENINGS[2:]),
)
