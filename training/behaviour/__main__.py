"""Train the networks of the eye, the upper face and the lower face: `python -m training.behaviour STILLS PUBLIC`.

PUBLIC must also hold Google's `face_landmarker.task`.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from facetrail.networks.parts import EYE, LOWER_FACE, UPPER_FACE, describe_part, part_network, run_part
from facetrail.runtime.arrays import Floats
from training.arguments import public_arguments
from training.behaviour.gaze_labels import gaze_labels
from training.behaviour.landmarker import Landmarker
from training.behaviour.lessons import Lessons
from training.behaviour.photos import labelled_photos
from training.behaviour.unit_labels import unit_labels
from training.behaviour.views import stored_views
from training.loop import begin, in_half_precision, run_steps
from training.torch_layers import Optimiser, TorchNetwork

BATCH = 256
_HIGHEST_REST = 0.95  # of resting faces score lower


def train(lessons: Lessons, steps: int, work: Path, output: Path) -> None:
    part, checked = lessons.part, lessons.batch(4 * BATCH, np.random.default_rng(0), held_out=True)
    network = TorchNetwork(partial(describe_part, part), *checked[:2])

    def loss_of_batch(random: Generator) -> torch.Tensor:
        *inputs, targets = lessons.batch(BATCH, random)
        return lessons.loss(in_half_precision(network, *inputs)[0], targets)

    def check() -> str:
        return f"{part.name} held out {lessons.loss(network(*checked[:2])[0], checked[2]):.4f}"

    run_steps(network, Optimiser(network, steps, rate=5e-3), steps, loss_of_batch, check, work / f"{part.name}.pt")
    weights = network.arrays()
    if part is not EYE:
        weights["rests"] = _rests(lessons, weights)
    np.savez(output / f"{part.name}.npz", **{key: one.astype(np.float16) for key, one in weights.items()})


def _rests(lessons: Lessons, weights: dict[str, Floats]) -> Floats:
    """(units, 2) the usual and the highest score among MUCT's faces that neither smile nor part their lips."""
    views = lessons.views[lessons.resting_views()]
    scores = run_part(part_network(lessons.part, weights), lessons.part, views["crop"].copy(), views["points"])
    return np.quantile(scores.mean(1)[:, 1:], [0.5, _HIGHEST_REST], axis=0).T


def main() -> None:
    arguments = public_arguments(__doc__, steps=8000)
    begin()
    photos = labelled_photos(arguments.stills, arguments.public, Landmarker(arguments.public / "face_landmarker.task"))
    facts, views = stored_views(arguments.work, photos)
    plain = views[views["is_plain"]]
    gazes, units = gaze_labels(facts), unit_labels(facts, plain["crop"], plain["points"])
    for part in (EYE, UPPER_FACE, LOWER_FACE):
        train(Lessons(part, facts, views, gazes, units), arguments.steps, arguments.work, arguments.output)


if __name__ == "__main__":
    main()
