"""Silva et al.'s face quality: five measures of the picture, and a score that is zero where the head is turned away."""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from facetrail.geometry.plane import Window
from facetrail.measures.kinds import Context, FrameMeasure
from facetrail.measures.pose import ANGLES
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces

if TYPE_CHECKING:
    from facetrail.tracking.nose.quality import QualityMeter
    from facetrail.video.frame import Frame

ASPECTS = ("contrast", "brightness", "focus", "sharpness", "illumination")


def window_of(face: Faces, frame: Frame) -> Window:
    """The window of one face in its frame: by its points, or else by its box."""
    from facetrail.geometry.crop import face_window, window_of_box
    from facetrail.video.frame import grid_to_view, map_boxes

    if face.has_points[0]:
        return face_window(grid_to_view(face.points[0], frame.pixel_aspect))
    return window_of_box(map_boxes(grid_to_view, face.boxes[0], np.array(frame.pixel_aspect)))


def _quality(face: Faces, _: Context, frame: Frame) -> list[Floats | float]:
    quality = _meter()(frame, window_of(face, frame), float(np.radians(face.get(ANGLES.columns[0])[0])))
    return [quality.score, np.array(quality.measures), quality.yaw, np.array(quality.rank)]


@cache
def _meter() -> QualityMeter:
    from facetrail.tracking.nose.quality import QualityMeter

    return QualityMeter()


QUALITY = FrameMeasure(
    name="quality",
    version=2,
    columns=(
        Column("quality", "0 to 1"),
        Column("quality_aspects", "0 to 1", (len(ASPECTS),), tuple(f"quality_{aspect}" for aspect in ASPECTS)),
        Column("nose_yaw", "radians"),
        Column("quality_rank", "keys that sort faces from worst to best", (3,)),
    ),
    title="Quality",
    limits=(0, 1),
    plotted=lambda faces: {"quality": faces.quality},
    compute=_quality,
)
