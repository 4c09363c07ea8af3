"""A result as one table: a row for each face, in order of frame and then id, taken a block at a time."""

from collections.abc import Iterator

import numpy as np

from facetrail.measures import exported_columns
from facetrail.result import Result
from facetrail.runtime.arrays import Mask
from facetrail.table import Faces, columns_of, gather

NOBODY = -1
_BLOCK_ROWS = 256  # keeps every intermediate array in the processor's cache


class Rows(Faces):
    """Everybody's faces, with their `ids`. A frame with no face has one blank row, of `NOBODY`."""

    @property
    def has_face(self) -> Mask:
        return np.asarray(self.ids != NOBODY)


def row_blocks(result: Result) -> Iterator[Rows]:
    """The table in blocks of whole frames. It has the columns of every default measure."""
    tables = [person.faces for person in result.people]
    columns = [*columns_of(tables).values(), *exported_columns(tables)]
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
        ids, parts = np.full(length, NOBODY), []
        for index in np.flatnonzero(cuts[:, block + 1] > cuts[:, block]):
            person, own = people[index], np.arange(*cuts[index, block : block + 2])
            here = person.frames[own] - frames[0]
            parts.append((next_row[here], person.faces, own))
            ids[next_row[here]] = person.id
            next_row[here] += 1
        rows = gather(length, columns, parts).changed(frames=np.repeat(frames, heights), ids=ids)
        yield Rows(length, rows.columns.values(), rows.get)
