"""Head pose: three angles from the line of sight, and the same estimate in OpenFace's camera coordinates."""

import numpy as np

from facetrail.geometry.camera import Cameras, along_rays
from facetrail.geometry.rotations import head_rotation, openface_angles, rotation_matrix, yaw_pitch_roll
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.networks.head import shipped_head
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces


def camera_points(faces: Faces, context: Context) -> Floats:
    """(n, 68, 3) mm: each point on its own ray from the camera, at the depth that it has on the mean head."""
    depth = rotation_matrix(faces.pose[:, 3:])[:, 2] @ shipped_head().mean.T + faces.pose[:, 2:3]
    return np.asarray(cameras_of(faces, context).rays(faces.points) * depth[..., None], np.float32)


def cameras_of(faces: Faces, context: Context) -> Cameras:
    rows = context.rows(faces)
    return Cameras.of(context.video.sizes[rows], context.video.pixel_aspects[rows], context.settings.get("fov"))


def _stretch(faces: Faces, context: Context) -> Floats:
    """(n, 1, 2) what makes each face's pixels square."""
    aspects = context.video.pixel_aspects[context.rows(faces)]
    return np.stack([aspects, np.ones_like(aspects)], 1)[:, None]


def _angles(faces: Faces, context: Context) -> list[Floats]:
    angles, found = np.full((len(faces), 3), np.nan), np.ptp(faces.points, axis=1).min(1) > 0
    angles[found] = yaw_pitch_roll(shipped_head().fit((faces.points * _stretch(faces, context))[found]).rotation)
    return list(angles.T)


def _pose(faces: Faces, context: Context) -> list[Floats]:
    cameras, stretch = cameras_of(faces, context), _stretch(faces, context)
    head = shipped_head().place(faces.points * stretch, head_rotation(faces.yaw, faces.pitch, faces.roll))
    rays = cameras.rays(head.centre[:, None] / stretch)[:, 0]
    # Away from the middle of the picture, a flat sensor draws a head larger along the radius.
    depth = cameras.focal[:, 0, 1] / head.scale * np.linalg.norm(rays, axis=1) ** 0.5
    return [np.c_[rays * depth[:, None], openface_angles(along_rays(rays) @ head.rotation)]]


ANGLES = PointMeasure(
    name="angles",
    version=1,
    columns=tuple(Column(name, "degrees from the line of sight") for name in ("yaw", "pitch", "roll")),
    title="Head pose, degrees",
    compute=_angles,
)
_LABELS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
POSE = PointMeasure(
    name="pose",
    version=2,
    columns=(Column("pose", "millimetres, then radians", (6,), _LABELS),),
    title="Head position, mm",
    plotted=lambda faces: dict(zip(_LABELS[:3], faces.pose[:, :3].T, strict=True)),
    compute=_pose,
)
