"""Fit the mapping from Face Mesh to the 68 points: `python -m training.mapping STILLS`."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.cache import load_google_networks
from facetrail.networks.mapping import MeshMapping
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.video.frame import Frame
from training.arguments import training_arguments
from training.stills import read_stills


def learn_mapping(stills: Path) -> MeshMapping:
    """From the adults and their mirror images, each in a window that is a little off, as in tracking."""
    network, random, pairs = MeshNetwork(load_google_networks()), np.random.default_rng(0), []
    for original in read_stills(stills):
        for still in () if "infanface" in original.path.parts else (original, original.mirrored()):
            centre, side = mesh_window(still.points)
            shift, turn = random.normal(0, 0.02, 2) @ [1, 1j], np.exp(random.normal(0, 0.04, 2) @ [1, 1j])
            mesh = network.fit(Frame.from_rgb(still.image), Window(centre + shift * side, side * turn))
            pairs.append((mesh.vertices, still.points))
    return MeshMapping.learn(*map(np.array, zip(*pairs, strict=True)))


if __name__ == "__main__":
    arguments = training_arguments(__doc__, steps=1)
    np.savez(arguments.output / "mapping.npz", **asdict(learn_mapping(arguments.stills)))
