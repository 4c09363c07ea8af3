"""Train the landmark network: `python -m training.landmarks STILLS PUBLIC`. It needs the head and the detector."""

import cmath
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.random import Generator
from safetensors.torch import load_file
from torch.nn.functional import binary_cross_entropy_with_logits

from facetrail.geometry.plane import Window, as_complex, box_centre
from facetrail.networks.detector import FaceDetector, pyramid
from facetrail.networks.head import HeadModel
from facetrail.networks.landmarks import (
    CELL_CENTRES,
    INPUT_SIZE,
    MARGIN,
    STRIDE,
    describe_landmarks,
    network_input,
    points_of,
)
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame
from training.arguments import public_arguments
from training.examples import Example, Examples, chances_of, mirrored, random_view
from training.faces import Kind, Source, labelled_faces, stored
from training.loop import begin, in_half_precision, run_steps
from training.photos import HELD_OUT_EVERY, box_of, boxes_by_photo, read_rgb
from training.torch_layers import Optimiser, TorchNetwork

STARTING_POINT = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
BATCH, NO_FACES = 48, 6
_SHARES = {
    Kind.STILL: 48,
    Kind.INFANT: 3,
    Kind.PROFILE: 12,
    Kind.TURNED: 4,
    Kind.MESHED: 21,
    Kind.EYES_CLOSED: 2,
    Kind.MASKED: 4,
    Kind.BOX_ONLY: 7,
}
_TRUST = {
    Kind.INFANT: 0.6,
    Kind.PROFILE: 0.4,
    Kind.MASKED: 0.25,
}  # in points that a model labelled, or in others' habits
_ASTRAY_SHARE = 0.025
_FALSE_IN_A_PHOTO = 3
_CELL_CENTRES = torch.from_numpy(CELL_CENTRES)


def false_faces(public: Path, detector: FaceDetector) -> Iterator[Source]:
    """What the detector most nearly takes for a face, away from all the faces of WIDER FACE."""
    for number, (path, rows) in enumerate(boxes_by_photo(public / "wider").items()):
        frame, boxes = Frame.from_rgb(read_rgb(path)), np.array([box_of(row) for row in rows])
        centres, reaches = as_complex(box_centre(boxes)), boxes[:, 2:].max(1)
        hits = detector.detect(frame, pyramid(frame, min_face=40), least_score=-2) if len(rows) < 30 else []
        false = [hit for hit in hits if (abs(centres - hit.window.centre) > 0.5 * reaches + 0.2 * hit.width).all()]
        for hit in false[:_FALSE_IN_A_PHOTO]:
            yield Source(frame, hit.window, Kind.NO_FACE, number % HELD_OUT_EVERY == 0)


def load_examples(stills: Path, public: Path, work: Path, weights: Path) -> tuple[Examples, Examples]:
    """The faces, and the things that are not. They are cut out once, and kept in the working folder."""
    head, detector = HeadModel(**load_weights("head", weights)), FaceDetector(load_weights("detector", weights))
    faces = stored(work / "faces.bin", labelled_faces(stills, public, head))
    others = stored(work / "no_faces.bin", false_faces(public, detector))
    return Examples(faces, others, head), Examples(others, others, head)


def rough_window(window: Window, random: Generator) -> Window:
    """As the last frame gives it, or, less exactly, the detector."""
    shift, scale, roll = (0.025, 0.05, 0.08) if random.random() < 0.65 else (0.07, 0.15, 0.35)
    centre = window.centre + window.side * complex(*random.normal(0, shift, 2))
    return Window(centre, window.side * cmath.exp(complex(random.normal(0, scale), random.normal(0, roll))))


def astray(window: Window, random: Generator) -> Window:
    """Upside down, or on a small part of the face, where a tracker that has drifted would look."""
    if random.random() < 0.6:
        return window.scaled(cmath.rect(1, random.uniform(2, 2 * np.pi - 2)))
    size, (roll, bearing) = random.uniform(0.15, 0.4), np.exp(2j * np.pi * random.random(2))
    return Window(window.centre + window.side * random.uniform(0.1, 0.55) * bearing, window.side * size * roll)


def drawn(examples: Examples, row: int, random: Generator) -> Example:
    example = examples.varied(row, random) if examples.kinds[row] != Kind.NO_FACE else examples.plain(row)
    window = rough_window(example.window, random)
    if example.kind == Kind.NO_FACE and random.random() < 0.5:
        example = mirrored(example)
    elif example.has_points and random.random() < _ASTRAY_SHARE:
        window, example.kind = astray(window, random), Kind.NO_FACE
    return examples.shown(example, to_input(window) @ random_view(random), INPUT_SIZE, random)


def to_input(window: Window) -> Floats:
    return np.linalg.inv(window.scaled(MARGIN).crop_map(INPUT_SIZE))


