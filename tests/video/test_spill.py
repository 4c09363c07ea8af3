import errno
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facetrail.video.cache import FrameCache
from facetrail.video.frame import JPEG_COLOURS, Frame
from facetrail.video.source import FrameReader
from facetrail.video.spill import Spill

BYTES = 6 * 8 + 2 * 3 * 4


def frame(index):
    """With planes that are views into wider rows, as a decoder's are."""
    y, u, v = np.random.default_rng(index).integers(256, size=(3, 6, 16), dtype=np.uint8)
    return Frame(index, index / 25, (y[:, :8], u[:3, :4], v[:3, :4]), JPEG_COLOURS, np.eye(2, 3), (8, 6))


def is_frame(got, index):
    same = map(np.array_equal, got.planes, frame(index).planes, strict=True)
    return all(same) and (got.index, got.timestamp) == (index, index / 25)


class CountingReader(FrameReader):
    decoded = 0

    def frame(self, index):
        self.decoded += 1
        return frame(index)


def walk_to_and_fro(folder):
    reader = CountingReader(range(60), 0)
    with patch("facetrail.video.cache._MOST_BYTES", 5 * BYTES):
        cache = FrameCache(reader, BYTES, folder=folder)
    way = [*range(60), *range(59, -1, -1), *range(60)]
    right = []
    cache.for_each([[0]], list, lambda _: right.extend(is_frame(cache.get(index), index) for index in way))
    assert right == [True] * len(way)
    return reader.decoded


@given(st.lists(st.integers(0, 9), max_size=25), st.integers(0, 5))
def test_the_frames_that_came_last_come_back_as_they_were(tmp_path_factory, indices, room):
    with patch("facetrail.video.spill._MOST_BYTES", room * BYTES):
        spill = Spill(tmp_path_factory.getbasetemp(), BYTES)
    for index in indices:
        spill.put(frame(index))
        assert (index in spill) == bool(room)
        assert all(is_frame(spill.get(held), held) for held in range(10) if held in spill)
    assert sum(index in spill for index in range(10)) == min(len(set(indices)), room)
    spill.close()


def test_work_that_overflows_the_memory_decodes_each_frame_once_and_leaves_no_file(tmp_path):
    assert walk_to_and_fro(tmp_path) == 60 < walk_to_and_fro(None)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_costs_only_time(tmp_path):
    with patch("facetrail.video.spill.TemporaryFile", side_effect=OSError(errno.ENOSPC, "full")):
        assert walk_to_and_fro(tmp_path) == walk_to_and_fro(None)
