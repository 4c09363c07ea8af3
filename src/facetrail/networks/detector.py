"""Our face detector: one fully convolutional network, run on a pyramid of the frame."""

import cmath
import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, product
from operator import attrgetter
from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import Window
from facetrail.networks.engine import Network
from facetrail.networks.layers import Layers, Tensor, Weights, build_network
from facetrail.runtime.threads import side_by_side
from facetrail.video.frame import Frame

STRIDE = 8
UNIT_WIDTH = 32.0
SCORE_OFFSET = -4.0  # so that training starts from "no face"
FAINTEST = -0.75
"""The score below which a sign of a face is not worth a closer look. One held-out face in 200 is lost by it."""
NO_SIGN = -3.5
USUAL_IN_LEVEL = 28
"""The width of a face in the pyramid, in pixels of the network's input."""
_PROPOSED, _CONFIRMED = -1.5, 0.0  # the scores that the screen, and then the detector, must give

_SMALLEST_IN_LEVEL, _BEST_IN_LEVEL, _LARGEST_IN_LEVEL = 16, 40, 90  # widths of faces, in pixels of the network's input
_LARGE_IN_LEVEL, _LEVEL_RATIO = 56, 3
_FINEST_STEP = 0.6  # the network was not taught faces that are enlarged more than this
_TILE, _MARGIN, _GRAIN = 384, 32, 32  # pixels of the input; the network needs sides that the grain divides
_WINDOW_PER_BOX = 1.3
_UPRIGHT = math.pi / 4  # the most roll at which a face still counts as upright
_DIM = 140  # a tile whose brightest parts stay below this level is brightened to it
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Build(NamedTuple):
    """The channels of a detector's layers."""

    stem: int
    stages: tuple[int, int, int]
    blocks: tuple[int, int, int]
    """Residual blocks in each stage."""


BUILDS = {"detector": Build(32, (48, 80, 112), (1, 2, 1)), "screen": Build(16, (32, 48, 64), (0, 1, 1))}
"""By the name of their weights. The screen takes a quarter of the time, and only proposes places."""


def describe_detector(build: Build, layers: Layers, image: Tensor) -> list[Tensor]:
    """Three stages of plain convolutions, merged into one map with a cell for every 8 x 8 pixels.

    Takes (batch, height, width, 3) RGB from -1 to 1, with sides that 32 divides. Each cell gives a score, the offset
    of the face's centre in cells, the log of its width in `UNIT_WIDTH`s, and the cosine and sine of its roll.
    """
    x, stages = layers.padded_conv("stem", image, build.stem, kernel=6, stride=4), []
    for stage, channels in enumerate(build.stages):
        x = layers.padded_conv(f"stage{stage}.down", x, channels, kernel=3, stride=2)
        for block in range(build.blocks[stage]):
            hidden = layers.padded_conv(f"stage{stage}.block{block}.first", x, channels, kernel=3)
            second = layers.padded_conv(f"stage{stage}.block{block}.second", hidden, channels, 3, relu=False)
            x = layers.add(x, second)
        stages.append(x)
    for finer in (1, 0):
        wide = layers.padded_conv(f"up{finer}", x, 4 * build.stages[finer], kernel=1)
        x = layers.add(stages[finer], layers.unfold(wide))
    return [layers.dense("answer", layers.padded_conv("head", x, build.stages[0], kernel=3), 6)]


class Detection(NamedTuple):
    window: Window
    """Close to the `face_window` of the face's points."""
    score: float
    """The network's own; `Calibration` turns it into log-odds."""

    @property
    def width(self) -> float:
        return abs(self.window.side) * FACE_WIDTH_IN_SIDES


class Tile(NamedTuple):
    """A rectangle of a frame, to be searched at one level of the pyramid."""

    corner: complex
    extent: complex
    step: float
    """The frame's pixels for each pixel of the network's input."""

    @classmethod
    def around(cls, face: Window, sides: float, width: float = _BEST_IN_LEVEL) -> Tile:
        """So many of a face's window sides across, with that face so wide in the network's input."""
        extent = abs(face.side) * sides * (1 + 1j)
        return cls(face.centre - extent / 2, extent, max(abs(face.side) / _WINDOW_PER_BOX / width, _FINEST_STEP))

    @property
    def cost(self) -> float:
        """In pixels of the network's input."""
        return self.extent.real * self.extent.imag / self.step**2


