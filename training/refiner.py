"""Train the mesh mapping and the landmark refiner: `python -m training.refiner STILLS`."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import LOWER_LIDS, UPPER_LIDS, eye_span
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.cache import load_google_networks
from facetrail.networks.mapping import MeshMapping
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.networks.refiner import OFFSET_UNIT, describe_refiner, refiner_inputs
from facetrail.runtime.arrays import Floats, Mask, Pixels
from facetrail.video.frame import Frame
from training.arguments import training_arguments
from training.stills import read_stills
from training.torch_layers import Optimiser, TorchNetwork
from training.trouble import close_eyes, troubled

STORED_SIZE, STORED_MARGIN = 216, 1.35
BATCH = 32
HELD_OUT_EVERY = 30
NO_FACE_SHARE = 0.06


@dataclass
class Faces:
    """Upright grey crops of the stills and their mirror images, with true points and the mesh's guess."""

    images: Pixels
    truth: Floats
    guesses: Floats
    infant: Mask
    """InfAnFace was labelled by other people, with slightly other habits."""
    held_out: Mask


def prepare(folder: Path, random: Generator) -> tuple[Faces, MeshMapping]:
    network, rows = MeshNetwork(load_google_networks()), []
    for number, original in enumerate(read_stills(folder)):
        for still in (original, original.mirrored()):
            frame, (centre, side) = Frame.from_rgb(still.image), mesh_window(still.points)
            shift, turn = random.normal(0, 0.02, 2) @ [1, 1j], np.exp(random.normal(0, 0.04, 2) @ [1, 1j])
            mesh = network.fit(frame, Window(centre + shift * side, side * turn))
            stored = face_window(still.points).scaled(STORED_MARGIN)
            depth = mesh.vertices[:, 2:] * STORED_SIZE / abs(stored.side)
            vertices = np.c_[stored.to_crop(mesh.vertices[:, :2], STORED_SIZE), depth]
            truth = stored.to_crop(still.points, STORED_SIZE)
            rows.append((frame.grey(stored, STORED_SIZE), truth, vertices, "infanface" in still.path.parts, number))
    images, truth, meshes, infant, numbers = map(np.array, zip(*rows, strict=True))
    # Each guess comes from a mapping that has not seen that face, so that it is as rough as on new faces.
    guesses = np.empty_like(truth)
    for fold in range(4):
        unseen = numbers % 4 == fold
        guesses[unseen] = MeshMapping.learn(meshes[~unseen & ~infant], truth[~unseen & ~infant])(meshes[unseen])
    faces = Faces(images, truth, guesses, infant, (numbers % HELD_OUT_EVERY == 0) & ~infant)
    return faces, MeshMapping.learn(meshes[~infant], truth[~infant])


def rough_start(faces: Faces, face: int, truth: Floats, random: Generator) -> Floats:
    """Starting points as tracking gives them: the mesh's guess, a refined shape, or the last frame's."""
    true, (other, third) = as_complex(truth), random.integers(len(faces.truth), size=2)
    own, borrowed = (as_complex(faces.guesses[k] - faces.truth[k]) for k in (face, other))
    start = true + (own + 0.3 * borrowed) * (1 if random.random() < 0.6 else random.uniform(0.2, 1.5))
    if random.random() < 0.3:  # another pose and expression
        start += random.normal(0, 0.2) * as_complex(faces.truth[other] - faces.truth[third])
    if random.random() < 0.1:
        start[UPPER_LIDS] += random.random() * (start[LOWER_LIDS] - start[UPPER_LIDS])
    spread = 0.07 if random.random() < 0.15 else 0.007
    centre, (shift, turn) = start.mean(), random.normal(0, spread, (2, 2)) @ [1, 1j]
    start = (start - centre) * np.exp(turn) + centre + shift * 0.5 * STORED_SIZE
    return as_points(start) + random.normal(0, 0.25, truth.shape).astype(np.float32)


def off_the_face(start: Floats, random: Generator) -> Floats:
    """Points at any roll beside the face or on a small part of it, where a tracker that has drifted would put them."""
    shape, (roll, bearing) = as_complex(start), np.exp(2j * np.pi * random.random(2))
    size = np.exp(random.uniform(-2.3, -0.1))
    away = random.uniform(0.25 * size, 0.4) * STORED_SIZE * bearing
    return as_points((shape - shape.mean()) * size * roll + shape.mean() + away)


