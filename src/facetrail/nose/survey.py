"""The pass before the nose is tracked: find the cuts, and detect and grade the faces of every few frames."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle
from typing import NamedTuple

from facetrail.geometry.plane import Window
from facetrail.networks.detector import default_min_face, tile_levels
from facetrail.networks.identity import signature
from facetrail.runtime.arrays import Floats
from facetrail.tracking.first_pass.shots import ShotWatcher
from facetrail.tracking.models import GenericModels
from facetrail.tracking.nose.quality import Quality
from facetrail.video.cache import PassedFrames
from facetrail.video.frame import Frame

LOOK_EVERY = 5  # frames
_TILE_EVERY = 3  # looks, for the tiles that show small faces, unless nobody is in view
_LONGEST_PAUSE = 30  # frames after which a face in the same place may be anybody's
_SAME_PLACE, _NEAR, _CROWDED = 0.5, 1.5, 0.7  # in sides of a face's window
_CLOSE_UP = 4  # sides of the tile in which a face is sought again
_LEAST_SCORE = 0.5
_BETTER = 1.1  # how much better a face must be before its signature is taken again


class Glimpse(NamedTuple):
    frame: int
    window: Window
    quality: Quality


@dataclass(eq=False)
class Chain:
    """Glimpses of one face in successive looks, with nobody else near it."""

    glimpses: list[Glimpse] = field(default_factory=list)
    follows: "Chain | None" = None
    """The chain that ended shortly before, near to where this one begins."""
    nearness: float = 0.0
    """How near: 1 in the same place, and falling to 0."""
    signatures: list[Floats] = field(default_factory=list)
    """Of its best glimpses, where landmarks could be fitted."""
    signed_quality: float = -1.0


class Survey:
    """Give it each frame in turn. It also looks at the frames in `wanted`."""

    def __init__(self, models: GenericModels, expected_frames: int | None, wanted: Iterable[int] = ()) -> None:
        self.chains: list[Chain] = []
        self.cuts: list[int] = []
        self.timestamps, self.pixel_aspects = array("d"), array("f")
        self.passed = PassedFrames(expected_frames)
        self._models, self._shots, self._wanted = models, ShotWatcher(), set(wanted)
        self._recent: list[Chain] = []
        self._looked_at = 0

    def add(self, frame: Frame) -> None:
        if self._shots.is_cut(frame):
            self.cuts.append(frame.index)
        if not self.timestamps or self.cuts[-1:] == [frame.index]:
            whole, *finer = tile_levels(frame, default_min_face(frame))
            self._whole, self._recent = whole, []
            self._in_turn = cycle([*(tile for level in finer for tile in level), whole[0].scaled(1.8)])
            self._look(frame, [tile for level in finer[:1] for tile in level])
        elif frame.index - self._looked_at >= LOOK_EVERY or frame.index in self._wanted:
            rests = bool(self._recent) and frame.index // LOOK_EVERY % _TILE_EVERY != 0
            self._look(frame, [] if rests else [next(self._in_turn)])
        self.passed.add(frame)
        self.timestamps.append(frame.timestamp)
        self.pixel_aspects.append(frame.pixel_aspect)

    def _look(self, frame: Frame, tiles: list[Window]) -> None:
        self._recent = [chain for chain in self._recent if frame.index - chain.glimpses[-1].frame <= _LONGEST_PAUSE]
        windows = self._detect(frame, tiles)
        chains = [self._chain_for(window, windows) for window in windows]
        for chain, window in zip(chains, windows, strict=True):
            chain.glimpses.append(Glimpse(frame.index, window, self._models.meter(frame, window)))
            self._sign(chain, frame)
        self._recent += [chain for chain in chains if len(chain.glimpses) == 1]
        self.chains += [chain for chain in chains if len(chain.glimpses) == 1]
        self._looked_at = frame.index

    def _detect(self, frame: Frame, tiles: list[Window]) -> list[Window]:
        """The faces in the whole frame and the tiles, and those of the last look that only a close-up shows."""
        windows: list[Window] = []

        def search(tiles: list[Window]) -> None:
            for hit in self._models.fitter.detector.search(frame, tiles, _LEAST_SCORE, default_min_face(frame)):
                if not any(map(hit.window.coincides, windows)):
                    windows.append(hit.window)

        search(self._whole + tiles)
        for frame_seen, seen, _ in (chain.glimpses[-1] for chain in self._recent):
            if frame_seen == self._looked_at and not any(_apart(seen, window) < _SAME_PLACE for window in windows):
                search([seen.scaled(_CLOSE_UP)])
        return windows

    def _chain_for(self, window: Window, windows: list[Window]) -> Chain:
        """The chain that the face plainly continues, or else a new one."""
        near = sorted(self._recent, key=lambda chain: _apart(chain.glimpses[-1].window, window))
        if not near or (distance := _apart(near[0].glimpses[-1].window, window)) > _NEAR:
            return Chain()
        last = near[0].glimpses[-1]
        others = [other for other in windows if other is not window]
        others += [chain.glimpses[-1].window for chain in near[1:] if chain.glimpses[-1].frame == last.frame]
        alone = all(min(_apart(other, window), _apart(other, last.window)) > _CROWDED for other in others)
        if alone and last.frame == self._looked_at and distance < _SAME_PLACE:
            return near[0]
        self._recent.remove(near[0])
        return Chain(follows=near[0] if alone else None, nearness=math.exp(-((distance / _CROWDED) ** 2)))

    def _sign(self, chain: Chain, frame: Frame) -> None:
        _, window, quality = chain.glimpses[-1]
        if quality.nose is not None and quality.score > _BETTER * chain.signed_quality:
            fit = self._models.fitter.fit_new(frame, window)
            if fit:
                chain.signatures.append(signature(*fit.face.aligned()) / fit.face.expected_error**2)
                chain.signed_quality = quality.score


def _apart(one: Window, other: Window) -> float:
    """How far two faces are from being one, in sides: by place, and by size."""
    sides = abs(one.side), abs(other.side)
    return abs(one.centre - other.centre) / max(sides) + abs(math.log(sides[0] / sides[1])) / 2
