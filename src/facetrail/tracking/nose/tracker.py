"""MDNet (Nam and Han): follow one box from frame to frame, in either direction, and learn its look on the way."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.plane import box_centre
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats
from facetrail.tracking.nose import samples
from facetrail.tracking.nose.classifier import MINED_FROM, Classifier
from facetrail.tracking.nose.regression import BoxRegressor
from facetrail.tracking.nose.trunk import REGION_SIZE, TARGET_SIZE, FeatureMap, Trunk, box_size, region_around
from facetrail.video.frame import Frame

CANDIDATES = 256  # boxes scored in each frame
BEST = 5  # the estimate is the mean of so many of them
REACH, WIDE_REACH = 0.6, 1.8  # how far candidates lie, in target sizes: at first, and after a miss
FIRST_POSITIVES, FIRST_NEGATIVES, FIRST_NEAR_MISSES, FIRST_STEPS = 500, 5000, 1000, 30
LATER_POSITIVES, LATER_NEGATIVES, LATER_STEPS = 50, 200, 15
UPDATE_EVERY, LONG_TERM, SHORT_TERM = 10, 100, 30  # frames between updates, and frames of samples that are kept
_LASTING = 5  # one in this many of the first samples is never forgotten
SMALLEST_TARGET = 4  # pixels
_INERTIA = np.array([0.5, 0.5, 0.6, 0.6], np.float32)  # the share of the last motion that is expected again
_CENTRE_ONLY = np.array([1, 1, 0, 0], np.float32)
_FAR = 2.6  # target sizes between the target and the distant places that give negatives
_FAR_NEGATIVES = 800  # so many of the first negatives come from those places
_NEAR_PRIOR, _PRIOR_KEPT = 1.0, 0.7  # log-odds for a target near its last place, and what each miss leaves of them


class Estimate(NamedTuple):
    box: Floats
    """x, y, w, h in the frame's view. Unless `found`, it is only the likeliest place."""
    score: float
    """Log-odds that the box shows the target; minus infinity if its middle is outside the frame."""

    @property
    def found(self) -> bool:
        return self.score > 0


class _Match(NamedTuple):
    """The mean of the best candidates."""

    box: Floats
    score: float
    offset: Floats
    """The regressed offset of the target from the box."""


@cache
def _pretrained() -> tuple[Trunk, dict[str, Floats]]:
    return Trunk("nose_tracker"), load_weights("nose_tracker")


