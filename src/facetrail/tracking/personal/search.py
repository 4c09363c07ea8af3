"""Train a person's detector on what the video shows, and look for them with it."""

import cmath
from collections.abc import Sequence

import numpy as np

from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import Window
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import Track
from facetrail.tracking.personal.detector.mixture import Hit, PersonDetector, View
from facetrail.tracking.personal.detector.training import Scene, train_from_shapes
from facetrail.tracking.personal.learning import learnable_frames, spread
from facetrail.video.frame import Frame

DETECTED = 0.0
"""The score above which a hit is taken for the person before there is a landmark model to check it."""

_EXAMPLES, _STRANGERS, _SCENES = 16, 24, 12
_SCENE_SIDES, _CLOSE_SIDES = 3.0, 1.5
_LEVEL = 2 ** (1 / 5)  # five pyramid levels an octave
_ROLL = cmath.exp(0.3j)
_HOPELESS, _CERTAIN = -0.75, 0.5  # scores beyond which no other size or roll need be tried


def train_detector(track: Track, others: list[Track], scenes: Sequence[Scene], store: FaceStore) -> PersonDetector:
    strangers: list[Pixels] = []
    for other in others[:_STRANGERS]:
        strangers += [
            crop
            for crop, _ in examples_of(other, learnable_frames(other), max(_STRANGERS // len(others) // 2, 1), store)
        ]
    return train_from_shapes(examples_of(track, learnable_frames(track), _EXAMPLES, store), scenes, strangers)


def examples_of(track: Track, frames: list[int], count: int, store: FaceStore) -> list[tuple[Pixels, Floats]]:
    return [store.face(track[frame].slot).aligned() for frame in spread(frames, track, count)]


def scenes_around(observations: list[tuple[Frame, Window]]) -> list[Scene]:
    """Views to mine for negatives: half around the face, where a search will look first, and half anywhere."""
    random, scenes = np.random.default_rng(0), []
    for number in range(_SCENES):
        frame, person = observations[number % len(observations)]
        anywhere = complex(random.uniform(0, frame.width), random.uniform(0, frame.height))
        nearby = person.centre + person.side * complex(*random.normal(0, 0.7, 2))
        side = person.side * cmath.exp(complex(random.uniform(-1.2, 0.3), random.normal(0, 0.3)))
        scenes.append(
            Scene(View.around(frame, Window(nearby if 2 * number < _SCENES else anywhere, side), _SCENE_SIDES), person)
        )
    return scenes


def search_near(detector: PersonDetector, frame: Frame, expected: Window, distance: int) -> Hit:
    """Around where the person should be, `distance` frames from a known one: the longer ago, the wider.

    The place is found first; other scales and rolls are tried only there, which costs a fraction.
    """
    rough = detector.search(frame, [expected], min(2.75 + 0.25 * distance, 4), _CERTAIN)
    return _closer(detector, frame, rough) if _HOPELESS < rough.score < _CERTAIN else rough


def _closer(detector: PersonDetector, frame: Frame, rough: Hit) -> Hit:
    changes = (_LEVEL, 1 / _LEVEL, _ROLL, 1 / _ROLL)
    close = detector.search(frame, map(face_window(rough.points).scaled, changes), _CLOSE_SIDES, _CERTAIN)
    return max(rough, close, key=lambda hit: hit.score)
