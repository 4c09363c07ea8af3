"""Rotations in 3D, and the two ways in which three angles name them. X is to the right, Y down and Z away."""

import numpy as np

from facetrail.runtime.arrays import Floats


def rotation_matrix(angles: Floats) -> Floats:
    """(n, 3, 3) Rx Ry Rz for (n, 3) radians about X, Y and Z, as OpenFace composes them."""
    (sx, sy, sz), (cx, cy, cz) = np.sin(angles.T), np.cos(angles.T)
    rows = [
        [cy * cz, -cy * sz, sy],
        [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
        [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def openface_angles(rotation: Floats) -> Floats:
    """The inverse of `rotation_matrix`."""
    pitch, roll = np.arctan2(-rotation[:, 1, 2], rotation[:, 2, 2]), np.arctan2(-rotation[:, 0, 1], rotation[:, 0, 0])
    return np.stack([pitch, np.arcsin(rotation[:, 0, 2].clip(-1, 1)), roll], 1)


def yaw_pitch_roll(rotation: Floats) -> Floats:
    """(n, 3) degrees: the head turns to the picture's left, then nods, then tilts clockwise.

    In this order the three stay apart in full profile, where two of OpenFace's angles become one.
    """
    yaw, roll = np.arctan2(rotation[:, 0, 2], rotation[:, 2, 2]), np.arctan2(rotation[:, 1, 0], rotation[:, 1, 1])
    return np.asarray(np.degrees(np.stack([yaw, np.arcsin(-rotation[:, 1, 2].clip(-1, 1)), roll], 1)))


def head_rotation(yaw: Floats, pitch: Floats, roll: Floats) -> Floats:
    """The inverse of `yaw_pitch_roll`."""
    zero = np.zeros_like(yaw)
    turn, nod_and_tilt = (np.radians(np.stack(angles, 1)) for angles in ((zero, yaw, zero), (pitch, zero, roll)))
    return np.asarray(rotation_matrix(turn) @ rotation_matrix(nod_and_tilt))
