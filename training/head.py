"""Build the 3D head that pose is measured against: `python -m training.head STILLS PUBLIC`.

300W-LP shows each of its faces from a dozen sides, so the depth of its points follows from their projections.
"""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from facetrail.formats.pts import read_pts
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.rotations import rotation_matrix, yaw_pitch_roll
from facetrail.geometry.subspace import principal_components
from facetrail.networks.head import HeadModel
from facetrail.runtime.arrays import Floats
from training.arguments import public_arguments

EYE_SPAN_MM = 92.0  # of an average adult
MODES = 10
_FRONTAL = 12  # degrees of yaw


def solid_shape(views: Floats) -> Floats:
    """(68, 3) from (views, 68, 2) scaled orthographic projections, by Tomasi and Kanade's factorisation."""
    rows = (views - views.mean(1, keepdims=True)).mT.reshape(-1, views.shape[1])
    left, stretches, right = np.linalg.svd(rows, full_matrices=False)
    across, down = left[:, :3].reshape(-1, 2, 3).swapaxes(0, 1)
    # Each camera's two axes are equally long and at right angles. That is linear in the metric which makes them so.
    upper = np.triu_indices(3)
    equal = across[:, :, None] * across[:, None] - down[:, :, None] * down[:, None]
    square = across[:, :, None] * down[:, None]
    terms = np.concatenate([equal, square])
    metric = np.zeros((3, 3))
    metric[upper] = np.linalg.svd((terms + terms.mT)[:, *upper])[2][-1]
    values, axes = np.linalg.eigh(metric + metric.T)
    shape = (right[:3].T * stretches[:3]) @ axes / np.sqrt(abs(values))
    sideways = shape[45] - shape[36]
    backwards = np.cross(sideways, shape[8] - shape[27])
    frame = np.array([sideways, np.cross(backwards, sideways), backwards])
    shape = shape @ (frame / np.linalg.norm(frame, axis=1, keepdims=True)).T
    return shape * [1, 1, np.sign(shape[0, 2] - shape[30, 2])] / np.linalg.norm(sideways)


def solid_shapes(folder: Path) -> Floats:
    """(n, 68, 3) mm, aligned with each other, mirror images included."""
    views = defaultdict(list)
    for path in sorted(folder.glob("*_pts.mat")):
        views[path.name.rsplit("_", 2)[0]].append(loadmat(path)["pts_3d"].astype(float))
    shapes = np.array([solid_shape(np.array(seen)) for seen in views.values() if len(seen) >= 5])
    shapes = np.concatenate([shapes, shapes[:, MIRRORED] * [-1, 1, 1]])
    for _ in range(3):  # Procrustes in 3D
        mean = shapes.mean(0)
        left, stretch, right = np.linalg.svd(shapes.mT @ mean)
        shapes = shapes @ left @ right * ((shapes**2).sum((1, 2)) ** -1 * stretch.sum(1))[:, None, None]
    return shapes * EYE_SPAN_MM / np.linalg.norm(shapes[:, 36] - shapes[:, 45], axis=1).mean()


def head_of(shapes: Floats) -> HeadModel:
    mean = shapes.mean(0)
    basis, variances = principal_components((shapes - mean).reshape(len(shapes), -1), MODES)
    modes = (basis * np.sqrt(variances)[:, None]).reshape(len(basis), -1, 3)
    return HeadModel(mean.astype(np.float32), modes.astype(np.float32))


def main() -> None:
    arguments = public_arguments(__doc__, steps=3)
    shapes = solid_shapes(arguments.public / "300w_lp")
    adults = [path for path in sorted(arguments.stills.rglob("*.pts")) if "infanface" not in path.parts]
    points = np.array([read_pts(path) for path in adults])
    for _ in range(arguments.steps):
        # Where zero pitch lies is a convention: here it is that of the average portrait.
        fit = head_of(shapes).fit(points)
        yaw, pitch, _ = yaw_pitch_roll(fit.rotation).T
        frontal = abs(yaw) <= max(_FRONTAL, abs(yaw).min())
        # iBUG places some points otherwise than 300W-LP's model does. Seen from the front, the head takes their habit.
        flat = (points - fit.centre[:, None]) / fit.scale[:, None, None] - shapes.mean(0) @ fit.rotation[:, :2].mT
        habit = (flat @ fit.rotation[:, :2])[frontal].mean(0)
        shapes += (habit + habit[MIRRORED] * [-1, 1, 1]) / 2
        shapes = shapes @ rotation_matrix(np.radians([[np.median(pitch), 0, 0]]))[0].T
    np.savez(arguments.output / "head.npz", **asdict(head_of(shapes)))


if __name__ == "__main__":
    main()
