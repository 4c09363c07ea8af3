"""Head pose, as in OpenFace."""

import numpy as np

from facetrail.measures.kinds import Context, PointMeasure
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces


def _pose(faces: Faces, context: Context) -> list[Floats]:
    from facetrail.networks.head import head_pose

    rows = context.rows(faces)
    return [head_pose(faces.points, context.video.sizes[rows], context.video.pixel_aspects[rows])]


def _angles(faces: Faces) -> dict[str, Floats]:
    return dict(zip(("pitch", "yaw", "roll"), np.degrees(faces.pose[:, 3:]).T, strict=True))


_LABELS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
POSE = PointMeasure(
    name="pose",
    version=1,
    columns=(Column("pose", "millimetres, then radians", (6,), _LABELS),),
    title="Head pose, degrees",
    plotted=_angles,
    compute=_pose,
)
