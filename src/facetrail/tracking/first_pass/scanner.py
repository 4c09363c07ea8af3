"""Decide where and when the detector looks for new faces.

A full sweep of a large frame costs as much as tracking a face for a second. So a tile in which nothing has changed,
beyond the people already tracked, mostly waits. A face that is found late is followed back from there.
"""

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.detector import Tile, pyramid
from facetrail.runtime.arrays import Floats, Mask, Pixels
from facetrail.video.frame import Frame

_TURN = 4  # frames between two decisions
_RECENT = 2  # frames; a tile that was searched this lately is spared the search at a shot's end
_WAIT = 8, 16  # frames between two searches of a busy tile, for a small tile and for the largest
_SMALL_TILE = 50_000  # pixels of the detector's input
_VISIBLE_CHANGE = 10  # grey levels, in one cell of the thumbnail
_STIRRED = 0.03  # the share of a tile's cells that must change for its turn to come at full pace
_UNCHANGED = 0.05  # how fast a tile's turn comes when it looks as it did
_TIRING, _MOST_TIRED = 0.15, 5  # how much longer a tile waits after each search that brings nobody new, and at most
_BODY = 0.05  # what a change counts for where a tracked person's body is


class Scanner:
    """Serves one shot, whose first frame has had a full sweep."""

    def __init__(self, frame: Frame, thumbnail: Pixels, min_face: float) -> None:
        self.tiles = pyramid(frame, min_face)
        self._cell = frame.width / len(thumbnail), frame.height / len(thumbnail)
        self._cells = np.array([self._cells_of(tile.corner, tile.extent, len(thumbnail)) for tile in self.tiles])
        self._stirring = _STIRRED * self._cells.sum((1, 2))
        self._waits = np.array([_WAIT[tile.cost > _SMALL_TILE] for tile in self.tiles])
        self._seen = np.tile(thumbnail.astype(np.int16), (len(self.tiles), 1, 1))
        self._scanned_at = np.full(len(self.tiles), frame.index)
        self._calming = np.full(len(self.tiles), 1 / 3)
        self._fruitless = np.zeros(len(self.tiles))

    def due(self, frame: Frame, thumbnail: Pixels, tracked: list[Window]) -> list[Tile]:
        """The tiles to search in this frame; usually none."""
        if frame.index % _TURN or (frame.index - self._scanned_at < self._waits).all():
            return []
        # A face may have been only half in when its tile was searched, so a stirred tile calms down by degrees.
        pace = np.clip(self._changes(thumbnail, tracked) / self._stirring, self._calming, 1)
        due = (frame.index - self._scanned_at) * pace >= self._waits * np.minimum(
            1 + _TIRING * self._fruitless, _MOST_TIRED
        )
        self._fruitless += due
        self._seen[due], self._scanned_at[due] = thumbnail, frame.index
        self._calming[due] = np.maximum(pace[due] / 3, _UNCHANGED)
        return [self.tiles[tile] for tile in np.flatnonzero(due)]

    def wake(self) -> None:
        """Somebody has come, so others may follow."""
        self._fruitless[:] = 0

    def settle(self) -> None:
        """The shot began before this scanner did, so the people that it found at first have not just come.

        The tiles for the smallest faces cost most and wait longest, since far people take long to cross the picture.
        """
        steps = np.array([tile.step for tile in self.tiles])
        self._fruitless[:] = np.where(steps == steps.min(), _MOST_TIRED - 1, 1) / _TIRING

    def overdue(self, frame: Frame) -> list[Tile]:
        """For the shot's last frame: the tiles in which somebody may have come in unseen."""
        return [self.tiles[tile] for tile in np.flatnonzero(frame.index - self._scanned_at > _RECENT)]

    def changed(self, frame: Frame, thumbnail: Pixels, tracked: list[Window]) -> list[Tile]:
        """Those of the `overdue` tiles in which something has changed, beyond the tracked people."""
        is_due = (frame.index - self._scanned_at > _RECENT) & (self._changes(thumbnail, tracked) >= 1)
        return [self.tiles[tile] for tile in np.flatnonzero(is_due)]

    def _changes(self, thumbnail: Pixels, tracked: list[Window]) -> Floats:
        """For each tile, the cells that differ from when it was last searched. Tracked people count for little."""
        news = np.ones(thumbnail.shape, np.float32)
        for centre, side in tracked:
            news[self._cells_of(centre - abs(side) * (1.3 - 0.2j), abs(side) * (2.6 + 2.6j), len(news))] *= _BODY
            news[self._cells_of(centre - abs(side) * (0.75 + 0.85j), abs(side) * (1.5 + 1.5j), len(news))] = 0
        changed = ((abs(self._seen - thumbnail) > _VISIBLE_CHANGE) & self._cells).reshape(len(self.tiles), -1)
        return np.asarray(changed @ news.ravel())

    def _cells_of(self, corner: complex, extent: complex, size: int) -> Mask:
        corners = [(int(z.real / self._cell[0]), int(z.imag / self._cell[1])) for z in (corner, corner + extent)]
        return cv2.rectangle(np.zeros((size, size), np.uint8), corners[0], corners[1], 1, cv2.FILLED).astype(bool)
