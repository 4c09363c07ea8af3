"""Graded action-unit scores for every photo, from the few posed faces that were coded.

A ridge regression on the mesh, the blendshapes and the skin's texture learns from CK+. It is also told what must not
change a score: the camera from which MUCT sees one and the same moment, and most of what tells everyday faces apart.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from facetrail.geometry.features import orientation_cells
from facetrail.measures.facs import UNITS, UPPER_COUNT
from facetrail.runtime.arrays import Floats, Mask
from training.behaviour.geometry import frontal
from training.behaviour.landmarker import SMILES, SURFACE_COUNT
from training.behaviour.photos import Origin

_UPPER_BLENDSHAPES, _LOWER_BLENDSHAPES = np.r_[1:6, 9:11, 19:23], np.r_[25, 27:50]
_COMPONENTS = 80
_RIDGE, _ACROSS_CAMERAS, _EVERYDAY, _WITHIN_PERSON = 0.1, 2.0, 1.0, 1.0
_OF_SMILES, _OF_SPEECH = ("AU06", "AU07", "AU12"), ("AU25", "AU26")
_FOLDS = 6


def unit_labels(facts: NDArray[np.void], crops: NDArray[np.uint8], points: Floats) -> Floats:
    """(n, units), about 0 at rest and 1 at a posed peak. `crops` and `points` are each photo's plain view."""
    coded, shape = facts["origin"] == Origin.EXPRESSIONS, frontal(facts["vertices"])[:, :SURFACE_COUNT]
    upper, lower = features_of(facts, shape, crops, points)
    calm = {
        _OF_SMILES: (facts["blendshapes"][:, SMILES].mean(1) < 0.1) & (facts["smile"] != 1),
        _OF_SPEECH: shape[:, 14, 1] - shape[:, 13, 1] < 0.015,
    }
    scores, figures = np.zeros((len(facts), len(UNITS)), np.float32), []
    for number, unit in enumerate(UNITS):
        everyday = next((rows for units, rows in calm.items() if unit in units), True) & ~coded
        teacher = _Teacher(upper if number < UPPER_COUNT else lower, facts, facts["units"][:, number], everyday)
        scores[:, number] = teacher.scores(coded)
        folds = np.unique(facts["person"] * coded, return_inverse=True)[1] % _FOLDS
        unseen = np.choose(folds, [teacher.scores(coded & (folds != fold)) for fold in range(_FOLDS)])
        figures.append(roc_area(unseen[coded], facts["units"][coded, number] == 1))
    print("units, on unseen people:", *(f"{unit} {area:.0%}" for unit, area in zip(UNITS, figures, strict=True)))
    return scores


def roc_area(scores: Floats, truth: Mask) -> float:
    return float((rankdata(scores)[truth].mean() - (truth.sum() + 1) / 2) / (~truth).sum())


def features_of(facts: NDArray[np.void], shape: Floats, crops: NDArray[np.uint8], points: Floats) -> list[Floats]:
    """Of the upper and of the lower face."""
    heights, textures = shape[:, :, 1].mean(0), np.array(list(map(_textures, crops, points, strict=True)))
    regions = (heights < 0.42, _UPPER_BLENDSHAPES), (heights > 0.42, _LOWER_BLENDSHAPES)
    coded, features = facts["origin"] == Origin.EXPRESSIONS, []
    for region, (vertices, blendshapes) in enumerate(regions):
        kinds = shape[:, vertices, :2], np.sqrt(facts["blendshapes"][:, blendshapes]), textures[:, region]
        features.append(np.c_[*(_components(kind.reshape(len(facts), -1), coded) for kind in kinds)])
    return features


def _textures(crop: NDArray[np.uint8], points: Floats) -> Floats:
    """Gradients around the eyes and around the mouth, averaged with those of the mirror image."""
    padded, regions = np.pad(crop, 64, "edge"), []
    for middle in points[[[36, 39, 42, 45], [33, 48, 54, 57]]].mean(1) + np.array([(0, -2), (0, 4)]):
        x, y = (middle.clip(0, 127) + 64.5).astype(int)
        patch = padded[y - 24 : y + 24, x - 36 : x + 36]
        cells = sum(orientation_cells(np.ascontiguousarray(one), 6) for one in (patch, patch[:, ::-1]))
        regions.append(cells[:, :6].ravel())
    return np.array(regions)


def _components(values: Floats, coded: Mask) -> Floats:
    """The main ways in which the coded faces vary, half whitened and of equal weight for each kind of feature."""
    centred = values - values[coded].mean(0)
    _, spreads, directions = np.linalg.svd(centred[coded], full_matrices=False)
    projected = centred @ directions[:_COMPONENTS].T / np.sqrt(spreads[:_COMPONENTS] + 1e-6)
    return projected * np.sqrt(10 / projected[coded].var(0).sum())


class _Teacher:
    def __init__(self, features: Floats, facts: NDArray[np.void], truth: Floats, everyday: Mask) -> None:
        self._features, self._truth, self._people = np.c_[features, np.ones(len(facts))], truth, facts["person"]
        in_muct = facts["origin"] == Origin.MUCT
        across_cameras = _within(self._features[in_muct], facts["shot"][in_muct])
        self._penalty = _ACROSS_CAMERAS * _moments(across_cameras) + _EVERYDAY * _moments(self._features[everyday])
        self._penalty += np.diag(np.r_[np.full(features.shape[1], _RIDGE), 1e-6])

    def scores(self, taught: Mask) -> Floats:
        """Of all photos, scaled so that the coded peaks lie at 1."""
        rows = np.c_[self._features[taught], self._truth[taught]]
        moments = _moments(rows) + _WITHIN_PERSON * _moments(_within(rows, self._people[taught]))
        scores = self._features @ np.linalg.solve(moments[:-1, :-1] + self._penalty, moments[:-1, -1])
        peak, rest = (np.median(scores[taught & (self._truth == value)]) for value in (1, 0))
        return (scores - rest) / (peak - rest)


def _within(rows: Floats, groups: Floats) -> Floats:
    """Each row, less the mean of its group."""
    _, members, counts = np.unique(groups, return_inverse=True, return_counts=True)
    np.add.at(sums := np.zeros((len(counts), rows.shape[1])), members, rows)
    return rows - (sums / counts[:, None])[members]


def _moments(rows: Floats) -> Floats:
    return rows.T @ rows / max(len(rows), 1)