class FaceDetector:
    def __init__(self, weights: Weights = "detector") -> None:
        shape = 1, _GRAIN, _GRAIN, 3
        self._network = build_network(partial(describe_detector, BUILDS["detector"]), weights, shape)
        self._screen = build_network(partial(describe_detector, BUILDS["screen"]), "screen", shape)
        # Changing the input's size takes longer than scoring a face.
        self._for_one_face, self._for_proposals = self._network.twin(), self._network.twin()

    def detect(self, frame: Frame, tiles: Sequence[Tile], least_score: float = FAINTEST) -> list[Detection]:
        """The faces whose centres are in some tiles, the surest first."""
        hits = side_by_side(lambda tile: self._in_tile(frame, tile, least_score, self._network), tiles)
        return _without_repeats(chain(*hits))

    def propose(self, frame: Frame, tiles: Sequence[Tile]) -> list[Detection]:
        """The same by the screen, which misses some faint faces, and proposes much that is not one."""
        hits = side_by_side(lambda tile: self._in_tile(frame, tile, _PROPOSED, self._screen), tiles)
        return _without_repeats(chain(*hits))

    def confirm(self, frame: Frame, window: Window) -> Detection | None:
        """What a search would give for a proposed face. It asks for more, since a video has further chances."""
        hit = _surest(self._in_tile(frame, Tile.around(window, 0, USUAL_IN_LEVEL), _CONFIRMED, self._for_proposals))
        if hit is None:
            return None
        # That glance is too small to tell the roll of a face that lies on its side.
        wider = Tile.around(hit.window, 0.8, _LARGE_IN_LEVEL)
        closer = _surest([hit, *self._in_tile(frame, wider, _CONFIRMED, self._network)])
        return closer if closer and abs(cmath.phase(closer.window.side)) > _UPRIGHT else hit

    def score(self, frame: Frame, window: Window) -> float:
        """The score of the face that has about this window, or `NO_SIGN`."""
        hits = self._in_tile(frame, Tile.around(window, 0.3), NO_SIGN, self._for_one_face)
        return max((hit.score for hit in hits if hit.window.coincides(window)), default=NO_SIGN)

    def _in_tile(self, frame: Frame, tile: Tile, least_score: float, network: Network) -> list[Detection]:
        (left, width), (top, height) = (
            _with_margins(start, length, limit, tile.step)
            for start, length, limit in (
                (tile.corner.real, tile.extent.real, frame.width),
                (tile.corner.imag, tile.extent.imag, frame.height),
            )
        )
        image = frame.region(complex(left, top), tile.step, (width, height))
        gain = _DIM / min(max(int(image[::8, ::8].max()), _DIM // 5), _DIM)
        cells = network(cv2.addWeighted(image, gain / 127.5, image, 0, -1, dtype=cv2.CV_32F)[None])[0][0]
        scores = cells[..., 0] + np.float32(SCORE_OFFSET)
        hits = []
        for row, column in np.argwhere((scores > least_score) & (scores == cv2.dilate(scores, _NEIGHBOURS))).tolist():
            _, x, y, log_width, cosine, sine = cells[row, column].tolist()
            centre = complex(left, top) + complex(column + 0.5 + x, row + 0.5 + y) * STRIDE * tile.step - (0.5 + 0.5j)
            side = cmath.rect(_WINDOW_PER_BOX * UNIT_WIDTH * math.exp(log_width) * tile.step, math.atan2(sine, cosine))
            off_centre, reach = centre - tile.corner - tile.extent / 2, tile.extent / 2 + STRIDE * tile.step * (1 + 1j)
            if abs(off_centre.real) < reach.real and abs(off_centre.imag) < reach.imag:
                hits.append(Detection(Window(centre, side), float(scores[row, column])))
        return hits


def default_min_face(frame: Frame) -> float:
    return max(min(frame.width, frame.height) / 36, 20)


def pyramid(frame: Frame, min_face: float) -> list[Tile]:
    """Tiles that between them show every face from `min_face` wide to one that fills the frame, the coarsest first."""
    tiles, step = [], min_face / _SMALLEST_IN_LEVEL
    while True:
        columns, rows = (math.ceil(length / step / _TILE) for length in (frame.width, frame.height))
        extent = complex(frame.width / columns, frame.height / rows)
        places = product(range(rows), range(columns))
        tiles += [Tile(complex(x * extent.real, y * extent.imag), extent, step) for y, x in places]
        if _LARGEST_IN_LEVEL * step > 1.3 * min(frame.width, frame.height):
            return tiles[::-1]
        step *= _LEVEL_RATIO


def _with_margins(start: float, length: float, limit: float, step: float) -> tuple[float, int]:
    """Where the network's input begins on one axis, and its pixels: the tile, and what the frame has around it."""
    low, high = max(start - _MARGIN * step, 0), min(start + length + _MARGIN * step, limit)
    pixels = max(math.ceil((high - low) / step / _GRAIN - 1e-6), 2) * _GRAIN  # a rounding error must not add a grain
    return (low + high - pixels * step) / 2, pixels


def _surest(hits: Iterable[Detection]) -> Detection | None:
    return max(hits, key=attrgetter("score"), default=None)


def _without_repeats(hits: Iterable[Detection]) -> list[Detection]:
    """The surest of each face's hits."""
    ranked = sorted(hits, key=lambda hit: -hit.score)
    centres, sides = np.array([hit.window for hit in ranked]).reshape(-1, 2).T
    kept = np.ones(len(ranked), bool)
    for at, hit in enumerate(ranked):
        if kept[at]:
            for near in np.flatnonzero(abs(centres[at + 1 :] - centres[at]) < abs(sides[at])) + at + 1:
                kept[near] &= not hit.window.coincides(ranked[near].window)
    return [hit for hit, is_kept in zip(ranked, kept, strict=True) if is_kept]
