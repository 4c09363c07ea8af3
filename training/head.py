"""Build the 3D head that pose is measured against: `python -m training.head STILLS`.

x and y are the stills' labels. Depth is model-labelled: the mesh network's, at the nearest vertex.
"""

import argparse
from pathlib import Path

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.subspace import principal_components
from facetrail.networks.cache import load_google_networks
from facetrail.networks.head import rotation_matrix
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.networks.weights import WEIGHTS_FOLDER
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame
from training.stills import read_stills

EYE_SPAN_MM = 92.0  # of an average adult
AVERAGE_PITCH = np.radians(9)  # where zero lies is a convention; in OpenFace's, the average portrait nods this far
MODES = 8


def solid_shapes(folder: Path) -> Floats:
    """(n, 68, 3) upright and centred, for the adults in the folder and their mirror images."""
    network, shapes = MeshNetwork(load_google_networks()), []
    for still in read_stills(folder):
        mesh = network.fit(Frame.from_rgb(still.image), mesh_window(still.points), least_presence=0)
        if mesh and "infanface" not in still.path.parts:
            nearest = np.linalg.norm(still.points[:, None] - mesh.vertices[:, :2], axis=-1).argmin(1)
            window = face_window(still.points)
            depth = mesh.vertices[nearest, 2] * CROP_SIZE / abs(window.side)
            shape = np.c_[window.to_crop(still.points, CROP_SIZE), depth]
            shapes += [shape, shape[MIRRORED] * [-1, 1, 1]]
    return np.array([shape - shape.mean(0) for shape in shapes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stills", type=Path)
    shapes = solid_shapes(parser.parse_args().stills)
    for _ in range(3):  # Procrustes in 3D
        mean = shapes.mean(0)
        left, stretch, right = np.linalg.svd(shapes.mT @ mean)
        shapes = shapes @ left @ right * ((mean**2).sum() / stretch.sum(1))[:, None, None]
    shapes *= EYE_SPAN_MM / np.linalg.norm(shapes[:, 36] - shapes[:, 45], axis=1).mean()
    shapes = shapes @ rotation_matrix(np.array([[AVERAGE_PITCH, 0, 0]]))[0]
    mean = shapes.mean(0)
    basis, variances = principal_components((shapes - mean).reshape(len(shapes), -1), MODES)
    modes = (basis * np.sqrt(variances)[:, None]).reshape(MODES, -1, 3)
    np.savez_compressed(WEIGHTS_FOLDER / "head.npz", mean=mean.astype(np.float32), modes=modes.astype(np.float32))


if __name__ == "__main__":
    main()