class Tracker:
    """Starts at `box` in `frame`. `others` are further frames in which the target's box is known.

    Boxes are x, y, w, h in the frames' view, around a nose, a face or a head. The same calls give the same boxes.
    """

    def __init__(self, frame: Frame, box: Floats, others: Iterable[tuple[Frame, Floats]] = (), thrift: int = 1) -> None:
        """It learns from one in `thrift` of the paper's samples, which suits a large target such as a head.

        Any `thrift` above 1 also halves the candidates.
        """
        self._random, self._thrift = np.random.default_rng(0), thrift
        views = [*_first_views(frame, box), *((_look(other, known), known) for other, known in others)]
        positives, _ = self._draw(views, samples.positives, FIRST_POSITIVES // thrift)
        near, _ = self._draw(views, samples.first_negatives, (FIRST_NEGATIVES - _FAR_NEGATIVES) // thrift)
        far, _ = self._draw(_far_views(frame, box, thrift), samples.anywhere, _FAR_NEGATIVES // thrift)
        negatives = np.concatenate([near, far])
        self._regressor = BoxRegressor.learn(*self._draw(views, samples.near_misses, FIRST_NEAR_MISSES // thrift))
        self._classifier = Classifier(_pretrained()[1], MINED_FROM // thrift)
        self._classifier.start_branch(positives, negatives)
        self._classifier.train(positives, negatives, FIRST_STEPS // thrift, self._random)
        self._lasting = positives[::_LASTING].copy(), negatives[::_LASTING].copy()
        self._positives: deque[Floats] = deque(maxlen=LONG_TERM)
        self._negatives: deque[Floats] = deque(maxlen=SHORT_TERM)
        self._unlearnt = 0
        self._box, self._velocity, self._prior = np.array(box, np.float32), np.zeros(4, np.float32), _NEAR_PRIOR
        self.first = Estimate(self._box, float(self._classifier.scores(views[0][0].pool(self._box[None]))[0]))
        """The starting box, and how it scores."""

    def fork(self) -> Tracker:
        """A tracker that knows what this one knows, and from now on learns by itself."""
        return copy.deepcopy(self)

    def step(self, frame: Frame) -> Estimate:
        """Find the target in the next frame, which may be the earlier one."""
        expected = samples.offset_boxes(self._box, _INERTIA * self._velocity)
        features = _look(frame, expected)
        box, score, offset = self._search(features, expected, REACH)
        score += self._prior
        if score <= 0:
            far = self._search(features, self._search(features, expected, WIDE_REACH).box, REACH / 2)
            box, score, offset = far if far.score > score else (box, score, offset)
        # A regressed size is reported but not carried on, as its errors would add up while the look changes.
        placed, regressed = samples.offset_boxes(box, offset * _CENTRE_ONLY), samples.offset_boxes(box, offset)
        if not frame.holds(box_centre(placed)) or box_size(placed) < SMALLEST_TARGET:
            score = -np.inf
        if score > 0:
            self._velocity = samples.box_offsets(self._box, placed)
            self._box, self._prior = placed, _NEAR_PRIOR
            self._remember(features, placed)
        else:
            self._velocity[:] = 0
            self._prior *= _PRIOR_KEPT
            self._update(SHORT_TERM)
        return Estimate(regressed, score)

    def _search(self, features: FeatureMap, around: Floats, reach: float) -> _Match:
        boxes = samples.candidates(around, CANDIDATES // min(self._thrift, 2), reach, self._random)
        pooled = features.pool(boxes)
        scores = self._classifier.scores(pooled)
        best = np.argpartition(scores, -BEST)[-BEST:]
        return _Match(boxes[best].mean(0), float(scores[best].mean()), self._regressor(pooled[best].mean(0)))

    def _remember(self, features: FeatureMap, box: Floats) -> None:
        self._positives.append(features.pool(samples.positives(box, LATER_POSITIVES // self._thrift, self._random)))
        self._negatives.append(
            features.pool(samples.later_negatives(box, LATER_NEGATIVES // self._thrift, self._random))
        )
        self._unlearnt += 1
        if self._unlearnt >= UPDATE_EVERY:
            self._update(LONG_TERM)

    def _update(self, frames: int) -> None:
        """Train on the positives of the last `frames` successes, unless there is nothing new to learn."""
        if self._unlearnt:
            positives = np.concatenate([self._lasting[0], *list(self._positives)[-frames:]])
            negatives = np.concatenate([self._lasting[1], *self._negatives])
            self._classifier.train(positives, negatives, LATER_STEPS, self._random)
            self._unlearnt = 0

    def _draw(
        self, views: list[tuple[FeatureMap, Floats]], sampler: samples.Sampler, count: int
    ) -> tuple[Floats, Floats]:
        """The features of `count` boxes, shared among the views, and the target's offset from each."""
        pooled, offsets = [], []
        for features, target in views:
            boxes = sampler(target, -(-count // len(views)), self._random)
            pooled.append(features.pool(boxes))
            offsets.append(samples.box_offsets(boxes, target))
        return np.concatenate(pooled, dtype=np.float32), np.concatenate(offsets, dtype=np.float32)


def _look(frame: Frame, box: Floats) -> FeatureMap:
    region = region_around(box)
    return _pretrained()[0](frame.grey(region, REGION_SIZE), region)


def _first_views(frame: Frame, box: Floats) -> Iterator[tuple[FeatureMap, Floats]]:
    """The first frame as it is, and as it may soon be: rolled, smeared, soft or partly hidden."""
    trunk, region = _pretrained()[0], region_around(box)
    for turn in (1, np.exp(0.25j), np.exp(-0.25j)):
        yield trunk(frame.grey(region.scaled(turn), REGION_SIZE), region), box
    crop = frame.grey(region, REGION_SIZE)
    for smear in ((TARGET_SIZE // 2 | 1, 1), (1, TARGET_SIZE // 2 | 1), (5, 5)):
        yield trunk(cv2.blur(crop, smear), region), box
    for side, shade in ((-1, 40), (1, 200)):
        middle = REGION_SIZE / 2 + side * 0.6 * TARGET_SIZE, REGION_SIZE / 2
        yield trunk(cv2.ellipse(crop.copy(), (middle, (1.6 * TARGET_SIZE, TARGET_SIZE), 0), (shade,), -1), region), box


def _far_views(frame: Frame, box: Floats, every: int) -> list[tuple[FeatureMap, Floats]]:
    """Up to eight places around the frame, away from the target: the background that it may come to leave behind."""
    sixths = np.array([(x, y) for x in (1, 3, 5) for y in (1, 3, 5) if (x, y) != (3, 3)])[::every]
    away = sixths * (frame.width / 6, frame.height / 6) - box_centre(box) + 1e-3
    away *= np.maximum(_FAR * box_size(box) / abs(away).max(1, keepdims=True), 1)
    return [(_look(frame, place), place) for place in box + np.pad(away, ((0, 0), (0, 2)))]
