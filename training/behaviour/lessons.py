"""What each network learns from: for both sides of every view, the inputs, the targets and the loss."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits, smooth_l1_loss

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import as_complex
from facetrail.measures.evidence import LIDS, LOWER_UNITS, UPPER_UNITS
from facetrail.measures.facs import UNITS
from facetrail.networks.parts import (
    EYE,
    GAZE_UNIT,
    IRIS_UNIT,
    LOWER_FACE,
    OPENING_UNIT,
    UPPER_FACE,
    Part,
    both_sides,
    part_inputs,
)
from facetrail.runtime.arrays import Complexes, Floats, Integers
from training.behaviour.gaze_labels import LEAST_OPENING
from training.behaviour.geometry import eye_openings, head_axes
from training.behaviour.landmarker import BLINKS
from training.behaviour.photos import Origin
from training.photos import HELD_OUT_EVERY

_POINTS = {EYE.name: LIDS.points, UPPER_FACE.name: UPPER_UNITS.points, LOWER_FACE.name: LOWER_UNITS.points}
_SHARES = {EYE.name: (30, 22, 36, 9, 3), UPPER_FACE.name: (22, 17, 31, 3, 27), LOWER_FACE.name: (22, 17, 31, 3, 27)}
"""Of each `Origin` among the examples."""
_HIDDEN_BY_TURN = 52  # degrees
_ASTRAY_SHARE = 0.025
_FAINT_SMILE = 0.22  # the score of AU12 from which MTFL calls a face smiling
_LOWEST_SCORE = -0.1  # the opposite of a movement is no less of it than rest is


@dataclass
class Lessons:
    """Row 2k is the right side of view k, and row 2k + 1 the left side, mirrored."""

    part: Part
    facts: NDArray[np.void]
    views: NDArray[np.void]
    gazes: Floats
    units: Floats

    def __post_init__(self) -> None:
        self.photo = np.repeat(self.views["photo"], 2)
        self.origin, self.is_left = self.facts["origin"][self.photo], np.arange(len(self.photo)) % 2 == 1
        self.held_out = (self.facts["person"][self.photo] % HELD_OUT_EVERY == 0) & (self.origin != Origin.EXPRESSIONS)
        self.shapes, self.closing = both_sides(np.array(self.views["points"])), np.repeat(self.views["closing"], 2)
        self.targets = np.c_[self._seen(), self._eye_targets() if self.part is EYE else self._unit_targets()]
        self.targets = self.targets.astype(np.float32)
        self.targets[self.targets[:, 0] != 1, 1:] = np.nan
        shares = np.array(_SHARES[self.part.name]) / np.bincount(self.origin, minlength=len(Origin)).clip(1)
        self._cumulative = [np.cumsum(shares[self.origin] * chosen) for chosen in (~self.held_out, self.held_out)]

    def batch(self, count: int, random: Generator, held_out: bool = False) -> list[torch.Tensor]:
        """Patches, pose points and targets. The points are jittered, as a tracker's are."""
        rows = np.searchsorted(self._cumulative[held_out], random.random(count) * self._cumulative[held_out][-1])
        astray, targets = random.random(count) < _ASTRAY_SHARE, self.targets[rows]
        shift = _noise(random, count, 1) * random.uniform(0.2, 1.3, (count, 1))
        shift[astray] = random.uniform(18, 45, (astray.sum(), 1)) * np.exp(
            2j * np.pi * random.random((astray.sum(), 1))
        )
        shapes = self.shapes[rows] + shift + _noise(random, count, 68) * np.r_[np.full(17, 2.0), np.full(51, 0.7)]
        warp = np.exp(0.04 * _noise(random, count, 1)) * np.exp(random.normal(0, 0.03, (count, 2)))
        steps = (self.part.step * warp * [1, 1j]).astype(np.complex64)
        patches, pose = part_inputs(self.part, self.views["crop"], rows // 2, self.is_left[rows], shapes, steps)
        if self.part is EYE:
            gazes = as_complex(targets[:, 3:5]) * np.exp(-1j * np.angle(warp[:, 0]))
            middles = shapes[:, EYE.anchors].mean(1) + EYE.offset
            irises = (as_complex(targets[:, 6:8]) - middles) * np.exp(-1j * np.angle(warp[:, 0]))
            irises = (irises.real / abs(warp[:, 0]) + 1j * irises.imag / abs(warp[:, 1]) + EYE.offset) / IRIS_UNIT
            targets[:, [3, 4, 6, 7]] = np.c_[gazes.real, gazes.imag, irises.real, irises.imag]
        targets[astray, 0], targets[astray, 1:] = 0, np.nan
        return [torch.from_numpy(values) for values in (patches, pose, targets)]

    def loss(self, answers: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        known, wanted = targets.isfinite().float(), targets.nan_to_num()

        def classed(column: int) -> torch.Tensor:
            return binary_cross_entropy_with_logits(answers[:, column], wanted[:, column], known[:, column])

        if self.part is not EYE:
            misses = smooth_l1_loss(answers[:, 1:], wanted[:, 1:-1], reduction="none", beta=0.4)
            smiling = binary_cross_entropy_with_logits(8 * (answers[:, 1] - _FAINT_SMILE), wanted[:, -1], known[:, -1])
            return 0.15 * classed(0) + (known[:, 1:-1] * misses).sum(1).mean() + 0.25 * smiling
        misses = smooth_l1_loss(answers, wanted, reduction="none", beta=0.05) * known
        gaze = misses[:, 3:5].sum(1)
        calibration = gaze.detach() / 2 * torch.exp(-answers[:, 5]) + known[:, 3] * answers[:, 5]
        located = 1.5 * gaze + 0.2 * calibration + 1.5 * misses[:, 2] + 0.6 * misses[:, 6:].sum(1)
        return 0.6 * classed(0) + 1.5 * classed(1) + located.mean()

    def _seen(self) -> Floats:
        points, views = _POINTS[self.part.name], self.views
        covered = np.array(views["hidden"])[:, [points, MIRRORED[points]]].mean(2).ravel()
        across = head_axes(self.facts["vertices"])[views["photo"], 0]
        yaw = np.degrees(np.arctan2(-across[:, 2], across[:, 0])) + views["turn"]
        turned_away = (yaw[:, None] * [1, -1]).ravel() > _HIDDEN_BY_TURN
        return np.select([covered > 0.45, turned_away | (covered > 0.15)], [0, np.nan], 1)

    def _eye_targets(self) -> Floats:
        """Closed, opening, gaze, its error, and the iris's place in the crop."""
        side, views = self.is_left.astype(int), self.views
        opening = eye_openings(self.facts["vertices"])[self.photo, side] * (1 - self.closing)
        blink = self.facts["blendshapes"][:, BLINKS][self.photo, side]
        is_closed = (self.origin == Origin.CLOSED_EYES) | (self.closing > 0.9) | ((blink > 0.6) & (opening < 0.015))
        closed = np.select([is_closed, opening > 0.03], [1, 0], np.nan)

        gazes = self.gazes[views["photo"]].T
        x, y, z = *gazes, np.sqrt(np.maximum(1 - (gazes**2).sum(0), 0))
        turn, nod = np.radians(views["turn"]), np.radians(views["nod"])
        turned = x * np.cos(turn) - z * np.sin(turn) + 1j * (y * np.cos(nod) + z * np.sin(nod))
        gaze = np.repeat(turned * np.exp(-1j * views["tilt"]), 2) / GAZE_UNIT
        iris = as_complex(views["irises"]).ravel()
        gaze, iris = (
            np.where(self.is_left, -gaze.conj(), gaze),
            np.where(self.is_left, CROP_SIZE - 1 - iris.conj(), iris),
        )
        located = np.c_[gaze.real, gaze.imag, np.full(len(side), np.nan), iris.real, iris.imag]
        located[is_closed | (opening < LEAST_OPENING)] = np.nan
        located[self.closing > 0, :2] = np.nan  # lids that low would mean a look downwards
        return np.c_[closed, np.where(is_closed, 0, opening) / OPENING_UNIT, located]

    def _unit_targets(self) -> Floats:
        """The teacher's scores, drawn towards the truth where that is known; and last, MTFL's smile label."""
        scores, coded, smile = self.units.copy(), self.facts["units"], self.facts["smile"]
        scores = np.select([coded == 1, coded == 0], [0.5 + 0.5 * scores.clip(0.3), 0.4 * scores], scores)
        corners = scores[:, list(UNITS).index("AU12")]
        corners[:] = np.select(
            [smile == 1, smile == 0], [np.maximum(corners, 0.35), np.minimum(corners, 0.15)], corners
        )
        targets = scores.clip(_LOWEST_SCORE, 1.5)[self.photo][:, list(map(list(UNITS).index, self.part.answers[1:]))]
        targets[np.ix_(self.closing > 0, np.isin(self.part.answers[1:], ("AU05", "AU07")))] = np.nan
        return np.c_[targets, np.where(self.part is LOWER_FACE, smile[self.photo], np.nan)]

    def resting_views(self) -> Integers:
        moving = self.units[:, [list(UNITS).index(unit) for unit in ("AU12", "AU25")]].max(1) > 0.3
        resting = (self.facts["origin"] == Origin.MUCT) & ~moving
        return np.flatnonzero(resting[self.views["photo"]] & self.views["is_plain"])


def _noise(random: Generator, *shape: int) -> Complexes:
    return as_complex(random.standard_normal((*shape, 2), np.float32))
