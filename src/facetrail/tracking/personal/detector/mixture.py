"""A person's detector: one tree for each range of yaw that they show, searched over place, scale and roll."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from facetrail.geometry.plane import Window
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.personal.detector.tree import CELL, WINDOW_PIXELS, Tree, feature_map
from facetrail.video.frame import Frame


class View(NamedTuple):
    """A part of a frame at one scale and roll."""

    region: Window
    image: Pixels

    @classmethod
    def around(cls, frame: Frame, face: Window, sides: float) -> View:
        """For faces of this window's size and roll, in a square that is `sides` of the window across."""
        size = CELL * round(sides * WINDOW_PIXELS / CELL)
        region = face.scaled(size / WINDOW_PIXELS)
        return cls(region, frame.grey(region, size))


class Hit(NamedTuple):
    score: float
    """The SVM's score: about 1 for the person and -1 for anything else."""
    points: Floats
    """(68, 2) in the frame; rough."""
    tree: int
    features: Floats


@dataclass(frozen=True)
class PersonDetector:
    trees: tuple[Tree, ...]

    def hits(self, view: View, count: int = 1) -> list[Hit]:
        """The best `count` placements of each tree."""
        seen = feature_map(view.image)
        return [
            Hit(score, view.region.to_frame(tree.points(cells), len(view.image)), index, tree.features(seen, cells))
            for index, tree in enumerate(self.trees)
            for score, cells in tree.best(seen, count)
        ]

    def search(self, frame: Frame, faces: Iterable[Window], sides: float, enough: float) -> Hit:
        """The best hit around some guesses of the face's window. It stops at the first that scores `enough`."""
        hits: list[Hit] = []
        for face in faces:
            hits += self.hits(View.around(frame, face, sides))
            if max(hit.score for hit in hits) >= enough:
                break
        return max(hits, key=lambda hit: hit.score)
