"""Google's Face Mesh as a second opinion on clear faces. It has seen more expressions, and it can veto nothing."""

from dataclasses import replace

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, mirrored_points
from facetrail.geometry.markup import GROUPS, POINT_COUNT
from facetrail.geometry.plane import as_complex
from facetrail.networks.landmarks import RoughFace
from facetrail.networks.mapping import MeshMapping
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame

_SHARES = np.full((POINT_COUNT, 1), 0.5, np.float32)
_SHARES[GROUPS["mouth"]] = 0.75  # the mesh has a part of its own for the lips
# Its share fades out between these: it flattens turned faces, and draws a bare face over whatever covers one.
_TURNS = 0.4, 0.6  # of the nose tip from between the ears, in widths of the face
_VISIBILITIES = 0.75, 0.9
_SIDES = 40, 56  # pixels of the face's window


class SecondOpinion:
    def __init__(self, mesh: MeshNetwork, mapping: MeshMapping) -> None:
        self._mesh, self._mapping = mesh, mapping

    def __call__(self, frame: Frame, rough: RoughFace, in_mirror: bool = False) -> RoughFace:
        """The face with its points moved towards the mesh's, as far as the mesh is to be trusted with it."""
        trust, window = _trust(rough), mesh_window(rough.points)
        mesh = self._mesh.fit(frame, window, least_presence=0, flipped=in_mirror) if trust else None
        if mesh is None:
            return rough
        points = self._mapping(mesh.vertices)
        if in_mirror:
            points = window.to_frame(mirrored_points(window.to_crop(points, CROP_SIZE)), CROP_SIZE)
        moves: Floats = trust * _SHARES * rough.visibility[:, None] * (points - rough.points)
        return replace(rough, points=rough.points + moves)


def _trust(rough: RoughFace) -> float:
    right, nose, left = (as_complex(rough.points[[1, 30, 15]]) / rough.window.side).real.tolist()
    turn = abs(nose - (right + left) / 2) / max(left - right, 0.01)
    fades = (
        (turn, _TURNS, (1, 0)),
        (rough.visibility.mean(), _VISIBILITIES, (0, 1)),
        (abs(rough.window.side), _SIDES, (0, 1)),
    )
    return min(float(np.interp(*fade)) for fade in fades)
