"""Iris centres, the person's right one first, for which the mesh network looks at each face again."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facetrail.geometry.markup import GROUPS, eye_span
from facetrail.measures.kinds import Context, FrameMeasure
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces

if TYPE_CHECKING:
    from facetrail.networks.mesh import MeshNetwork
    from facetrail.video.frame import Frame

_EYES = np.array([GROUPS["right_eye"], GROUPS["left_eye"]])
_FARTHEST_FROM_EYE = 0.2  # in eye spans; an eye is about 0.3 wide


def _irises(face: Faces, context: Context, frame: Frame) -> list[Floats | float]:
    from facetrail.networks.mesh import mesh_window
    from facetrail.video.frame import view_to_grid

    (points,) = context.view_points(face)
    mesh = _network(context.models).fit(frame, mesh_window(points), least_presence=0) if face.has_points[0] else None
    if mesh is None:
        return [np.nan]
    in_eye = np.linalg.norm(mesh.irises - points[_EYES].mean(1), axis=1) < _FARTHEST_FROM_EYE * eye_span(points)
    seen = in_eye & frame.holds(mesh.irises) & ~face.hidden[0, _EYES].all(1)
    return [np.where(seen[:, None], view_to_grid(mesh.irises, frame.pixel_aspect), np.nan)]


@lru_cache(maxsize=1)
def _network(models: Path | None) -> MeshNetwork:
    from facetrail.networks.cache import load_google_networks
    from facetrail.networks.mesh import MeshNetwork

    return MeshNetwork(load_google_networks(models))


IRISES = FrameMeasure(
    name="irises",
    version=1,
    columns=(Column("irises", "pixels", (2, 2), ("iris_right_x", "iris_right_y", "iris_left_x", "iris_left_y")),),
    title="Iris centres, pixels",
    compute=_irises,
)
