"""Iris centres. A result does not store them, so the mesh network looks at each face again."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from facetrail.geometry.markup import GROUPS, eye_span
from facetrail.networks.cache import load_google_networks
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.result import Result
from facetrail.runtime.arrays import Floats
from facetrail.settings import Progress
from facetrail.video.frame import Frame, grid_to_view, view_to_grid
from facetrail.video.source import Video

_EYES = np.array([GROUPS["right_eye"], GROUPS["left_eye"]])
_FARTHEST_FROM_EYE = 0.2  # in eye spans; an eye is about 0.3 wide


def find_irises(result: Result, video: Video, models: str | Path | None, progress: Progress) -> dict[int, Floats]:
    """For each person's id, (n, 2, 2) centres with the right eye first; NaN where the network does not see one."""
    irises = {person.id: np.full((len(person.frames), 2, 2), np.nan, np.float32) for person in result.people}
    network, faces = MeshNetwork(load_google_networks(models)), defaultdict(list)
    for person in result.people:
        for row in np.flatnonzero(person.has_points).tolist():
            faces[int(person.frames[row])].append((person, row))
    with video.reader(result.video.timestamps, result.video.first_frame) as reader:
        for done, index in enumerate(sorted(faces), 1):
            frame = reader.frame(index)
            for person, row in faces[index]:
                irises[person.id][row] = _irises(frame, person.points[row], network)
            progress("Finding irises", done, len(faces))
    return irises


def _irises(frame: Frame, points: Floats, network: MeshNetwork) -> Floats:
    points = grid_to_view(points, frame.pixel_aspect)
    mesh = network.fit(frame, mesh_window(points), least_presence=0)
    if mesh is None:
        return np.full((2, 2), np.nan)
    in_eye = np.linalg.norm(mesh.irises - points[_EYES].mean(1), axis=1) < _FARTHEST_FROM_EYE * eye_span(points)
    return np.where((in_eye & frame.holds(mesh.irises))[:, None], view_to_grid(mesh.irises, frame.pixel_aspect), np.nan)