def tensors(batch: list[Example]) -> list[torch.Tensor]:
    """Images, points, the points' weights, whether each is visible, and whether there is a face."""
    is_face = np.array([example.kind != Kind.NO_FACE for example in batch])
    points = np.array([example.points for example in batch])
    trust = [np.where(one.given & (one.kind != Kind.INFANT), 1, _TRUST.get(one.kind, 0.5)) for one in batch]
    weights = np.array(trust) * np.isfinite(points[..., 0]) * is_face[:, None]
    visible = np.where(is_face[:, None], [example.visible for example in batch], np.nan)
    images = np.array([network_input(example.image) for example in batch])
    return [
        torch.from_numpy(np.asarray(part, np.float32))
        for part in (images, np.nan_to_num(points), weights, visible, is_face)
    ]


def losses_of(outputs: list[torch.Tensor], *targets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The loss on the points, and each example's on its presence."""
    (heat, answer, presence), (points, weights, visible, is_face) = outputs, targets
    distance = ((points_of(heat, answer, _CELL_CENTRES) - points).square().sum(-1) + 0.01).sqrt()
    wanted = (-torch.cdist(points, _CELL_CENTRES[None]).square() / (2 * (0.55 * STRIDE) ** 2)).softmax(-1)
    heat_loss = -(wanted * (heat + 1e-6).log()).sum(-1)
    error_loss = answer[..., 2] + distance.detach() * torch.exp(-answer[..., 2])
    point_loss = weights * (4 * torch.log1p(distance / 4) + 0.3 * heat_loss + 0.2 * error_loss)
    seen_loss = binary_cross_entropy_with_logits(answer[..., 3], visible.nan_to_num(), visible.isfinite().float())
    return point_loss.mean() + 1.5 * seen_loss, binary_cross_entropy_with_logits(
        presence.ravel(), is_face, reduction="none"
    )


def start_from_imagenet(network: TorchNetwork) -> None:
    trained = load_file(hf_hub_download(STARTING_POINT, "model.safetensors"))
    for key, norm in network.norms.items():
        name = key.replace("/", ".")
        if name == "stem" or name.startswith("blocks"):
            is_plain = name[-1].isdigit()
            conv, bn = ("conv_stem", "bn1") if name == "stem" else (f"{name}.conv", f"{name}.bn{'1' * is_plain}")
            network.linear[key].load_state_dict({"weight": trained[f"{conv}.weight"]})
            norm.load_state_dict({part: trained[f"{bn}.{part}"] for part in norm.state_dict()})


def main() -> None:
    arguments = public_arguments(__doc__, steps=29_000)
    begin()
    faces, others = load_examples(arguments.stills, arguments.public, arguments.work, arguments.output)
    cumulative = np.cumsum(chances_of(faces, _SHARES, faces.rarity))
    hardness = np.where(others.held_out, 0, 0.3)
    network = TorchNetwork(describe_landmarks, torch.zeros(2, INPUT_SIZE, INPUT_SIZE, 3))
    start_from_imagenet(network)
    for key in ("stem", "blocks/0/0"):  # edges and colours need no training, and their gradients cost the most
        network.linear[key].requires_grad_(False)
        network.norms[key].requires_grad_(False)

    def loss_of_batch(random: Generator) -> torch.Tensor:
        rows = np.searchsorted(cumulative, random.random(BATCH - NO_FACES))
        false = random.choice(len(hardness), NO_FACES, p=hardness / hardness.sum())
        images, *targets = tensors(
            [drawn(faces, row, random) for row in rows] + [drawn(others, row, random) for row in false]
        )
        point_loss, presence_losses = losses_of(in_half_precision(network, images), *targets)
        hardness[false] = presence_losses[-NO_FACES:].detach().clamp(0.05, 0.5).numpy()
        return point_loss + presence_losses.mean()

    def check() -> str:
        figures = []
        for examples, kind in (
            (faces, Kind.STILL),
            (faces, Kind.PROFILE),
            (faces, Kind.BOX_ONLY),
            (others, Kind.NO_FACE),
        ):
            plain = map(examples.plain, np.flatnonzero(examples.held_out & (examples.kinds == kind))[:160])
            if batch := [examples.shown(one, to_input(one.window), INPUT_SIZE, None) for one in plain]:
                images, points, weights, _, _ = tensors(batch)
                heat, answer, presence = in_half_precision(network, images)
                misses = (points_of(heat, answer, _CELL_CENTRES) - points).norm(dim=-1)[weights == 1]
                figures.append(f"{kind.name} {misses.mean():.3f} px, {(presence > 0).float().mean():.1%} faces")
        return "; ".join(figures)

    optimiser = Optimiser(network, arguments.steps, rate=2e-3, decay=0.05)
    run_steps(network, optimiser, arguments.steps, loss_of_batch, check, arguments.work / "landmarks.pt")
    network.save(arguments.output / "landmarks.npz")


if __name__ == "__main__":
    main()
