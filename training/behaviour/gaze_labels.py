"""Gaze labels, for photos that have none.

Two things are known. Many people look into the lens, whatever their head does; and MUCT's people look at one camera
while four others watch. Together they calibrate a linear model of the mesh's irises, lids and head direction.
"""

import numpy as np
from numpy.typing import NDArray

from facetrail.runtime.arrays import Floats, Mask
from training.behaviour.geometry import LOWER_LIDS, UPPER_LIDS, eye_openings, head_axes, in_eye_spans
from training.behaviour.landmarker import IRISES, LOOKS_DOWN, LOOKS_UP, SMILES
from training.behaviour.photos import Origin

LEAST_OPENING = 0.035  # eye spans
_EYEBALL_RADIUS, _EYEBALL_DEPTH = 0.12, 0.07  # eye spans, as a first guess
_SPREAD = np.array([0.35, 0.22])  # of the gazes that go elsewhere
_SHARE_AT_LENS, _SHARE_IN_MUCT = 0.45, 0.9
_ROUNDS = 25


def gaze_labels(facts: NDArray[np.void]) -> Floats:
    """(n, 2) the x and y of each photo's unit gaze vector. Where the eyes seem to be on the lens, that is the label."""
    vertices, shapes = in_eye_spans(facts["vertices"]), facts["blendshapes"]
    axes, in_muct = head_axes(vertices), facts["origin"] == Origin.MUCT
    ahead, irises = -axes[:, 2, :2], vertices[:, IRISES, :2].mean(1)
    lids = [vertices[:, lid.ravel(), 1].mean(1) for lid in (UPPER_LIDS, LOWER_LIDS)]
    looks = [shapes[:, pair].mean(1) for pair in (LOOKS_DOWN, LOOKS_UP, SMILES)]
    features = np.c_[ahead[:, 0], irises[:, 0]], np.c_[ahead[:, 1], irises[:, 1], *lids, *looks]

    aimed, is_open = _towards_first_camera(facts, axes), eye_openings(vertices).mean(1) > LEAST_OPENING
    is_open &= facts["origin"] != Origin.CLOSED_EYES
    prior = np.where(in_muct, _SHARE_IN_MUCT, _SHARE_AT_LENS)
    gazes, noise = (irises + _EYEBALL_DEPTH * ahead) / _EYEBALL_RADIUS, np.full(2, 0.1)
    gazes[:, 1] -= np.median(gazes[is_open, 1])
    for _ in range(_ROUNDS):
        on_target = prior * _density(gazes - aimed, noise)
        chance = is_open * on_target / (on_target + (1 - prior) * _density(gazes, _SPREAD) + 1e-12)
        for axis, own in enumerate(features):
            gazes[:, axis] = _unbiased(own, chance * ~in_muct, aimed[:, axis], in_muct & is_open)
        noise = np.sqrt(np.average((gazes - aimed) ** 2, 0, chance + 1e-9)).clip(0.02, 0.125)
    print(f"gaze: {chance[~in_muct].mean():.0%} look into the lens, within {np.degrees(noise).round(1)} degrees")
    return (gazes + chance[:, None] * (aimed - gazes)).clip(-0.9, 0.9)


def _towards_first_camera(facts: NDArray[np.void], axes: Floats) -> Floats:
    """(n, 2) the gaze of somebody who looks at camera 0, which for other photos is the lens itself."""
    aimed, in_muct = np.zeros((len(facts), 2)), np.flatnonzero(facts["origin"] == Origin.MUCT)
    first = {facts["shot"][row]: row for row in in_muct if not facts["camera"][row]}
    for camera in range(1, 5):
        rows = [row for row in in_muct if facts["camera"][row] == camera and facts["shot"][row] in first]
        if carried := [-axes[first[facts["shot"][row]], :, 2] @ axes[row] for row in rows]:
            aimed[facts["camera"] == camera] = np.median(carried, 0)[:2]
    return aimed


def _unbiased(features: Floats, at_lens: Floats, aimed: Floats, in_muct: Mask) -> Floats:
    """The steadiest linear estimate that follows MUCT's cameras in full, and the heads of those at the lens not at all.

    Least squares would trust the head too much, since the irises are the noisier. The head is the first feature.
    """
    centred = features - np.average(features, 0, at_lens + 1e-9)
    covariance = np.cov(centred.T, aweights=at_lens + 1e-9) + 1e-7 * np.eye(features.shape[1])
    slopes = np.stack([np.polyfit(aimed[in_muct], features[in_muct], 1)[0], covariance[0] / covariance[0, 0]], 1)
    whitened = np.linalg.solve(covariance, slopes)
    return centred @ whitened @ np.linalg.solve(slopes.T @ whitened, [1, 0])


def _density(offsets: Floats, deviations: Floats) -> Floats:
    return np.exp(-0.5 * ((offsets / deviations) ** 2).sum(1)) / deviations.prod()
