"""A result as one table: a row for each face, in order of frame and then id, taken a block at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from facetrail.geometry.markup import POINT_COUNT
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Integers, Mask

NOBODY = -1
_BLOCK_ROWS = 256  # keeps every intermediate array in the processor's cache
MEASURE_SHAPES = {
    "points": (POINT_COUNT, 2),
    "point_confidence": (POINT_COUNT,),
    "confidence": (),
    "pose": (6,),
    "boxes": (4,),
}


@dataclass(frozen=True, eq=False)
class Rows:
    """As `Person`, but for everybody. A frame with no face has one row, of `NOBODY`, in which all is NaN."""

    frames: Integers
    ids: Integers
    points: Floats
    point_confidence: Floats
    confidence: Floats
    pose: Floats
    boxes: Floats
    irises: Floats

    @property
    def has_face(self) -> Mask:
        return np.asarray(self.ids != NOBODY)

    @property
    def has_points(self) -> Mask:
        return np.isfinite(self.points[:, 0, 0])


def hidden_points(point_confidence: Floats) -> Mask:
    """The points that a user marked as hidden, or that lie beyond the frame: only they have a confidence of 0."""
    return np.asarray(point_confidence == 0)


def row_blocks(result: Result, irises: Mapping[int, Floats] | None = None) -> Iterator[Rows]:
    """The table in blocks of whole frames. `irises` has (n, 2, 2) centres for each person's id."""
    tracked = result.video.frames
    counts = np.zeros(len(tracked), np.int64)
    for person in result.people:
        counts[person.frames - tracked.start] += 1
    block_of_frame = (np.cumsum(np.maximum(counts, 1)) - 1) // _BLOCK_ROWS
    edges = np.r_[np.unique(block_of_frame, return_index=True)[1], len(tracked)] + tracked.start
    people = sorted(result.people, key=lambda person: person.id)
    cuts = np.array([np.searchsorted(person.frames, edges) for person in people]).reshape(len(people), len(edges))
    for block in range(len(edges) - 1):
        frames = np.arange(edges[block], edges[block + 1])
        heights = np.maximum(counts[frames - tracked.start], 1)
        next_row, length = np.cumsum(heights) - heights, heights.sum()
        arrays = {name: np.full((length, *shape), np.nan, np.float32) for name, shape in MEASURE_SHAPES.items()}
        ids, centres = np.full(length, NOBODY), np.full((length, 2, 2), np.nan, np.float32)
        for index in np.flatnonzero(cuts[:, block + 1] > cuts[:, block]):
            person, own = people[index], slice(*cuts[index, block : block + 2])
            here = person.frames[own] - frames[0]
            rows = next_row[here]
            next_row[here] += 1
            ids[rows] = person.id
            for name, array in arrays.items():
                array[rows] = getattr(person, name)[own]
            if irises is not None:
                centres[rows] = irises[person.id][own]
        yield Rows(np.repeat(frames, heights), ids, irises=centres, **arrays)
