"""The person's landmark model: a Gauss-Newton deformable part model (GN-DPM), equation 8 of Chrysos et al.

    min over p, lambda of || a(s(p)|I) - mean - basis lambda ||^2

The appearance is projected out once for each person, so an iteration samples the patches and solves for p alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.arrays import Floats, Pixels
from facetrail.features import CHANNELS
from facetrail.personal.appearance import SCALES, Appearance, Scale
from facetrail.personal.degrade import degraded
from facetrail.personal.generic_bases import GenericBases
from facetrail.shape.markup import POINT_COUNT
from facetrail.shape.model import ShapeModel

_PERSONAL_COMPONENTS = 16
_SHAPE_COMPONENTS = 22
_GENERIC_SHARE = 0.03  # of the variance among people, allowed for shapes that this person has not yet shown
_SLOPE_SAMPLES = 16
_CORRELATED = 25.0  # features that count as one piece of evidence: patches overlap, and so do their cells
_CLOSE_START = 13.0  # crop pixels of start error, below which the coarse scale has nothing to add
_SETTLED = 0.1  # crop pixels
_FEWEST_SEEN = 0.6  # the share of parts on which a face is judged; the rest may be covered


class ModelFit(NamedTuple):
    points: Floats
    """(68, 2) in the crop."""
    part_likeness: Floats
    """(68,) the correlation of each patch with the model's nearest appearance. It is low where a part is covered."""

    @property
    def likeness(self) -> float:
        """The failure check: how like this person the better parts look, from about 0.2 for anything to 1."""
        return float(np.sort(self.part_likeness)[-int(_FEWEST_SEEN * POINT_COUNT) :].mean())


@dataclass(frozen=True)
class _Level:
    scale: Scale
    appearance: Appearance
    slopes: Floats
    """(68, 2, features) of the mean appearance."""
    hessians: Floats
    """(68, parameters ** 2): each part's share of J'PJ, where P projects the appearance out."""


@dataclass(frozen=True)
class LandmarkModel:
    shape: ShapeModel
    levels: tuple[_Level, ...]

    @classmethod
    def learn(cls, faces: Sequence[tuple[Pixels, Floats]], generic: GenericBases) -> "LandmarkModel":
        """From one person's aligned crops and the points in them, as `Face.aligned` gives."""
        shape = generic.shape.personalised(np.array([points for _, points in faces]), _GENERIC_SHARE, _SHAPE_COMPONENTS)
        random = np.random.default_rng(0)
        faces = [*faces, *((degraded(crop, random), points) for crop, points in faces[::2])]
        moves = shape.basis.reshape(-1, POINT_COUNT, 2).transpose(1, 0, 2)
        levels = []
        for scale, generic_basis in zip(SCALES, generic.appearance, strict=True):
            seen = [(scale.cells(crop), points) for crop, points in faces]
            appearance = Appearance.learn([scale.parts(*face) for face in seen], _PERSONAL_COMPONENTS).joined(
                generic_basis
            )
            slopes = np.mean([scale.slopes(*face) for face in seen[:: len(seen) // _SLOPE_SAMPLES + 1]], 0)
            jacobian = (moves @ slopes).transpose(1, 0, 2).reshape(len(shape.basis), -1)
            jacobian -= jacobian @ appearance.basis.T @ appearance.basis
            by_part = jacobian.reshape(len(shape.basis), POINT_COUNT, -1).transpose(1, 0, 2)
            levels.append(_Level(scale, appearance, slopes, (by_part @ by_part.mT).reshape(POINT_COUNT, -1)))
        return cls(shape, tuple(levels))

    def fit(self, crop: Pixels, start: Floats, start_errors: Floats | None = None) -> ModelFit:
        """Fit an aligned crop from (68, 2) points in it.

        With `start_errors`, (68,) in crop pixels, the start also counts as a measurement that is so accurate.
        """
        basis, parameters = self.shape.basis, self.shape.parameters(start)
        trust = np.zeros(len(basis.T), np.float32) if start_errors is None else np.repeat(start_errors**-2, 2)
        prior = np.diag(1 / self.shape.variances) + (basis * trust) @ basis.T
        anchor = basis @ (trust * (start - self.shape.mean).ravel())
        weights = np.ones(POINT_COUNT, np.float32)
        is_close = start_errors is not None and start_errors.mean() < _CLOSE_START
        for level in self.levels[-1:] if is_close else self.levels:
            cells, expected = level.scale.cells(crop), level.appearance.mean
            for _ in range(level.scale.iterations):
                parts = level.scale.parts(cells, self.shape.instance(parameters))
                # Covered parts are filled in from the model, so that they do not bend the appearance.
                expected = level.appearance.nearest(expected + weights[:, None] * (parts - expected))
                residual = parts - expected
                energy = np.vecdot(residual, residual)
                usual = np.partition(energy, POINT_COUNT // 2)[POINT_COUNT // 2] + np.float32(0.05)
                weights = np.minimum(1.5 * usual / (energy + 1e-6), 1) ** 2
                precision = weights * (parts.shape[1] / _CORRELATED / usual)
                pull = (level.slopes @ residual[..., None])[..., 0] * precision[:, None]
                hessian = (precision @ level.hessians).reshape(prior.shape) + prior
                step = np.linalg.solve(hessian, anchor - prior @ parameters - basis @ pull.ravel())
                parameters = parameters + step
                if step @ step < POINT_COUNT * (_SETTLED * level.scale.cell) ** 2:
                    break
        return ModelFit(self.shape.instance(parameters), _correlation(parts, expected))


def _correlation(parts: Floats, expected: Floats) -> Floats:
    """For each part, of the orientations alone: any texture has some gradient in every cell."""
    evenly = np.eye(CHANNELS, dtype=np.float32) - np.float32(1 / CHANNELS)
    one, other = ((values.reshape(-1, CHANNELS) @ evenly).reshape(values.shape) for values in (parts, expected))
    return np.asarray(np.vecdot(one, other) / np.sqrt(np.vecdot(one, one) * np.vecdot(other, other) + 0.01))
