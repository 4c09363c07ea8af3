"""Head pose from 68 points, in OpenFace's conventions.

Millimetres and radians. The camera is at the origin, X to the right, Y down and Z away from it;
R = Rx(pitch) Ry(yaw) Rz(roll). The lens is unknown, so OpenFace's default stands in for it.
"""

from functools import cache

import numpy as np

from facetrail.geometry.crop import face_axes
from facetrail.geometry.markup import GROUPS, POINT_COUNT
from facetrail.geometry.plane import as_complex
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats, Integers

_ITERATIONS = 4
_CHUNK = 128
_AXIS_LENGTH = 60.0  # mm
# How far, in mm, a point may sit from the model's. The jaw line is a silhouette, which slides as the head turns.
_SLACK = np.where(np.isin(np.arange(POINT_COUNT), GROUPS["jaw"]), 5.0, 1.5).astype(np.float32)


def head_pose(points: Floats, sizes: Integers, pixel_aspects: Floats) -> Floats:
    """(n, 6) Tx, Ty, Tz, Rx, Ry, Rz for (n, 68, 2) points on grids of (n, 2) sizes. NaN points give NaN."""
    pose = np.full((len(points), 6), np.nan, np.float32)
    known = np.flatnonzero(np.isfinite(points).all((1, 2)))
    for start in range(0, len(known), _CHUNK):
        rows = known[start : start + _CHUNK]
        rotation, position = _fit(_rays(points[rows], sizes[rows], pixel_aspects[rows]))
        pose[rows] = np.c_[position, _angles(rotation)]
    return pose


def camera_points(points: Floats, pose: Floats, sizes: Integers, pixel_aspects: Floats) -> Floats:
    """(n, 68, 3) mm: each point on its own ray from the camera, at the depth that it has on the mean head."""
    depth = (rotation_matrix(pose[:, 3:])[:, 2] @ _head()[0].T + pose[:, 2:3])[..., None]
    return np.concatenate([_rays(points, sizes, pixel_aspects) * depth, depth], -1).astype(np.float32)


def pose_axes(pose: Floats, sizes: Integers, pixel_aspects: Floats) -> Floats:
    """(n, 4, 2) pixels: the head's centre, and the tips of axes to the right, downwards, and out of the face."""
    tips = _AXIS_LENGTH * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1]])
    placed = tips @ rotation_matrix(pose[:, 3:]).mT + pose[:, None, :3]
    focal, centre = _camera(sizes, pixel_aspects)
    return np.asarray(placed[..., :2] / placed[..., 2:] * focal + centre, np.float32)


def rotation_matrix(angles: Floats) -> Floats:
    """(n, 3, 3) for (n, 3) pitch, yaw and roll."""
    (sx, sy, sz), (cx, cy, cz) = np.sin(angles.T), np.cos(angles.T)
    rows = [
        [cy * cz, -cy * sz, sy],
        [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
        [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def _angles(rotation: Floats) -> Floats:
    pitch = np.arctan2(-rotation[:, 1, 2], rotation[:, 2, 2])
    roll = np.arctan2(-rotation[:, 0, 1], rotation[:, 0, 0])
    return np.stack([pitch, np.arcsin(rotation[:, 0, 2].clip(-1, 1)), roll], 1)


@cache
def _head() -> tuple[Floats, Floats]:
    """The (68, 3) mean head in mm, and (modes, 68, 3) ways in which heads differ, by one deviation each."""
    head = load_weights("head")
    return head["mean"], head["modes"]


def _camera(sizes: Integers, pixel_aspects: Floats) -> tuple[Floats, Floats]:
    """Focal lengths and centre, each (n, 1, 2), in pixels of the grid."""
    focal = (500 * sizes[:, 0] * pixel_aspects / 640 + 500 * sizes[:, 1] / 480) / 2
    return np.stack([focal / pixel_aspects, focal], 1)[:, None], sizes[:, None] / 2


def _rays(points: Floats, sizes: Integers, pixel_aspects: Floats) -> Floats:
    focal, centre = _camera(sizes, pixel_aspects)
    return np.asarray((points - centre) / focal, np.float32)


def _fit(rays: Floats) -> tuple[Floats, Floats]:
    """Gauss-Newton on rotation, position and the head's modes, so that an open mouth is not taken for a nod."""
    (mean, modes), count = _head(), len(rays)
    centre, side = face_axes(rays)
    depth = abs(face_axes(mean[:, :2])[1] / side)
    position = np.stack([centre.real * depth, centre.imag * depth, depth], 1)
    # Start facing the camera, wherever in the image the head is.
    rotation = rotation_matrix(np.stack([-np.arctan(centre.imag), np.arctan(centre.real), np.angle(side)], 1))
    amounts = np.zeros((count, len(modes)), np.float32)
    prior = np.diag(np.r_[np.full(6, 1e-4), np.ones(len(modes))])
    stacked_modes = np.ascontiguousarray(modes.reshape(-1, 3).T)
    target, motions = as_complex(rays), np.zeros((count, 3, 6 + len(modes), POINT_COUNT), np.float32)
    motions[:, :, 3:6] = np.eye(3)[..., None]
    for _ in range(_ITERATIONS):
        turned = rotation @ (mean + np.tensordot(amounts, modes, 1)).mT
        placed = turned + position[..., None]
        placed[:, 2] = np.maximum(placed[:, 2], 10)
        seen = placed[:, :2] / placed[:, 2:]
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            motions[:, after, axis], motions[:, last, axis] = -turned[:, last], turned[:, after]
        motions[:, :, 6:] = (rotation.reshape(-1, 3) @ stacked_modes).reshape(count, 3, len(modes), POINT_COUNT)
        # Residuals are in mm at the depth of each point, over its slack.
        jacobian = (motions[:, :2] - seen[:, :, None] * motions[:, 2:]) / _SLACK
        residual = (np.stack([target.real, target.imag], 1) - seen) * placed[:, 2:] / _SLACK
        gradient = (jacobian @ residual[..., None]).sum(1)
        gradient[:, 6:, 0] -= amounts
        step = np.linalg.solve((jacobian @ jacobian.mT).sum(1) + prior, gradient)[..., 0].astype(np.float32)
        rotation = rotation_matrix(step[:, :3].clip(-0.7, 0.7)) @ rotation
        position, amounts = position + step[:, 3:6], amounts + step[:, 6:]
    return rotation, position
