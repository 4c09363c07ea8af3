"""Train the landmark refiner: `python -m training.refiner STILLS PUBLIC`. It needs the landmark network."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import binary_cross_entropy_with_logits

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import LOWER_LIDS, MIRRORED, POINT_COUNT, UPPER_LIDS
from facetrail.geometry.plane import as_complex, as_points
from facetrail.networks.landmarks import LandmarkNetwork
from facetrail.networks.refiner import OFFSET_UNIT, describe_refiner, refiner_inputs
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Complexes, Floats
from facetrail.video.frame import Frame
from training.arguments import public_arguments
from training.examples import WHOLE, Example, Examples, chances_of, random_view
from training.faces import SIZE, Kind
from training.landmarks import load_examples, rough_window
from training.loop import begin, in_half_precision, run_steps
from training.torch_layers import Optimiser, TorchNetwork

BATCH = 32
_SHARES = {Kind.STILL: 74, Kind.INFANT: 4, Kind.PROFILE: 14, Kind.TURNED: 1, Kind.MESHED: 3, Kind.EYES_CLOSED: 5}
_NARROW_EYES = 4.5  # pixels of a stored crop
_WITH_THE_JAW = [7, 8, 9, *range(55, 60), 65, 66, 67]
_NO_FACE_SHARE = 0.05
_POINT_WEIGHTS = torch.ones(POINT_COUNT).index_fill(0, torch.arange(36, 48), 2)  # a pixel matters most in the eyes
_MODEL_LABELLED = 0.3  # the weight of a point that no data set gives


class Starts:
    """Starting points as tracking gives them: the landmark network's answer, or the last frame's shape."""

    def __init__(self, faces: Examples, network: LandmarkNetwork, random: Generator) -> None:
        self.misses = np.zeros((len(faces.kinds), POINT_COUNT), np.complex64)
        """Of the landmark network, on each face that a data set gives points for."""
        measured = np.flatnonzero(faces.kinds <= Kind.PROFILE)
        for row in measured:
            example = faces.plain(row)
            rough = network(Frame.from_rgb(example.image[..., :3].copy()), rough_window(WHOLE, random))
            self.misses[row] = as_complex(rough.points - example.points)
        # The network has seen most of these faces. Its misses on the others show how rough a start really is.
        unseen = measured[faces.held_out[measured]]
        self._lenders = unseen[np.argsort(abs(faces.yaws[unseen]))]
        self._faces = faces

    def draw(self, row: int, example: Example, random: Generator) -> Floats:
        yaws = self._faces.yaws
        near = np.searchsorted(abs(yaws[self._lenders]), abs(example.yaw))
        lender = random.choice(self._lenders[max(near - 25, 0) : near + 25])
        borrowed = _mirrored(self.misses[lender], yaws[lender] * example.yaw < 0) * random.choice([-1, 1])
        miss = _mirrored(self.misses[row], example.is_mirrored) + 0.85 * borrowed
        start = as_complex(example.points) + miss * (1 if random.random() < 0.6 else random.uniform(0.4, 2))
        if random.random() < 0.3:  # another pose and expression
            one, other = as_complex(
                self._faces.faces["points"][self._lenders[random.integers(len(self._lenders) // 2 + 1, size=2)]]
            )
            start += random.normal(0, 0.22) * (one - other)
        if random.random() < 0.1:
            start[UPPER_LIDS] += random.random() * (start[LOWER_LIDS] - start[UPPER_LIDS])
        # A blink or a word has come since the last frame: the lids or the lips start as they were.
        lid_gaps, lip_gap = abs(start[UPPER_LIDS] - start[LOWER_LIDS]), abs(start[62] - start[66])
        if lid_gaps.mean() < _NARROW_EYES and random.random() < 0.75:
            start[UPPER_LIDS] -= 1j * random.uniform(0, 7.5)
        if random.random() < 0.2:
            start[_WITH_THE_JAW] += 1j * max(random.normal(0, 2 + 0.4 * lip_gap), -lip_gap)
        spread = 0.06 if random.random() < 0.12 else 0.006
        centre, (shift, turn) = start.mean(), random.normal(0, spread, (2, 2)) @ [1, 1j]
        start = (start - centre) * np.exp(turn) + centre + shift * 0.45 * SIZE
        return as_points(start) + random.normal(0, 0.2, (POINT_COUNT, 2)).astype(np.float32)


def _mirrored(misses: Complexes, wanted: bool) -> Complexes:
    return -misses[MIRRORED].conj() if wanted else misses


def off_the_face(start: Floats, random: Generator) -> Floats:
    """Points at any roll beside the face or on a small part of it, where a tracker that has drifted would put them."""
    shape, (roll, bearing) = as_complex(start), np.exp(2j * np.pi * random.random(2))
    size = np.exp(random.uniform(-2, -0.1))
    away = random.uniform(0.25 * size, 0.4) * SIZE * bearing
    return as_points((shape - shape.mean()) * size * roll + shape.mean() + away)


def lesson(faces: Examples, example: Example, start: Floats, random: Generator | None) -> list[Floats]:
    """Patches, positions, true offsets, their weights, whether it is an infant, and whether it is a face at all."""
    view = random_view(random) if random else np.eye(3)
    to_crop = np.linalg.inv(face_window(cv2.perspectiveTransform(start[None], view)[0]).crop_map(CROP_SIZE)) @ view
    shown, start = faces.shown(example, to_crop, CROP_SIZE, random), cv2.perspectiveTransform(start[None], to_crop)[0]
    patches, position = refiner_inputs(cv2.cvtColor(shown.image, cv2.COLOR_RGB2GRAY), start)
    is_face, weights = example.kind != Kind.NO_FACE, np.where(example.given, 1, _MODEL_LABELLED)
    return [
        patches,
        position[0],
        np.nan_to_num(shown.points - start),
        weights * is_face,
        example.kind == Kind.INFANT,
        is_face,
    ]


def tensors(lessons: list[list[Floats]]) -> list[torch.Tensor]:
    patches, *others = (torch.from_numpy(np.array(part, np.float32)) for part in zip(*lessons, strict=True))
    return [patches.flatten(0, 1), *others]


def main() -> None:
    arguments = public_arguments(__doc__, steps=42_000)
    begin()
    faces, others = load_examples(arguments.stills, arguments.public, arguments.work, arguments.output)
    starts = Starts(faces, LandmarkNetwork(load_weights("landmarks", arguments.output)), np.random.default_rng(0))
    cumulative = np.cumsum(chances_of(faces, _SHARES, faces.rarity))
    checking = {
        kind: tensors(
            [lesson(faces, one := faces.plain(row), one.points + as_points(starts.misses[row]), None) for row in rows]
        )
        for kind in (Kind.STILL, Kind.PROFILE)
        if len(rows := np.flatnonzero(faces.held_out & (faces.kinds == kind)))
    }
    network = TorchNetwork(describe_refiner, *(torch.cat([part] * 2) for part in checking[Kind.STILL][:2]))
    network.infant_habit = torch.nn.Parameter(torch.zeros(POINT_COUNT, 2))

    def drawn(row: int, random: Generator) -> list[Floats]:
        example = faces.varied(row, random)
        start = starts.draw(row, example, random)
        if (chance := random.random()) < _NO_FACE_SHARE / 2:
            example = others.plain(random.integers(len(others.kinds)))
        elif chance < _NO_FACE_SHARE:
            start, example.kind = off_the_face(start, random), Kind.NO_FACE
        return lesson(faces, example, start, random)

    def loss_of_batch(random: Generator) -> torch.Tensor:
        lessons = [drawn(row, random) for row in np.searchsorted(cumulative, random.random(BATCH))]
        patches, positions, offsets, weights, infant, is_face = tensors(lessons)
        (answer,) = in_half_precision(network, patches, positions)
        miss = OFFSET_UNIT * answer[..., :2] + infant[:, None, None] * network.infant_habit - offsets
        distance = (miss.square().sum(-1) + 0.01).sqrt()
        position_loss = 4 * torch.log1p(distance / 4)  # the mean distance, but gentler on gross errors
        error_loss = answer[..., 2] + distance.detach() * torch.exp(-answer[..., 2])
        presence_loss = binary_cross_entropy_with_logits(answer[..., 3].mean(1), is_face)
        return ((position_loss + 0.3 * error_loss) * weights * _POINT_WEIGHTS).mean() + 0.3 * presence_loss

    def check() -> str:
        figures = []
        for kind, (patches, positions, offsets, weights, _, _) in checking.items():
            moved = OFFSET_UNIT * network(patches, positions)[0][..., :2]
            before, after = ((offsets - way).norm(dim=-1)[weights == 1].mean() for way in (0, moved))
            figures.append(f"{kind.name} {before:.3f} to {after:.3f} px")
        return "; ".join(figures)

    optimiser = Optimiser(network, arguments.steps, rate=3e-3, decay=0.1)
    run_steps(network, optimiser, arguments.steps, loss_of_batch, check, arguments.work / "refiner.pt")
    network.save(arguments.output / "refiner.npz")


if __name__ == "__main__":
    main()
