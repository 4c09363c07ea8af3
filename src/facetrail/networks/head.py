"""A deformable 3D head, and how it must be turned to give a face's 68 points.

X is to the picture's right, Y down, and Z along the line of sight from the camera to the head. The projection is
scaled orthographic, so a fit needs no lens and is the same anywhere in the picture.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from facetrail.geometry.markup import GROUPS, LOWER_LIDS, POINT_COUNT, UPPER_LIDS
from facetrail.geometry.rotations import rotation_matrix
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats

_ITERATIONS = 4
_CHUNK = 256

# How far, in mm, each point may sit from the model's. What blinks and speech move is all but left out.
_SLACK = np.full(POINT_COUNT, 2.0, np.float32)
_SLACK[GROUPS["jaw"]], _SLACK[5:12] = 4.5, 7
_SLACK[[*GROUPS["right_brow"], *GROUPS["left_brow"]]] = 4
_SLACK[GROUPS["mouth"]], _SLACK[[*range(55, 60), 65, 66, 67]] = 4.5, 20
_SLACK[UPPER_LIDS + LOWER_LIDS] = 1000
# The jaw's points follow the outline, which on the side turned away slides from the ear towards the nose.
_OUTLINE_SIDE = np.r_[-np.ones(8), 0, np.ones(8), np.zeros(POINT_COUNT - 17)].astype(np.float32)
_SLIDE = 90.0  # mm, in full profile


class HeadFit(NamedTuple):
    rotation: Floats
    """(n, 3, 3) from the head's own axes to those of the line of sight."""
    centre: Floats
    """(n, 2) where the middle of the head is in the picture."""
    scale: Floats
    """(n,) pixels for each mm."""


@dataclass(frozen=True)
class HeadModel:
    mean: Floats
    """(68, 3) mm."""
    modes: Floats
    """(modes, 68, 3) the ways in which heads and expressions differ, by one standard deviation each."""

    def fit(self, points: Floats) -> HeadFit:
        """Fit (n, 68, 2) points, of which some may be NaN."""
        chunks = [self._fit(points[start : start + _CHUNK]) for start in range(0, max(len(points), 1), _CHUNK)]
        return HeadFit(*map(np.concatenate, zip(*chunks, strict=True)))

    def place(self, points: Floats, rotation: Floats) -> HeadFit:
        """The place and scale at which the mean head, so turned, best covers the (n, 68, 2) points inside the jaw."""
        weights = (_OUTLINE_SIDE == 0) / _SLACK**2
        weights /= weights.sum()
        model = self.mean @ rotation[:, :2].mT
        model_middle, middle = weights @ model, weights @ points
        model -= model_middle[:, None]
        scale = (model * points).sum(-1) @ weights / ((model**2).sum(-1) @ weights)
        return HeadFit(rotation, middle - scale[:, None] * model_middle, np.maximum(scale, 1e-6))

    def _fit(self, points: Floats) -> HeadFit:
        """Gauss-Newton on rotation, place, scale and the modes, so that a long nose is not taken for a turn."""
        trust = np.isfinite(points[..., 0])[:, None] / _SLACK
        seen, count, modes = np.nan_to_num(points).mT.astype(np.float32), len(points), len(self.modes)
        rotation, centre, scale = self._rigid_guess(seen, trust)
        amounts = np.zeros((count, modes), np.float32)
        prior = np.diag(np.r_[np.full(6, 1e-4), np.ones(modes)])
        motions = np.zeros((count, 2, 6 + modes, POINT_COUNT), np.float32)
        motions[:, :, 4:6] = np.eye(2)[..., None]
        stacked_modes = np.ascontiguousarray(self.modes.reshape(-1, 3).T)
        for _ in range(_ITERATIONS):
            turned = rotation @ (self.mean + np.tensordot(amounts, self.modes, 1)).mT
            x, y, z = turned.swapaxes(0, 1)
            motions[:, 1, 0], motions[:, 0, 1], motions[:, 0, 2], motions[:, 1, 2] = -z, z, -y, x
            motions[:, :, 3] = turned[:, :2]
            motions[:, :, 6:] = (rotation[:, :2].reshape(-1, 3) @ stacked_modes).reshape(count, 2, modes, POINT_COUNT)
            slide = _SLIDE * np.maximum(_OUTLINE_SIDE * rotation[:, 2, :1], 0)[:, None]
            weights = trust / np.sqrt(1 + (slide * trust) ** 2)
            residual = ((seen - centre[..., None]) / scale[:, None, None] - turned[:, :2]) * weights
            jacobian = motions * weights[:, :, None]
            gradient = (jacobian @ residual[..., None]).sum(1)
            gradient[:, 6:, 0] -= amounts
            step = np.linalg.solve((jacobian @ jacobian.mT).sum(1) + prior, gradient)[..., 0].astype(np.float32)
            rotation = rotation_matrix(step[:, :3].clip(-0.5, 0.5)) @ rotation
            centre, amounts = centre + step[:, 4:6] * scale[:, None], amounts + step[:, 6:]
            scale = scale * np.exp(step[:, 3].clip(-0.5, 0.5))
        return HeadFit(rotation, centre, scale)

    def _rigid_guess(self, seen: Floats, trust: Floats) -> HeadFit:
        """The rotation nearest to the best affine projection of the mean head, without its outline."""
        weights = trust * np.where(_OUTLINE_SIDE, np.float32(0.1), np.float32(1))
        design = np.c_[self.mean, np.ones(POINT_COUNT, np.float32)].T * weights
        projection = np.linalg.solve(design @ design.mT, design @ (seen * weights).mT).mT
        left, stretches, right = np.linalg.svd(projection[..., :3], full_matrices=False)
        rows = left @ right
        rotation = np.concatenate([rows, np.cross(rows[:, :1], rows[:, 1:])], 1)
        return HeadFit(rotation, projection[..., 3], np.maximum(stretches.mean(1), 1e-6))


@cache
def shipped_head() -> HeadModel:
    return HeadModel(**load_weights("head"))
