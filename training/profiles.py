"""Complete CFP's profiles, whose labels hold 30 of the 68 points. The other 38 are model-labelled."""

import numpy as np

from facetrail.geometry.markup import MIRRORED, POINT_COUNT
from facetrail.geometry.plane import as_complex, as_points, fit_similarity
from facetrail.geometry.rotations import head_rotation, yaw_pitch_roll
from facetrail.networks.head import HeadModel
from facetrail.runtime.arrays import Complexes, Floats, Integers

# A fit to one side of a face reads too little yaw. It is moved this share of the way to full profile, judged by eye.
_SHORTFALL = 0.38
_TURNED = 40  # degrees from which a view of 300W-LP is an example
_FAR_JAW = np.arange(9, 17)


class ProfileCompleter:
    """It works on faces that look to the picture's right, and mirrors the others."""

    def __init__(self, head: HeadModel, views: Floats) -> None:
        """`views` are (n, 68, 2) faces with all their points, at any yaw."""
        yaws = yaw_pitch_roll(head.fit(views).rotation)[:, 0]
        views = np.where(yaws[:, None, None] > 0, _mirrored(views), views)
        self._head, self._examples = head, as_complex(views[abs(yaws) > _TURNED])

    def __call__(self, points: Floats) -> Floats:
        if np.isnan(points[0, 0]):
            return _mirrored(self(_mirrored(points)))
        shape, known = as_complex(points).copy(), np.flatnonzero(np.isfinite(points[:, 0]))
        near = np.setdiff1d(np.flatnonzero(self._head.mean[:, 0] < 1), known)
        shape[near] = self._regress(shape, known, near)
        # By symmetry, each far point lies along the head's own x axis from its twin.
        far = np.setdiff1d(np.arange(POINT_COUNT), [*known, *near])
        shape[far] = shape[MIRRORED[far]] + 2 * self._head.mean[far, 0] * self._across(points, known)
        shape[_FAR_JAW] = self._regress(shape, np.r_[7, 8, 17:POINT_COUNT], _FAR_JAW)
        return as_points(shape)

    def _across(self, points: Floats, known: Integers) -> complex:
        """The picture of one mm along the head's x axis."""
        yaw, pitch, roll = yaw_pitch_roll(self._head.fit(points[None]).rotation).T
        rotation = head_rotation(yaw - _SHORTFALL * (90 + yaw), pitch, roll)[0]
        turn, _ = fit_similarity(as_complex(self._head.mean[known] @ rotation[:2].T), as_complex(points[known]))
        return complex(turn.item() * complex(*rotation[:2, 0]))

    def _regress(self, shape: Complexes, known: Integers, wanted: Integers) -> Complexes:
        """A ridge regression on complex points, which holds at any place, size and roll."""
        examples = self._examples - self._examples[:, known].mean(1, keepdims=True)
        examples /= np.linalg.norm(examples[:, known], axis=1, keepdims=True)
        inputs, centre = examples[:, known], shape[known].mean()
        gram = inputs.conj().T @ inputs + 1e-4 * len(inputs) * np.eye(len(known))
        return (shape[known] - centre) @ np.linalg.solve(gram, inputs.conj().T @ examples[:, wanted]) + centre


def _mirrored(points: Floats) -> Floats:
    return points[..., MIRRORED, :] * np.float32([-1, 1])
