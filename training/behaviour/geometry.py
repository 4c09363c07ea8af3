"""What the landmarker's mesh says of the head's turn, and of the face once that turn is taken out."""

import numpy as np

from facetrail.runtime.arrays import Floats

CORNERS = np.array([[33, 133], [263, 362]])
UPPER_LIDS, LOWER_LIDS = np.array([[160, 158], [387, 385]]), np.array([[144, 153], [373, 380]])
"""The vertices of each eye, the right one first."""
_RIGHT, _LEFT = [33, 133, 234, 127, 93, 98, 21], [263, 362, 454, 356, 323, 327, 251]
_TOP, _BOTTOM = [10, 151, 109, 338], [2, 98, 327, 94]


def head_axes(vertices: Floats) -> Floats:
    """(n, 3, 3): as rows, the head's directions across, down and backwards."""
    across = _unit((vertices[:, _LEFT] - vertices[:, _RIGHT]).sum(1))
    back = _unit(np.cross(across, (vertices[:, _BOTTOM] - vertices[:, _TOP]).sum(1)))
    return np.stack([across, np.cross(back, across), back], 1)


def in_eye_spans(vertices: Floats) -> Floats:
    """From the middle of the eyes, in distances between their outer corners."""
    span = np.linalg.norm(vertices[:, 263] - vertices[:, 33], axis=1)
    return (vertices - vertices[:, CORNERS.ravel()].mean(1, keepdims=True)) / span[:, None, None]


def frontal(vertices: Floats) -> Floats:
    return in_eye_spans(vertices) @ head_axes(vertices).mT


def eye_openings(vertices: Floats) -> Floats:
    """(n, 2) in eye spans."""
    heights = frontal(vertices)[..., 1]
    return np.maximum((heights[:, LOWER_LIDS] - heights[:, UPPER_LIDS]).mean(2), 0)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
