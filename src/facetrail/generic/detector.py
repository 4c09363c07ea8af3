"""Google's BlazeFace (full range), run on square tiles of a frame."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from facetrail.networks.cache import GoogleNetworks
from facetrail.networks.engine import Network
from facetrail.shape.geometry import Window, as_complex
from facetrail.threads import side_by_side
from facetrail.video.frame import Frame

INPUT_SIZE = 192
SMALLEST_IN_TILE = 10
"""The width, in pixels of the input, of the smallest face that the network finds reliably."""
_ANCHORS_A_SIDE = 48
_WINDOW_PER_BOX = 1.45
_LEVEL_RATIO = 2.6  # one tile finds faces over a wider range of sizes than this


class Detection(NamedTuple):
    window: Window
    """Close to the `face_window` of the face's points."""
    score: float
    """From 0 to 1."""


class FaceDetector:
    def __init__(self, networks: GoogleNetworks) -> None:
        self._network = Network(networks.detector)

    def detect(self, frame: Frame, tiles: list[Window] | None = None, least_score: float = 0.5) -> list[Detection]:
        """The faces in some tiles, the surest first. The default tile is the whole frame."""
        by_tile = side_by_side(lambda tile: self._in_tile(frame, tile, least_score), tiles or [whole_frame(frame)])
        found = [hit for hits in by_tile for hit in hits]
        kept: list[Detection] = []
        for hit in sorted(found, key=lambda hit: -hit.score):
            if not any(_repeats(hit.window, other.window) for other in kept):
                kept.append(hit)
        return kept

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
    zoom = abs(whole.side) / (min_face * INPUT_SIZE / SMALLEST_IN_TILE)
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