def random_view(random: Generator) -> Floats:
    """A (3, 3) homography that stretches, shears and tilts a stored crop about its middle."""
    view, to_middle = np.eye(3), np.array([[1, 0, -STORED_SIZE / 2], [0, 1, -STORED_SIZE / 2], [0, 0, 1]])
    view[:2, :2] += random.normal(0, 0.06, (2, 2))
    view[2, :2] = random.normal(0, 0.15 / STORED_SIZE, 2)
    return view @ to_middle


def example(faces: Faces, face: int, random: Generator | None) -> tuple[Floats, Floats, Floats, float, bool, bool]:
    """Patches, positions, true offsets, eye span, whether it is an infant, and whether it is a face at all."""
    image, truth, start = faces.images[face], faces.truth[face], faces.guesses[face]
    view, is_face = np.eye(3), True
    if random:
        start, view = rough_start(faces, face, truth, random), random_view(random)
        if random.random() < 0.15:
            image, closed = close_eyes(image, truth, min(random.uniform(0.3, 1.3), 0.97))
            start, truth = start + random.random() ** 2 * (closed - truth), closed
        if not (is_face := random.random() > NO_FACE_SHARE):
            start = off_the_face(start, random)
    to_crop = np.linalg.inv(face_window(cv2.perspectiveTransform(start[None], view)[0]).crop_map(CROP_SIZE)) @ view
    crop = cv2.warpPerspective(image, to_crop, (CROP_SIZE, CROP_SIZE), borderMode=cv2.BORDER_REPLICATE)
    start, truth = (cv2.perspectiveTransform(points[None], to_crop)[0] for points in (start, truth))
    if random:
        crop = troubled(crop, faces.images[random.integers(len(faces.images)), -CROP_SIZE:, :CROP_SIZE], random)
    return *refiner_inputs(crop, start), truth - start, eye_span(truth), faces.infant[face], is_face


def batch(faces: Faces, chosen: np.ndarray, random: Generator | None) -> list[torch.Tensor]:
    patches, positions, *targets = zip(*(example(faces, face, random) for face in chosen), strict=True)
    arrays = [np.concatenate(patches), np.concatenate(positions), *(np.array(part, np.float32) for part in targets)]
    return [torch.from_numpy(array) for array in arrays]


def train(faces: Faces, steps: int, random: Generator, output: Path) -> None:
    checking = batch(faces, np.flatnonzero(faces.held_out), None)
    network = TorchNetwork(describe_refiner, *checking[:2])
    network.infant_habit = torch.nn.Parameter(torch.zeros(68, 2))
    optimiser, started = Optimiser(network, steps, rate=3e-3, decay=0.1), time.perf_counter()
    # The faces that the mesh finds hardest are drawn more often, as they are rarer here than in video.
    hardness = np.clip(np.linalg.norm(faces.guesses - faces.truth, axis=-1).mean(1) / eye_span(faces.truth), 0.03, 0.08)
    chance = hardness * ~faces.held_out * np.where(faces.infant, 0.5, 1)
    for step in range(1, steps + 1):
        chosen = random.choice(len(chance), BATCH, p=chance / chance.sum())
        patches, positions, offsets, _, infant, is_face = batch(faces, chosen, random)
        (answer,) = network(patches, positions)
        miss = OFFSET_UNIT * answer[..., :2] + infant[:, None, None] * network.infant_habit - offsets
        distance = (miss.square().sum(-1) + 0.01).sqrt()
        position_loss = 4 * torch.log1p(distance / 4)  # the mean distance, but gentler on gross errors
        error_loss = answer[..., 2] + distance.detach() * torch.exp(-answer[..., 2])
        presence_loss = torch.nn.functional.binary_cross_entropy_with_logits(answer[..., 3].mean(1), is_face)
        optimiser.step(((position_loss + 0.3 * error_loss).mean(1) * is_face).mean() + 0.3 * presence_loss)
        if step % 500 == 0 or step in (50, steps):
            with torch.no_grad():
                moved = OFFSET_UNIT * network.eval()(*checking[:2])[0][..., :2]
            before, after = (100 * ((checking[2] - m).norm(dim=-1).mean(1) / checking[3]).mean() for m in (0, moved))
            print(
                f"step {step}, {time.perf_counter() - started:.0f} s: held-out error {before:.3f}% to {after:.3f}%",
                flush=True,
            )
            network.train().save(output)


def main() -> None:
    arguments = training_arguments(__doc__, steps=16000)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    faces, mapping = prepare(arguments.stills, np.random.default_rng(0))
    np.savez_compressed(arguments.output / "mapping.npz", **asdict(mapping))
    train(faces, arguments.steps, np.random.default_rng(1), arguments.output / "refiner.npz")


if __name__ == "__main__":
    main()
