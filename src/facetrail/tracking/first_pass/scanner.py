"""Decide where and when the detector looks for new faces.

A full sweep of a large frame costs as much as tracking a face for a second. So tiles take turns, and
a tile in which nothing has changed, beyond the faces already tracked, mostly waits.
"""

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.detector import tile_levels
from facetrail.runtime.arrays import Pixels
from facetrail.video.frame import Frame

_FRAMES_A_TILE = 6  # the fewest frames between the searches of two tiles
_FRAMES_A_TILE_IF_EMPTY = 3  # with nobody to follow there is time to spare
_VISIBLE_CHANGE = 10  # grey levels, in one cell of the thumbnail
_STIRRED = 0.03  # the share of a tile's cells that must change for its turn to come at full pace
_UNCHANGED = 0.05  # how fast a tile's turn comes when it looks as it did
_BODY = 0.1  # what a change counts for where a tracked person's body is
_DUE = 2.5  # turns that a tile must have waited, at its pace
_FRAMES_TO_EARN = 16  # frames for each search in the long run; a calm stretch saves searches up for a busy one
_MOST_SAVED = 24
_URGENCY_PER_LEVEL = 0.33
_TURNED_URGENCY = 0.07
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
        self._calming = np.full(len(self.tiles), 3 * _UNCHANGED)
        self._last_turn = frame.index
        self._saved = _MOST_SAVED / 2
        self._started = False

    def due(self, frame: Frame, thumbnail: Pixels, tracked: list[Window]) -> list[Window]:
        """The tiles to search in this frame; usually none."""
        if not self._started:
            self._started = True
            self._seen[len(self._first_look) :] = -255  # these have yet to be seen at all
            return self._first_look
        turn = _FRAMES_A_TILE if tracked else _FRAMES_A_TILE_IF_EMPTY
        self._saved = min(self._saved + 1 / (_FRAMES_TO_EARN if tracked else turn), _MOST_SAVED)
        if frame.index - self._last_turn < turn or self._saved < 1:
            return []
        self._last_turn, news = frame.index, np.ones(thumbnail.shape, np.float32)
        for window in tracked:
            news[self._cells_of(Window(window.centre + 1.5j * abs(window.side), 2.6 * window.side), len(news))] *= _BODY
            news[self._cells_of(window.scaled(1.3), len(news))] = 0
        changed = ((abs(self._seen - thumbnail) > _VISIBLE_CHANGE) & self._cells).reshape(
            len(self.tiles), -1
        ) @ news.ravel()
        # A face may have been only half in when its tile was searched, so a stirred tile calms down by degrees.
        pace = np.maximum(np.minimum(changed / (_STIRRED * self._cells.sum((1, 2))), 1), self._calming)
        waited = (frame.index - self._scanned_at) * self._urgency * pace
        tile = int(waited.argmax())
        if waited[tile] < _DUE * turn:
            return []
        self._seen[tile], self._scanned_at[tile] = thumbnail, frame.index
        self._saved -= 1
        self._calming[tile] = max(pace[tile] / 3, _UNCHANGED)
        return [self.tiles[tile]]

    def _cells_of(self, window: Window, size: int) -> np.ndarray:
        reach = abs(window.side) * (0.5 + 0.5j)
        corners = [
            (int(z.real / self._cell[0]), int(z.imag / self._cell[1]))
            for z in (window.centre - reach, window.centre + reach)
        ]
        return cv2.rectangle(np.zeros((size, size), np.uint8), corners[0], corners[1], 1, cv2.FILLED).astype(bool)
