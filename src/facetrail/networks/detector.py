"""Google's BlazeFace (full range), run on square tiles of a frame."""

import cmath
import math
from bisect import bisect, insort
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import Window, as_complex
from facetrail.networks.cache import GoogleNetworks
from facetrail.networks.engine import Network
from facetrail.runtime.threads import side_by_side
from facetrail.video.frame import Frame

INPUT_SIZE = 192
# Widths in pixels of the input. The network finds 95% of faces at the first, and shows a sign of 85% at the second.
_CLEAR_IN_TILE, _SMALLEST_IN_TILE = 20, 14
_FAINT_SIGN = 0.15  # score
_SIGN_SLACK = 0.7  # of the smallest face; a sign's size is rough
_CLOSE_UP = 7  # face widths
_ANCHORS_A_SIDE = 48
_WINDOW_PER_BOX = 1.45
_LEVEL_RATIO = 2.6  # one tile finds faces over a wider range of sizes than this


class Detection(NamedTuple):
    window: Window
    """Close to the `face_window` of the face's points."""
    score: float
    """From 0 to 1."""

    @property
    def width(self) -> float:
        return abs(self.window.side) * FACE_WIDTH_IN_SIDES


class FaceDetector:
    def __init__(self, networks: GoogleNetworks) -> None:
        self._network = Network(networks.detector)

    def detect(self, frame: Frame, tiles: list[Window] | None = None, least_score: float = 0.5) -> list[Detection]:
        """The faces in some tiles, the surest first. The default tile is the whole frame."""
        return _without_repeats(chain(*self._by_tile(frame, tiles or [whole_frame(frame)], least_score)))

    def search(self, frame: Frame, tiles: list[Window], least_score: float, min_face: float) -> list[Detection]:
        """As `detect`. A face that is small in its tile scores low, so each faint sign of one gets a closer look."""
        found, signs = [], []
        for tile, hits in zip(tiles, self._by_tile(frame, tiles, _FAINT_SIGN), strict=True):
            clear = abs(tile.side) * _CLEAR_IN_TILE / INPUT_SIZE
            found += [hit for hit in hits if hit.score >= least_score]
            signs += [hit for hit in hits if hit.score < least_score and _SIGN_SLACK * min_face < hit.width < clear]
        close_ups: list[Window] = []
        for sign in _without_repeats(found + signs):
            if sign.score < least_score and not any(_shows_well(tile, sign) for tile in close_ups):
                close_ups.append(Window(sign.window.centre, complex(_CLOSE_UP * sign.width)))
        return _without_repeats(chain(found, *self._by_tile(frame, close_ups, least_score)))

    def _by_tile(self, frame: Frame, tiles: list[Window], least_score: float) -> list[list[Detection]]:
        return side_by_side(lambda tile: self._in_tile(frame, tile, least_score), tiles)

    def _in_tile(self, frame: Frame, tile: Window, least_score: float) -> list[Detection]:
        image = frame.rgb(tile, INPUT_SIZE, black_outside=True).astype(np.float32)
        image *= 2 / max(float(image[::4, ::4].max()), 32)  # brightens a dim scene
        boxes, logits = self._network(image[None] - 1)
        logits = logits.ravel()
        hits = []
        for anchor in np.flatnonzero(logits > math.log(least_score / (1 - least_score))).tolist():
            row, column = divmod(anchor, _ANCHORS_A_SIDE)
            offset, size, right_eye, left_eye = as_complex(boxes[0, anchor, :8].reshape(4, 2)).tolist()
            centre = complex(column + 0.5, row + 0.5) / _ANCHORS_A_SIDE + offset / INPUT_SIZE - (0.5 + 0.5j)
            heading = np.exp(1j * np.angle(left_eye - right_eye))
            side = _WINDOW_PER_BOX * max(size.real, size.imag, 1) / INPUT_SIZE * complex(heading)
            score = 1 / (1 + math.exp(-logits[anchor]))
            hits.append(Detection(Window(tile.centre + centre * tile.side, side * tile.side), score))
        return hits


def _shows_well(tile: Window, hit: Detection) -> bool:
    return abs(hit.window.centre - tile.centre) + hit.width < abs(tile.side) / 2 < _CLOSE_UP * hit.width


def _without_repeats(hits: Iterable[Detection]) -> list[Detection]:
    """The surest of each face's hits. In a crowd, only those in the same column of the frame are compared."""
    kept: list[Detection] = []
    by_x: list[Window] = []
    across = attrgetter("centre.real")
    for hit in sorted(hits, key=lambda hit: -hit.score):
        x, reach = across(hit.window), abs(hit.window.side)
        column = by_x[bisect(by_x, x - reach, key=across) : bisect(by_x, x + reach, key=across)]
        if not any(_repeats(hit.window, other) for other in column):
            kept.append(hit)
            insort(by_x, hit.window, key=across)
    return kept


def _repeats(one: Window, other: Window) -> bool:
    """Hits that disagree on which way is up both stay; only a fit can tell."""
    return one.coincides(other) and abs(cmath.phase(one.side / other.side)) < math.pi / 4


def whole_frame(frame: Frame) -> Window:
    return Window(complex(frame.width - 1, frame.height - 1) / 2, complex(max(frame.width, frame.height)))


def default_min_face(frame: Frame) -> float:
    return max(min(frame.width, frame.height) / 36, 20)


def tile_levels(frame: Frame, min_face: float) -> list[list[Window]]:
    """Overlapping tiles, from the whole frame down to those small enough to show a face `min_face` wide."""
    whole = whole_frame(frame)
    zoom = abs(whole.side) / (min_face * INPUT_SIZE / _SMALLEST_IN_TILE)
    count = max(math.ceil(math.log(zoom / 1.15, _LEVEL_RATIO)), 0)
    levels = [[whole]]
    for level in range(1, count + 1):
        side = abs(whole.side) / zoom ** (level / count)
        xs, ys = (
            np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.88 * side)) + 1)
            if length > side
            else [length / 2]
            for length in (frame.width, frame.height)
        )
        levels.append([Window(complex(x - 0.5, y - 0.5), complex(side)) for y in ys for x in xs])
    return levels
