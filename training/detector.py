"""Train the face detector: `python -m training.detector STILLS PUBLIC`."""

import cmath
from argparse import Namespace
from collections import deque
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, smooth_l1_loss

from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.detector import BUILDS, SCORE_OFFSET, STRIDE, UNIT_WIDTH, describe_detector
from facetrail.runtime.arrays import Floats, Pixels
from training.arguments import public_arguments
from training.camera import filmed
from training.loop import begin, in_half_precision, run_steps
from training.photos import HELD_OUT_EVERY, Photo, boxed_photos, portraits
from training.torch_layers import Optimiser, TorchNetwork

SIZE, BATCH = 128, 48
SMALLEST, LARGEST = 11, 100  # pixels: the faces that one level of the pyramid is taught
_MINED_SHARE, _BACKGROUND_SHARE, _PORTRAIT_SHARE = 0.17, 0.15, 0.12
_FALSE_SIGN = -1.3  # the score above which background is kept as a hard negative
_STEPS = (np.arange(SIZE // STRIDE) + 0.5) * STRIDE - 0.5
_CELLS = _STEPS + 1j * _STEPS[:, None]


class View(NamedTuple):
    photo: Photo
    window: Window


class Views:
    """Draws crops: around faces, anywhere, and around background that the network has lately taken for a face."""

    def __init__(self, scenes: list[Photo], portraits: list[Photo]) -> None:
        self._scenes, self._portraits = [photo for photo in scenes if photo.is_complete], portraits
        self._faces = [(photo, face) for photo in scenes for face in np.flatnonzero(photo.weights)]
        # Crowds would otherwise give nearly all the faces, and theirs are tiny.
        chances = [
            photo.weights[face] * min(photo.widths[face], 40) ** 1.5 / len(photo.widths) ** 0.4
            for photo, face in self._faces
        ]
        self._cumulative = np.cumsum(chances) / np.sum(chances)
        self.mined: deque[View] = deque(maxlen=30_000)

    def draw(self, random: Generator) -> View:
        kind, roll = random.random(), random.normal(0, 0.2) if random.random() < 0.8 else random.uniform(-np.pi, np.pi)
        if kind < _MINED_SHARE and len(self.mined) > 500:
            photo, (centre, side) = self.mined[random.integers(len(self.mined))]
            side *= cmath.exp(complex(*random.normal(0, 0.1, 2)))
        elif kind < _MINED_SHARE + _BACKGROUND_SHARE:
            photo = self._scenes[random.integers(len(self._scenes))]
            height, width = photo.levels[0].shape[:2]
            centre = complex(random.uniform(0.1, 0.9) * width, random.uniform(0.1, 0.9) * height)
            side = cmath.exp(complex(random.uniform(np.log(0.6 * SIZE), np.log(max(width, SIZE))), roll))
        else:
            if kind > 1 - _PORTRAIT_SHARE:
                photo, face = self._portraits[random.integers(len(self._portraits))], 0
            else:
                photo, face = self._faces[np.searchsorted(self._cumulative, random.random())]
            own = photo.widths[face]
            shown = np.exp(random.uniform(np.log(SMALLEST + 2), np.log(np.clip(1.8 * own, SMALLEST + 3, LARGEST))))
            centre, side = photo.centres[face], cmath.rect(SIZE * own / shown, roll + photo.roll)
        return View(photo, Window(centre + side * complex(*random.uniform(-0.36, 0.36, 2)), side))


def targets(view: View) -> Floats:
    """(16, 16, 7) for each cell: its weight as a face, its weight as background, and the five numbers of its face."""
    photo, window = view
    cells = np.zeros((*_CELLS.shape, 7), np.float32)
    cells[..., 1] = photo.is_complete
    centres, widths = as_complex(window.to_crop(as_points(photo.centres), SIZE)), photo.widths * SIZE / abs(window.side)
    outside = np.maximum(abs(centres.real - SIZE / 2), abs(centres.imag - SIZE / 2)) - SIZE / 2
    heading = cmath.rect(1, photo.roll - cmath.phase(window.side))
    for face in np.flatnonzero(outside < 0.4 * widths + STRIDE):
        offsets, width = centres[face] - _CELLS, widths[face]
        distances = abs(offsets)
        cells[distances < max(0.4 * width, 9), 1] = 0
        if photo.weights[face] and SMALLEST <= width <= LARGEST and outside[face] < 0:
            own = distances <= max(0.17 * width, distances.min(), 5.5)
            cells[own, 0] = photo.weights[face] / own.sum() ** 0.5 * min(width / 20, 1)
            cells[own, 2:4] = as_points(offsets[own] / STRIDE)
            cells[own, 4:] = np.log(width / UNIT_WIDTH), heading.real, heading.imag
    return cells


def example(view: View, random: Generator) -> tuple[Pixels, Floats, bool]:
    """The crop, its targets, and whether both are mirrored."""
    photo, window = view
    is_plain = photo.is_complete or random.random() < 0.5
    fill = int(random.integers(256)) * (random.random() < 0.5)
    image, cells = (
        photo.crop(window, SIZE, cv2.BORDER_CONSTANT if is_plain else cv2.BORDER_REPLICATE, fill),
        targets(view),
    )
    faces = np.argwhere(cells[..., 0])
    width = UNIT_WIDTH * np.exp(cells[cells[..., 0] > 0, 4].max()) if len(faces) else UNIT_WIDTH
    if len(faces) and random.random() < 0.15:
        middle = (faces[random.integers(len(faces)), ::-1] + 0.5) * STRIDE + random.normal(0, 0.35 * width, 2)
        cover = middle.tolist(), (width * random.uniform(0.2, 0.8, 2)).tolist(), random.uniform(0, 180)
        cv2.ellipse(image, cover, image[tuple(random.integers(SIZE, size=2))].tolist(), -1)
    image = filmed(image, random, most_shrink=float(np.clip(width / 14, 1.15, 4)))
    if is_mirrored := random.random() < 0.5:
        image, cells = image[:, ::-1], cells[:, ::-1] * np.float32([1, 1, -1, 1, 1, 1, -1])
    return image, cells, is_mirrored


def batch(views: list[View], random: Generator) -> tuple[torch.Tensor, torch.Tensor, tuple[bool, ...]]:
    images, cells, mirrored = zip(*(example(view, random) for view in views), strict=True)
    return torch.from_numpy(np.stack(images)).float() / 127.5 - 1, torch.from_numpy(np.stack(cells)), mirrored


def loss_of(answer: torch.Tensor, cells: torch.Tensor) -> torch.Tensor:
    """A focal loss on the scores, and the faces' boxes and rolls where there is one."""
    scores, face, background = answer[..., 0] + SCORE_OFFSET, cells[..., 0], cells[..., 1] * (cells[..., 0] == 0)
    miss = abs((face > 0).float() - scores.sigmoid())
    entropy = binary_cross_entropy_with_logits(scores, (face > 0).float(), face + background, reduction="none")
    parts = smooth_l1_loss(answer[..., 1:], cells[..., 2:], reduction="none", beta=0.15)
    cells_a_width = UNIT_WIDTH / STRIDE * cells[..., 4].exp()
    box = 1.5 * parts[..., :2].sum(-1) / cells_a_width + parts[..., 2] + 0.3 * parts[..., 3:].sum(-1)
    return ((entropy * miss**1.5).sum() + (face * box).sum()) / (3 * len(answer))


def mine(
    views: Views, drawn: list[View], mirrored: tuple[bool, ...], answer: torch.Tensor, cells: torch.Tensor
) -> None:
    worst, places = (answer[..., 0] + SCORE_OFFSET).masked_fill(cells[..., 1] == 0, -99).flatten(1).max(1)
    for at in torch.nonzero(worst > _FALSE_SIGN).ravel().tolist():
        (photo, window), cell = drawn[at], _CELLS.ravel()[places[at]]
        cell = SIZE - 1 - cell.conjugate() if mirrored[at] else cell
        views.mined.append(View(photo, Window(as_complex(window.to_frame(as_points(cell), SIZE)).item(), window.side)))


def train(name: str, arguments: Namespace) -> None:
    """`name` is one of `BUILDS`."""
    begin()
    wider = list(boxed_photos(arguments.public / "wider"))
    scenes = [photo for at, photo in enumerate(wider) if at % HELD_OUT_EVERY]
    extra = list(portraits(arguments.stills, arguments.public))
    views, unseen = (
        Views([*scenes, *boxed_photos(arguments.public / "masks")], extra),
        Views(wider[::HELD_OUT_EVERY], extra),
    )
    random = np.random.default_rng(0)
    checking = [batch([unseen.draw(random) for _ in range(BATCH)], random) for _ in range(min(arguments.steps, 16))]
    network = TorchNetwork(partial(describe_detector, BUILDS[name]), checking[0][0])

    def loss_of_batch(random: Generator) -> torch.Tensor:
        drawn = [views.draw(random) for _ in range(BATCH)]
        images, cells, mirrored = batch(drawn, random)
        (answer,) = in_half_precision(network, images)
        mine(views, drawn, mirrored, answer.detach(), cells)
        return loss_of(answer, cells)

    def check() -> str:
        answer = torch.cat([in_half_precision(network, images)[0] for images, *_ in checking])
        cells = torch.cat([cells for _, cells, _ in checking])
        peaks = max_pool2d(answer[..., 0], 3, 1, 1)
        false = answer[..., 0][(answer[..., 0] == peaks) & (cells[..., 1] > 0)].sort(descending=True).values
        found = ((peaks > false[:20][-1]) * cells[..., 0]).sum() / cells[..., 0].sum()
        return f"held out {loss_of(answer, cells):.4f}, {found:.1%} found at 20 false, {len(views.mined)} mined"

    optimiser = Optimiser(network, arguments.steps, rate=3e-3, decay=0.05)
    run_steps(network, optimiser, arguments.steps, loss_of_batch, check, arguments.work / f"{name}.pt")
    network.save(arguments.output / f"{name}.npz")


def main() -> None:
    train("detector", public_arguments(__doc__, steps=56_000))


if __name__ == "__main__":
    main()
