"""Place a face's other points, given a few: the most likely shape under the person's own shape model.

The change from the starting shape has a Gaussian prior, made of the ways in which this face and faces in general
vary, of a change of place, size and roll, and of a bending of each outline. How far the whole face is off is not
known, so three such priors are weighed by how well they explain the given points. A small move of one point then
bends only its neighbours, and a large one takes the whole face along.
"""

from functools import cache, lru_cache

import numpy as np

from facetrail.edits.state import EditState
from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.shape_model import SIMILARITY_COMPONENTS, ShapeModel
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats
from facetrail.tracking.personal.generic_bases import GenericBases

_PRIORS = ((0.9, 0.1, 0.2), (0.08, 1.0, 2.5), (0.02, 1.5, 20.0))
"""Each one's chance, and its deviations: of shape, as a share of the model's, and of place, in crop pixels."""
_BENDING, _BENDING_REACH, _OWN_PLAY = 1.6, 8.0, 1.4  # crop pixels
_SAMPLES, _COMPONENTS, _GENERIC_SHARE = 200, 30, 0.3


def mean_face() -> Floats:
    """(68, 2) in an aligned crop."""
    return _generic_model().mean


def mean_face_in(box: Floats) -> Floats:
    """(68, 2) filling an x, y, w, h box."""
    return np.asarray(box[:2] + (mean_face() - mean_face().min(0)) / np.ptp(mean_face(), axis=0) * box[2:], np.float32)


def complete_face(state: EditState, person: int, start: Floats, given: Floats) -> Floats:
    """`given` is (68, 2) with NaN for the points to place, and `start` is where they all were before."""
    known = np.isfinite(given[:, 0])
    if known.all() or not known.any() or np.ptp(start, axis=0).min() < 1:
        return np.where(known[:, None], given, start)
    window = face_window(start)
    shape, seen = window.to_crop(start, CROP_SIZE), np.repeat(known, 2)
    change = (window.to_crop(given, CROP_SIZE) - shape).ravel()[seen]
    variation, placing, bending = _variation(state, person), _placing(shape), _bending()
    answers, log_likelihoods = [], []
    for chance, of_shape, of_place in _PRIORS:
        covariance = (of_shape**2 * variation + of_place**2 * placing + bending)[:, seen]
        solved = np.linalg.solve(covariance[seen], change)
        answers.append(covariance @ solved)
        log_likelihoods.append(np.log(chance) - (change @ solved + np.linalg.slogdet(covariance[seen])[1]) / 2)
    weights = np.exp(np.subtract(log_likelihoods, max(log_likelihoods)))
    placed = window.to_frame(shape + np.average(answers, 0, weights).reshape(-1, 2), CROP_SIZE)
    return np.where(known[:, None], given, placed).astype(np.float32)


@lru_cache(maxsize=1)  # a drag asks many times a second
def _variation(state: EditState, person: int) -> Floats:
    """The (136, 136) covariance of the person's shapes, and of faces in general."""
    frames = state.tracks[person].frames if person in state.tracks else np.arange(0)
    faces, model = state.person(person, frames[:: len(frames) // _SAMPLES + 1]), _generic_model()
    shapes = faces.points[faces.has_points] if faces.has_points.any() else model.mean[None]
    model = model.personalised(shapes, _GENERIC_SHARE, _COMPONENTS)
    modes = (model.basis * np.sqrt(model.variances[:, None], dtype=np.float64))[SIMILARITY_COMPONENTS:]
    return np.asarray(modes.T @ modes)


@cache
def _generic_model() -> ShapeModel:
    return GenericBases.from_arrays(load_weights("bases")).shape


def _placing(shape: Floats) -> Floats:
    x, y = (shape - shape.mean(0)).T.astype(np.float64) / CROP_SIZE
    one, zero = np.ones_like(x), np.zeros_like(x)
    motions = np.array([(one, zero), (zero, one), (x, y), (-y, x)]).transpose(0, 2, 1).reshape(4, -1)
    return np.asarray(motions.T @ motions)


@cache
def _bending() -> Floats:
    group = np.concatenate([np.full(len(points), number) for number, points in enumerate(GROUPS.values())])
    apart = np.linalg.norm(mean_face()[:, None] - mean_face(), axis=-1).astype(np.float64)
    together = np.exp(-((apart / _BENDING_REACH) ** 2) / 2) * (group[:, None] == group)
    return np.kron(_BENDING**2 * together + _OWN_PLAY**2 * np.eye(len(group)), np.eye(2))
