"""Train the nose detector, NosePose and the quality's scale: `python -m training.nose_quality STILLS PUBLIC`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import Window
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.nose.detector import BOX_UNIT, FACE_SIZE, USUAL_NOSE, Nose, describe_nose_detector, nose_box
from facetrail.tracking.nose.light import evenly_lit
from facetrail.tracking.nose.pose import NOSE_SIZE, YAW_UNIT, describe_nose_pose
from facetrail.tracking.nose.quality import face_region, log_measures
from facetrail.video.frame import Frame
from training.arguments import public_arguments
from training.examples import chances_of
from training.faces import Kind
from training.landmarks import load_examples
from training.loop import begin
from training.stills import Still, read_stills
from training.torch_layers import Optimiser, TorchNetwork
from training.trouble import troubled
from training.upright import Upright, line_of_sight_yaw, upright_of

BATCH = 64
_FACES_A_STEP = 4  # drawn once, mirrored and turned at random
NO_FACE_SHARE, HIDDEN_SHARE = 0.08, 0.1


@dataclass
class Photos:
    faces: list[Upright]
    yaws: Floats

    def draw(self, random: Generator) -> np.ndarray:
        return random.integers(len(self.faces), size=BATCH)

    def texture(self, size: int, random: Generator) -> Pixels:
        image = self.faces[random.integers(len(self.faces))].image
        left = random.integers(len(image) - size)
        return image[-size:, left : left + size]


def jittered(window: Window, shift: float, scale: float, roll: float, random: Generator) -> Window:
    moved = complex(*random.normal(0, shift, 2)) * window.side
    return Window(window.centre + moved, window.side * np.exp(complex(*random.normal(0, [scale, roll]))))


def detector_example(photos: Photos, index: int, random: Generator) -> tuple[Floats, Floats]:
    """A face's crop, as roughly placed as a detection, with its box and whether a nose shows."""
    face, kind = photos.faces[index], random.random()
    window = jittered(face.window, 0.05, 0.12, 0.17, random)
    if kind < NO_FACE_SHARE:
        away = random.uniform(0.45, 0.7) * window.side * np.exp(2j * np.pi * random.random())
        window = Window(window.centre + away, window.side * random.uniform(0.3, 0.8) * np.exp(1j * random.normal()))
    crop, box = face.frame.grey(window, FACE_SIZE), nose_box(window.to_crop(face.points, FACE_SIZE))
    if kind > 1 - HIDDEN_SHARE:
        outline = (box[:2] + box[2:] / 2 + random.normal(0, 1.5, 2)).tolist(), random.uniform(14, 36, 2).tolist(), 0
        cover = cv2.convertScaleAbs(photos.texture(FACE_SIZE, random), alpha=random.random(), beta=crop.mean() / 2)
        crop = cv2.copyTo(cover, cv2.ellipse(np.zeros_like(crop), outline, 1, -1), crop)
    if random.random() < 0.7:
        crop = troubled(crop, photos.texture(FACE_SIZE, random), random)
    return evenly_lit(crop), np.r_[(box - USUAL_NOSE) / BOX_UNIT, NO_FACE_SHARE <= kind <= 1 - HIDDEN_SHARE]


def detector_loss(answer: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    miss = answer[:, :4] - truth[:, :4]
    edges = torch.cat([miss[:, :2], miss[:, :2] + miss[:, 2:]], 1)
    return (edges.abs().mean(1) * truth[:, 4]).mean() + 0.3 * binary_cross_entropy_with_logits(
        answer[:, 4], truth[:, 4]
    )


def pose_example(photos: Photos, index: int, random: Generator) -> tuple[Floats, Floats]:
    face = photos.faces[index]
    nose = Nose.in_face(face.window, nose_box(face.window.to_crop(face.points, FACE_SIZE)))
    crop = face.frame.grey(jittered(nose.window, 0.05, 0.1, 0.12, random), NOSE_SIZE + 8)
    if random.random() < 0.6:
        crop = troubled(crop, photos.texture(len(crop), random), random)
    crop = cv2.resize(crop, (NOSE_SIZE, NOSE_SIZE), interpolation=cv2.INTER_LINEAR)
    return evenly_lit(crop), photos.yaws[index, None] / YAW_UNIT


def pose_loss(answer: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    return smooth_l1_loss(answer, truth, beta=0.2)


def train(describe: Callable, example: Callable, loss: Callable, photos: Photos, steps: int, output: Path) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)

    def batch() -> list[torch.Tensor]:
        parts = zip(*(example(photos, index, random) for index in photos.draw(random)), strict=True)
        return [torch.from_numpy(np.array(part, np.float32)) for part in parts]

    network = TorchNetwork(describe, batch()[0])
    optimiser, losses = Optimiser(network, steps), []
    for step in range(1, steps + 1):
        crops, truth = batch()
        value = loss(network(crops)[0], truth)
        optimiser.step(value)
        losses.append(value.item())
        if step % 500 == 0:
            print(f"{output.stem}, step {step}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    network.save(output)


def main() -> None:
    arguments = public_arguments(__doc__, steps=2400)
    begin()
    examples, _ = load_examples(arguments.stills, arguments.public, arguments.work, arguments.output)
    chances, random = chances_of(examples, {Kind.STILL: 7, Kind.INFANT: 1, Kind.PROFILE: 3}), np.random.default_rng(0)
    drawn = (
        examples.varied(row, random) for row in random.choice(len(chances), _FACES_A_STEP * arguments.steps, p=chances)
    )
    faces = [upright_of(Still(Path(), one.image[..., :3].copy(), one.points)) for one in drawn]
    stills = read_stills(arguments.stills)
    measures = [log_measures(face_region(Frame.from_rgb(still.image), face_window(still.points))) for still in stills]
    np.savez(arguments.output / "quality.npz", mean=np.mean(measures, 0), deviation=np.std(measures, 0))
    photos = Photos(faces, line_of_sight_yaw(np.array([face.points for face in faces])))
    steps, folder = arguments.steps, arguments.output
    train(describe_nose_detector, detector_example, detector_loss, photos, steps, folder / "nose_detector.npz")
    train(describe_nose_pose, pose_example, pose_loss, photos, steps, folder / "nose_pose.npz")


if __name__ == "__main__":
    main()
