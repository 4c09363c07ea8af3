"""Train a person's detector: from shapes (equation 7), from boxes alone (equations 5 and 6), or by an update."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, halved, recrop
from facetrail.geometry.plane import Window, as_complex
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.personal.degrade import degraded
from facetrail.tracking.personal.detector.mixture import Hit, PersonDetector, View
from facetrail.tracking.personal.detector.svm import passive_aggressive, train_svm
from facetrail.tracking.personal.detector.tree import CEILINGS, CELL, WINDOW_PIXELS, Tree, feature_map, part_cells
from facetrail.video.frame import Frame

_COST = 0.05
_MINING_ROUNDS = 4
_MINED_A_VIEW = 6
_BLOBS = 8
_LATENT_ROUNDS = 2
_TURNED = 0.17  # the nose tip's distance from between the cheeks, in face widths
_FEWEST_A_TREE = 3
_FEWEST_POSITIVES = 32
_WHOLE_CROP = Window(0j, 1 + 0j)


class Scene(NamedTuple):
    """A view to mine for negatives, and the person's own window in that frame, which must not become one."""

    view: View
    person: Window


def train_from_shapes(
    faces: Sequence[tuple[Pixels, Floats]], scenes: Sequence[Scene], other_people: Sequence[Pixels]
) -> PersonDetector:
    """Strongly supervised: each aligned crop comes with its points, which give its parts and its tree."""
    sides = np.array([_side_shown(points) for _, points in faces])
    kept = [side for side in (-1, 0, 1) if np.count_nonzero(sides == side) >= _FEWEST_A_TREE]
    groups = [list(compress(faces, sides == side)) for side in kept] or [list(faces)]
    trees = tuple(_untrained(np.mean([points for _, points in group], 0)) for group in groups)
    positives = [[_labelled(tree, *face) for face in _varied(group)] for tree, group in zip(trees, groups, strict=True)]
    return _train(trees, positives, scenes, other_people)


def train_from_boxes(
    boxes: Sequence[tuple[Frame, Window]], mean_shape: Floats, scenes: Sequence[Scene]
) -> PersonDetector:
    """Weakly supervised (latent SVM): the parts start where an average face has them, and are then re-estimated."""
    faces = _varied([(frame.grey(window, CROP_SIZE), mean_shape) for frame, window in boxes])
    tree = _untrained(mean_shape)
    positives = [_labelled(tree, *face) for face in faces]
    seen = [feature_map(halved(crop)) for crop, _ in faces]
    for _ in range(_LATENT_ROUNDS):
        _train((tree,), [positives], scenes, [])
        positives = [tree.features(one, tree.best(one)[0].cells) for one in seen]
    return _train((tree,), [positives], scenes, [])


def update(detector: PersonDetector, faces: Sequence[tuple[Pixels, Floats]], scenes: Sequence[Scene]) -> None:
    """Step 4: learn newly fitted faces by the passive-aggressive rule, and then the false hits that this causes."""
    for crop, points in faces:
        tree = min(detector.trees, key=lambda tree: float(np.abs(tree.shape - _shrunk(points)).sum()))
        tree.weights = passive_aggressive(tree.weights, _labelled(tree, crop, points), _COST, CEILINGS)
    for scene in scenes:
        for hit in _false_hits(detector, scene):
            tree = detector.trees[hit.tree]
            tree.weights = passive_aggressive(tree.weights, -hit.features, _COST, CEILINGS)


def _train(
    trees: tuple[Tree, ...], positives: list[list[Floats]], scenes: Sequence[Scene], other_people: Sequence[Pixels]
) -> PersonDetector:
    """Solve and mine in turn. Each example has its own slack and touches one tree, so the trees solve separately."""
    detector, examples = PersonDetector(trees), [list(group) for group in positives]
    duals = [np.zeros(0, np.float32) for _ in trees]
    strangers = [feature_map(halved(crop)) for crop in (*other_people, *_soft_blobs())]
    for tree, group in zip(trees, positives, strict=True):
        tree.weights = np.minimum(0.05 * np.mean(group, 0), CEILINGS)
    for turn in range(_MINING_ROUNDS):
        for hit in (hit for scene in scenes[turn::_MINING_ROUNDS] for hit in _false_hits(detector, scene)):
            examples[hit.tree].append(-hit.features)
        for index, tree in enumerate(trees):
            examples[index] += [
                -tree.features(seen, tree.best(seen)[0].cells) for seen in strangers[turn::_MINING_ROUNDS]
            ]
            count = len(examples[index])
            costs = np.full(count, _COST, np.float32)
            duals[index] = np.pad(duals[index], (0, count - len(duals[index])))
            tree.weights = train_svm(np.array(examples[index]), costs, CEILINGS, duals[index])
    return detector


def _soft_blobs() -> list[Pixels]:
    """A detector that has learnt blurred faces must also learn that not every blur is one."""
    random = np.random.default_rng(0)
    coarse = (random.integers(90, 130, (side, side), np.uint8) for side in random.integers(5, 16, _BLOBS))
    return [cv2.resize(image, (2 * CROP_SIZE, 2 * CROP_SIZE), interpolation=cv2.INTER_CUBIC) for image in coarse]


def _false_hits(detector: PersonDetector, scene: Scene) -> list[Hit]:
    hits = detector.hits(scene.view, _MINED_A_VIEW)
    return [hit for hit in hits if hit.score > -1 and not face_window(hit.points).coincides(scene.person)]


def _varied(faces: list[tuple[Pixels, Floats]]) -> list[tuple[Pixels, Floats]]:
    """The faces, and copies that are blurred and as far off in place, size and roll as a search can be."""
    random, copies = np.random.default_rng(0), []
    for index in range(max(_FEWEST_POSITIVES - len(faces), len(faces))):
        crop, points = faces[index % len(faces)]
        shift, turn = (random.uniform(-1, 1, (2, 2)) * [[0.03, 0.03], [0.08, 0.14]]) @ [1, 1j]
        window = Window(complex(shift), complex(np.exp(turn)))
        moved = window.to_crop(_WHOLE_CROP.to_frame(points, CROP_SIZE), CROP_SIZE)
        copies.append((recrop(degraded(crop, random) if random.random() < 0.6 else crop, _WHOLE_CROP, window), moved))
    return faces + copies


def _labelled(tree: Tree, crop: Pixels, points: Floats) -> Floats:
    cells = np.round(part_cells(_shrunk(points))).astype(np.intp).clip(0, WINDOW_PIXELS // CELL - 1)
    return tree.features(feature_map(halved(crop)), cells)


def _untrained(points: Floats) -> Tree:
    return Tree(_shrunk(points), np.minimum(0, CEILINGS))


def _shrunk(points: Floats) -> Floats:
    return (points + 0.5) * (WINDOW_PIXELS / CROP_SIZE) - 0.5


def _side_shown(points: Floats) -> int:
    right, nose, left = as_complex(points[[1, 30, 15]]).real
    turn = (nose - (right + left) / 2) / max(left - right, 1)
    return int(np.sign(turn)) if abs(turn) > _TURNED else 0
