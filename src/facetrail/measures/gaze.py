"""Where the eyes point: as two angles from the line of sight, and in OpenFace's camera coordinates."""

import numpy as np

from facetrail.geometry.camera import along_rays
from facetrail.measures.evidence import is_calm, of_both_sides, open_eyes
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.measures.pose import cameras_of
from facetrail.measures.timeline import Timeline
from facetrail.runtime.arrays import Floats, Mask
from facetrail.table import Column, Faces

_FIXATION = 0.25  # seconds to either side over which a steady gaze is averaged
_SACCADE = 0.05  # radians; gazes much farther apart than this are not averaged


def _gaze(faces: Faces, context: Context) -> list[Floats]:
    timeline = Timeline.of(faces.frames, context.video)
    weights = open_eyes(faces) * is_calm(faces, timeline) * (faces.AU45_c != 1)[:, None] / faces.read_gaze_errors**2
    each = np.where(weights[..., None] > 0, faces.read_gazes, np.nan)
    both = of_both_sides(each, np.nan_to_num(weights))
    across = steadied(np.concatenate([both[:, None], each], 1), timeline)
    directions = np.concatenate([across, -np.sqrt(np.maximum(1 - (across**2).sum(2, keepdims=True), 0.01))], 2)
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    x, y, z = directions[:, 0].T
    rays = cameras_of(faces, context).rays(faces.points[:, 36:48].mean(1, keepdims=True))[:, 0]
    in_camera = directions @ along_rays(rays).mT
    angles = np.arctan2(in_camera[:, 0, :2], -in_camera[:, 0, 2:])
    return [np.degrees(np.arctan2(-x, -z)), np.degrees(np.arcsin(y)), in_camera[:, 1], in_camera[:, 2], angles]


def steadied(gazes: Floats, timeline: Timeline) -> Floats:
    """(n, k, 2) gazes, each averaged over its fixation. The first of the k says where the saccades are.

    It is a bilateral filter. Its guide is a median of three frames, which drops a stray value and keeps a step.
    """
    nearby = np.array([gazes[timeline.neighbours(offset), 0] for offset in (-1, 0, 1)])
    guide = np.median(np.where(np.isnan(nearby), gazes[:, 0], nearby), 0) if timeline.rows_in(0.05) else gazes[:, 0]
    known: Mask = np.isfinite(gazes)
    filled, total, weights = np.nan_to_num(gazes), np.zeros(gazes.shape), np.zeros(gazes.shape)
    reach = timeline.rows_in(_FIXATION)
    for rows in map(timeline.neighbours, range(-reach, reach + 1)):
        apart = ((gazes[rows, 0] - guide) ** 2).sum(1) / _SACCADE**2
        later = (2 * (timeline.times[rows] - timeline.times) / _FIXATION) ** 2
        weight = known[rows] * np.nan_to_num(np.exp(-0.5 * np.minimum(apart + later, 100)))[:, None, None]
        total += weight * filled[rows]
        weights += weight
    return np.asarray(total / np.where(known, weights, np.nan))


GAZE_DIRECTION = PointMeasure(
    name="gaze",
    version=1,
    columns=(
        Column("gaze_yaw", "degrees from the line of sight"),
        Column("gaze_pitch", "degrees from the line of sight"),
        *(Column(f"gaze_{eye}", "unit vector", (3,), tuple(f"gaze_{eye}_{axis}" for axis in "xyz")) for eye in "01"),
        Column("gaze_angle", "radians", (2,), ("gaze_angle_x", "gaze_angle_y")),
    ),
    title="Gaze, degrees",
    limits=(-70, 70),
    plotted=lambda faces: {"yaw": faces.gaze_yaw, "pitch": faces.gaze_pitch},
    whole_person=True,
    compute=_gaze,
)
