"""Decide where and when the detector looks for new faces.

A full sweep of a large frame costs as much as tracking a face for a second. So tiles take turns, and
a tile in which nothing has changed, beyond the faces already tracked, mostly waits.
"""

import cv2
import numpy as np

from facetrail.arrays import Pixels
from facetrail.generic.detector import tile_levels
from facetrail.shape.geometry import Window
from facetrail.video.frame import Frame

_FRAMES_A_TILE = 10
_FRAMES_A_TILE_IF_EMPTY = 3  # with nobody to follow there is time to spare
_VISIBLE_CHANGE = 10  # grey levels, in one cell of the thumbnail
_UNCHANGED = 0.04  # how fast a tile's turn comes when it looks as it did
_URGENCY_PER_LEVEL = 0.45
_TURNED_URGENCY = 0.12
# Turned views of the whole frame find heads on their side; a wider one finds a face that fills the frame.
_OTHER_VIEWS = (1j, -1j, -1, 1.8)


def all_tiles(frame: Frame, min_face: float) -> list[Window]:
    """A full sweep."""
    tiles = [tile for level in tile_levels(frame, min_face) for tile in level]
    return tiles + [tiles[0].scaled(factor) for factor in _OTHER_VIEWS]


class Scanner:
    """Serves one shot."""

    def __init__(self, frame: Frame, thumbnail: Pixels, min_face: float) -> None:
        levels = tile_levels(frame, min_face)
        self.tiles = all_tiles(frame, min_face)
        self._first_look = [tile for level in levels[:2] for tile in level]
        by_level = [_URGENCY_PER_LEVEL**depth for depth, level in enumerate(levels) for _ in level]
        self._urgency = np.array(by_level + [_TURNED_URGENCY] * len(_OTHER_VIEWS))
        self._cell = frame.width / len(thumbnail), frame.height / len(thumbnail)
        self._cells = np.array([self._cells_of(tile, len(thumbnail)) for tile in self.tiles])
        self._seen = np.tile(thumbnail.astype(np.int16), (len(self.tiles), 1, 1))
        self._scanned_at = np.full(len(self.tiles), frame.index - 1)
        self._last_turn = frame.index
        self._started = False

    def due(self, frame: Frame, thumbnail: Pixels, tracked: list[Window]) -> list[Window]:
        """The tiles to search in this frame; usually none."""
        if not self._started:
            self._started = True
            self._seen[len(self._first_look) :] = -255  # these have yet to be seen at all
            return self._first_look
        if frame.index - self._last_turn < (_FRAMES_A_TILE if tracked else _FRAMES_A_TILE_IF_EMPTY):
            return []
        changed = (abs(self._seen - thumbnail) > _VISIBLE_CHANGE) & self._cells
        for window in tracked:
            changed &= ~self._cells_of(window.scaled(1.3), len(thumbnail))
        waited = (frame.index - self._scanned_at) * self._urgency * np.where(changed.any((1, 2)), 1, _UNCHANGED)
        tile, self._last_turn = int(waited.argmax()), frame.index
        if waited[tile] < _FRAMES_A_TILE_IF_EMPTY:
            return []
        self._seen[tile], self._scanned_at[tile] = thumbnail, frame.index
        return [self.tiles[tile]]

    def _cells_of(self, window: Window, size: int) -> np.ndarray:
        reach = abs(window.side) * (0.5 + 0.5j)
        corners = [
            (int(z.real / self._cell[0]), int(z.imag / self._cell[1]))
            for z in (window.centre - reach, window.centre + reach)
        ]
        return cv2.rectangle(np.zeros((size, size), np.uint8), corners[0], corners[1], 1, cv2.FILLED).astype(bool)
