"""What Step 3 knows of faces in general: the shape basis U_S and the appearance basis U_A of the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facetrail.geometry.shape_model import ShapeModel
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.personal.appearance import SCALES, Appearance

_SHAPE_COMPONENTS = 30
_APPEARANCE_COMPONENTS = 12
_MOST_APPEARANCES = 1500


@dataclass(frozen=True)
class GenericBases:
    shape: ShapeModel
    appearance: tuple[Floats, ...]
    """A basis for each of `SCALES`."""

    @classmethod
    def learn(cls, faces: Sequence[tuple[Pixels, Floats]]) -> GenericBases:
        """From aligned crops and the points in them."""
        some = faces[:: len(faces) // _MOST_APPEARANCES + 1]
        appearance = tuple(
            Appearance.learn(
                [scale.parts(scale.cells(crop), points) for crop, points in some], _APPEARANCE_COMPONENTS
            ).basis
            for scale in SCALES
        )
        return cls(ShapeModel.learn(np.array([points for _, points in faces]), _SHAPE_COMPONENTS), appearance)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> GenericBases:
        shape = ShapeModel(arrays["shape_mean"], arrays["shape_basis"], arrays["shape_variances"])
        return cls(shape, tuple(arrays[f"appearance_{scale.cell}"] for scale in SCALES))

    def arrays(self) -> dict[str, Floats]:
        shape = {
            "shape_mean": self.shape.mean,
            "shape_basis": self.shape.basis,
            "shape_variances": self.shape.variances,
        }
        return shape | {f"appearance_{scale.cell}": basis for scale, basis in zip(SCALES, self.appearance, strict=True)}
