"""The person's landmark model: a Gauss-Newton deformable part model (GN-DPM), equation 8 of Chrysos et al.

    min over p, lambda of || a(s(p)|I) - mean - basis lambda ||^2

The appearance is projected out once for each person, so an iteration samples the patches and solves for p alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.geometry.features import orientation_cells
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.shape_model import ShapeModel
from facetrail.runtime.arrays import Floats, Mask, Pixels
from facetrail.tracking.personal.appearance import SCALES, Appearance, mean_of_visible
from facetrail.tracking.personal.degrade import degraded
from facetrail.tracking.personal.gauss_newton import Level, Prior, descend
from facetrail.tracking.personal.generic_bases import GenericBases

_PERSONAL_COMPONENTS = 16
_SHAPE_COMPONENTS = 22
_GENERIC_SHARE = 0.03  # of the variance among people, allowed for shapes that this person has not yet shown
_SLOPE_SAMPLES = 10
_CLOSE_START = 13.0  # crop pixels of start error, below which the coarse scale has nothing to add
_FEWEST_SEEN = 0.6  # the share of parts on which a face is judged; the rest may be covered


class ModelFit(NamedTuple):
    points: Floats
    """(68, 2) in the crop."""
    part_correlations: Floats
    """(68,) the correlation of each patch with the model's nearest appearance. It is low where a part is covered."""

    @property
    def correlation(self) -> float:
        """The failure check: how like this person the better parts look, from about 0.2 for anything to 1."""
        return float(np.sort(self.part_correlations)[-int(_FEWEST_SEEN * POINT_COUNT) :].mean())


@dataclass(frozen=True)
class LandmarkModel:
    shape: ShapeModel
    levels: tuple[Level, ...]

    @classmethod
    def learn(
        cls, faces: Sequence[tuple[Pixels, Floats]], generic: GenericBases, visible: Mask | bool = True
    ) -> LandmarkModel:
        """From one person's aligned crops and the points in them, as `Face.aligned` gives.

        The patch of a point that is not `visible`, (faces, 68), shows something else, and teaches nothing.
        """
        visible = np.broadcast_to(visible, (len(faces), POINT_COUNT))
        visible = np.concatenate([visible, visible[::2]])
        shape = generic.shape.personalised(np.array([points for _, points in faces]), _GENERIC_SHARE, _SHAPE_COMPONENTS)
        random = np.random.default_rng(0)
        faces = [*faces, *((degraded(crop, random), points) for crop, points in faces[::2])]
        moves = shape.basis.reshape(-1, POINT_COUNT, 2).transpose(1, 0, 2)
        levels = []
        for scale, generic_basis in zip(SCALES, generic.appearance, strict=True):
            parts, sampled_slopes, every = [], [], len(faces) // _SLOPE_SAMPLES + 1
            for number, (crop, points) in enumerate(faces):
                parts.append(scale.parts(cells := scale.cells(crop), points))
                if number % every == 0:
                    sampled_slopes.append(scale.slopes(cells, points))
            appearance = Appearance.learn(parts, _PERSONAL_COMPONENTS, visible).joined(generic_basis)
            slopes = mean_of_visible(np.array(sampled_slopes), visible[::every])
            jacobian = (moves @ slopes).transpose(1, 0, 2).reshape(len(shape.basis), -1)
            jacobian -= jacobian @ appearance.basis.T @ appearance.basis
            by_part = jacobian.reshape(len(shape.basis), POINT_COUNT, -1).transpose(1, 0, 2)
            hessians = (by_part @ by_part.mT).reshape(POINT_COUNT, -1)
            levels.append(
                Level(
                    scale.cell, appearance.mean.ravel(), appearance.basis, slopes.reshape(2 * POINT_COUNT, -1), hessians
                )
            )
        return cls(shape, tuple(levels))

    def fit(
        self, crop: Pixels, start: Floats, start_errors: Floats | None = None, visibility: Floats | float = 1.0
    ) -> ModelFit:
        """Fit an aligned crop from (68, 2) points in it.

        With `start_errors`, (68,) in crop pixels, the start also counts as a measurement that is so accurate.
        """
        start = np.asarray(start, np.float32)
        basis, parameters = self.shape.basis, self.shape.parameters(start)
        trust = np.repeat(np.zeros(POINT_COUNT) if start_errors is None else start_errors**-2, 2).astype(np.float32)
        precision = np.diag(1 / self.shape.variances) + (basis * trust) @ basis.T
        anchor = basis @ (trust * (start - self.shape.mean).ravel())
        prior, weights = (
            Prior(self.shape.mean.ravel(), basis, precision, anchor),
            np.full(POINT_COUNT, visibility, np.float32),
        )
        limits = weights.copy()
        is_close = start_errors is not None and start_errors.mean() < _CLOSE_START
        for level in self.levels[-1:] if is_close else self.levels:
            correlation = descend(level, prior, orientation_cells(crop, level.cell), parameters, weights, limits)
        return ModelFit(self.shape.instance(parameters), correlation)
