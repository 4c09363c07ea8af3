"""MDNet (Nam and Han): follow one box from frame to frame, in either direction, and learn its look on the way."""

import copy
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from facetrail.arrays import Floats
from facetrail.networks.weights import load_weights
from facetrail.nose import samples
from facetrail.nose.classifier import Classifier
from facetrail.nose.regression import BoxRegressor
from facetrail.nose.trunk import REGION_SIZE, TARGET_SIZE, FeatureMap, Trunk, box_size, region_around
from facetrail.shape.geometry import Window, box_centre
from facetrail.video.frame import Frame

CANDIDATES, BEST = 256, 5
REACH, WIDE_REACH = 0.6, 1.8
FIRST_POSITIVES, FIRST_NEGATIVES, FIRST_NEAR_MISSES, FIRST_STEPS = 500, 5000, 1000, 30
LATER_POSITIVES, LATER_NEGATIVES, LATER_STEPS = 50, 200, 15
UPDATE_EVERY, LONG_TERM, SHORT_TERM = 10, 100, 30  # frames
_LASTING = 5  # one in this many of the first samples is never forgotten
_SMALLEST = 4  # pixels
INERTIA = 0.5
FEED = 1.0
FEEDS = 0.5
REFINE = False
SURE = 0.0
LEARN = 0.0
ASPECT = 0.3


class Estimate(NamedTuple):
    box: Floats
    """x, y, w, h in the frame's view. Unless `found`, it is only the likeliest place."""
    score: float
    """Log-odds that the box shows the target; minus infinity if its middle is outside the frame."""

    @property
    def found(self) -> bool:
        return self.score > 0


@cache
def _pretrained() -> tuple[Trunk, dict[str, Floats]]:
    weights = load_weights("nose_tracker")
    return Trunk(weights), weights


class Tracker:
    """Starts at `box` in `frame`. `others` are further frames in which the target's box is known.

    Boxes are x, y, w, h in the frames' view, around a nose, a face or a head. The same calls give the same boxes.
    """

    def __init__(self, frame: Frame, box: Floats, others: Iterable[tuple[Frame, Floats]] = ()) -> None:
        self._random = np.random.default_rng(0)
        views = [*_first_views(frame, box), *((_look(other, known), known) for other, known in others)]
        positives, _ = self._draw(views, samples.positives, FIRST_POSITIVES)
        negatives, _ = self._draw(views, samples.first_negatives, FIRST_NEGATIVES)
        self._regressor = BoxRegressor.learn(*self._draw(views, samples.near_misses, FIRST_NEAR_MISSES))
        self._classifier = Classifier(_pretrained()[1])
        self._classifier.start_branch(positives, negatives)
        self._classifier.train(positives, negatives, FIRST_STEPS, self._random)
        self._lasting = positives[::_LASTING].copy(), negatives[::_LASTING].copy()
        self._positives: deque[Floats] = deque(maxlen=LONG_TERM)
        self._negatives: deque[Floats] = deque(maxlen=SHORT_TERM)
        self._unlearnt = 0
        self.move_to(box)
        self.first = Estimate(self._box, float(self._classifier.scores(views[0][0].pool(self._box[None]))[0]))
        """The starting box, and how it scores."""

    def fork(self) -> "Tracker":
        """A tracker that knows what this one knows, and from now on learns by itself."""
        return copy.deepcopy(self)

    def move_to(self, box: Floats) -> None:
        """Search around this box in the next frame."""
        self._box, self._velocity = np.array(box, np.float32), np.zeros(4, np.float32)

    def learn(self, frame: Frame, box: Floats) -> None:
        """Take a known box in place of a step."""
        self.move_to(box)
        self._remember(_look(frame, self._box), self._box)

    def step(self, frame: Frame) -> Estimate:
        """Find the target in the next frame, which may be the earlier one."""
        expected = self._box + INERTIA * self._velocity
        features = _look(frame, expected)
        estimate = self._search(features, expected, REACH)
        if estimate.score < SURE:
            rough = self._search(features, expected, WIDE_REACH)
            estimate = max(estimate, self._search(features, rough.box, REACH / 2), key=lambda one: one.score)
        elif REFINE:
            estimate = self._search(features, estimate.box, REACH / 3)
        if not frame.holds(box_centre(estimate.box)) or box_size(estimate.box) < _SMALLEST:
            estimate = Estimate(estimate.box, -np.inf)
        if estimate.found:
            self._velocity[:2] = box_centre(estimate.box) - box_centre(self._box)
            self._box = estimate.box
            if estimate.score > LEARN:
                self._remember(features, estimate.box)
        else:
            self._velocity[:] = 0
            self._update(SHORT_TERM)
        return estimate

    def _search(self, features: FeatureMap, around: Floats, reach: float) -> Estimate:
        boxes = samples.candidates(around, CANDIDATES, reach, self._random)
        pooled = features.pool(boxes)
        scores = self._classifier.scores(pooled)
        best = np.argpartition(scores, -BEST)[-BEST:]
        box = boxes[best].mean(0)
        offset = samples.box_offsets(box, self._regressor(pooled[best], boxes[best]).mean(0))
        size, aspect = offset[2:].mean(), ASPECT * (offset[2] - offset[3]) / 2
        offset = np.float32([*(FEED * offset[:2]), FEEDS * size + aspect, FEEDS * size - aspect])
        return Estimate(samples.offset_boxes(box, offset), float(scores[best].mean()))

    def _remember(self, features: FeatureMap, box: Floats) -> None:
        self._positives.append(features.pool(samples.positives(box, LATER_POSITIVES, self._random)))
        self._negatives.append(features.pool(samples.later_negatives(box, LATER_NEGATIVES, self._random)))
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
    """The first frame as it is, and as it may soon be: rolled, smeared or dim in detail."""
    trunk, region = _pretrained()[0], region_around(box)
    for turn in (1, np.exp(0.25j), np.exp(-0.25j)):
        yield trunk(frame.grey(region.scaled(turn), REGION_SIZE), region), box
    for smear in ((TARGET_SIZE // 3 | 1, 1), (1, TARGET_SIZE // 3 | 1), (3, 3)):
        yield trunk(cv2.blur(frame.grey(region, REGION_SIZE), smear), region), box
