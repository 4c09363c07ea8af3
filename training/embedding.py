"""Train the recognition network: `python -m training.embedding PUBLIC`. It needs the landmark networks."""

import cmath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy, normalize

from facetrail.geometry.plane import Window
from facetrail.networks.face_embedding import INPUT_SIZE, PART_SIZE, describe_embedding, head_window, network_input
from facetrail.runtime.arrays import Pixels
from facetrail.video.frame import Frame
from training.camera import filmed
from training.landmarks import start_from_imagenet
from training.loop import begin, in_half_precision, run_steps
from training.named_photos import Origin, fitted, named_arguments, named_photos, shipped_fitter, stored
from training.photos import read_rgb
from training.torch_layers import Optimiser, TorchNetwork

BATCH = 128
_STORED_SIZE, _STORED_MARGIN = 120, 1.4375
_STORED_SIDE = _STORED_SIZE / _STORED_MARGIN
_RECORD = np.dtype(
    [
        ("image", np.uint8, (_STORED_SIZE, _STORED_SIZE, 3)),
        ("person", np.int32),
        ("origin", np.uint8),
        ("held_out", bool),
    ]
)
_SHARES = {Origin.LFW: 44, Origin.CFP_FRONTAL: 28, Origin.CFP_PROFILE: 15, Origin.MUCT: 8, Origin.TURNED: 5}
_SCALE, _MARGIN = 24.0, 0.25  # of CosFace (Wang et al., 2018)


def cut_out(public: Path) -> Iterator[NDArray[np.void]]:
    """The heads of the people who have two photos or more."""
    photos, fitter = list(named_photos(public)), shipped_fitter()
    counts, numbers = Counter(photo.person for photo in photos), dict[str, int]()
    for photo in (photo for photo in photos if counts[photo.person] > 1):
        if face := fitted(frame := Frame.from_rgb(read_rgb(photo.path)), photo.place, fitter):
            image = frame.rgb(head_window(face.window).scaled(_STORED_MARGIN), _STORED_SIZE, black_outside=True)
            person = numbers.setdefault(photo.person, len(numbers))
            yield np.array((image, person, photo.origin, photo.is_held_out), _RECORD)


def shown(stored_crop: Pixels, other: Pixels, random: Generator) -> Pixels:
    """The network's input: placed as inexactly as a tracker would, partly covered, and filmed."""
    looseness = 2.0 if random.random() < 0.15 else 1.0
    centre = (_STORED_SIZE - 1) * (0.5 + 0.5j) + complex(*random.normal(0, 1.4 * looseness, 2))
    side = _STORED_SIDE * cmath.exp(complex(*random.normal(0, (0.035 * looseness, 0.05 * looseness))))
    to_stored, flags = Window(centre, side).crop_map(INPUT_SIZE)[:2], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(stored_crop, to_stored, (INPUT_SIZE, INPUT_SIZE), flags=flags)
    if random.random() < 0.5:
        image = cv2.flip(image, 1)
    if random.random() < 0.4:
        (x, y), (width, height) = random.integers(-10, INPUT_SIZE - 10, 2).clip(0), random.integers(14, 44, 2)
        covered = image[y : y + height, x : x + width]
        covered[:] = other[:, ::-1].swapaxes(0, 1)[: len(covered), : covered.shape[1]]
    if random.random() < 0.75:
        image = filmed(image, random, most_shrink=3)
    if random.random() < 0.25:  # the edge of the picture
        np.rot90(image, random.integers(4))[: random.integers(2, 20)] = 0
    return image


def chances_of(faces: NDArray[np.void]) -> NDArray[np.float64]:
    """Each origin has its share, and the much photographed count for less than their photos."""
    people, origins = np.array(faces["person"]), np.array(faces["origin"])
    weights = np.bincount(people)[people] ** -0.6 * ~faces["held_out"]
    chances = weights * np.array([_SHARES[origin] for origin in _SHARES])[origins]
    chances /= np.maximum(np.bincount(origins, weights), 1e-9)[origins]
    return chances / chances.sum()


def main() -> None:
    arguments = named_arguments(__doc__, steps=5500)
    begin()
    faces = stored(arguments.work / "named_faces.bin", _RECORD, cut_out(arguments.public))
    images, people, origins = faces["image"], np.array(faces["person"]), np.array(faces["origin"])
    cumulative = np.cumsum(chances_of(faces))
    network = TorchNetwork(describe_embedding, torch.zeros(2, INPUT_SIZE, INPUT_SIZE, 3))
    start_from_imagenet(network)
    network.centres = torch.nn.Parameter(0.02 * torch.randn(2, people.max() + 1, PART_SIZE))

    def parts_of(crops: list[Pixels]) -> torch.Tensor:
        batch = torch.from_numpy(np.array([network_input(crop) for crop in crops]))
        return torch.stack(in_half_precision(network, batch))

    def loss_of_batch(random: Generator) -> torch.Tensor:
        rows = np.searchsorted(cumulative, random.random(BATCH))
        parts = parts_of([shown(images[row], images[rows[at - 1]], random) for at, row in enumerate(rows)])
        cosines = normalize(parts - parts.mean(1, keepdim=True), dim=-1) @ normalize(network.centres, dim=-1).mT
        truth = torch.from_numpy(people[rows]).long().repeat(2)
        margins = torch.zeros(len(truth), cosines.shape[-1]).scatter_(1, truth[:, None], _MARGIN)
        return cross_entropy(_SCALE * (cosines.flatten(0, 1) - margins), truth)

    def check() -> str:
        rows = np.flatnonzero(faces["held_out"] & np.isin(origins, (Origin.CFP_FRONTAL, Origin.CFP_PROFILE)))
        rim, size = round((_STORED_SIZE - _STORED_SIDE) / 2), (INPUT_SIZE, INPUT_SIZE)
        parts = parts_of([cv2.resize(images[row, rim:-rim, rim:-rim], size) for row in rows])
        unit = normalize(parts - parts.mean(1, keepdim=True), dim=-1)
        cosines, frontal = (unit @ unit.mT).sum(0).fill_diagonal_(-2).numpy(), origins[rows] == Origin.CFP_FRONTAL
        right = people[rows][frontal][cosines[:, frontal].argmax(1)] == people[rows]
        return f"the nearest frontal is right for {right[frontal].mean():.1%}, of profiles {right[~frontal].mean():.1%}"

    optimiser = Optimiser(network, arguments.steps, rate=2e-3, decay=0.15)
    run_steps(network, optimiser, arguments.steps, loss_of_batch, check, arguments.work / "embedding.pt")
    network.save(arguments.output / "embedding.npz")


if __name__ == "__main__":
    main()
