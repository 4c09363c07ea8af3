from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from facetrail.video.cache import FrameCache, PassedFrames
from facetrail.video.source import FrameReader


class CountingReader(FrameReader):
    def __init__(self, count):
        super().__init__(range(count), 0)
        self.decoded = []

    def frame(self, index):
        self.decoded.append(index)
        return SimpleNamespace(index=index, nbytes=10)


def passed(frames):
    held = PassedFrames()
    for frame in frames:
        held.add(frame)
    return held.frames


visits = st.lists(st.tuples(st.integers(0, 99), st.sampled_from([-1, 1])), max_size=6)


@given(st.lists(st.tuples(st.lists(st.integers(-20, 120), min_size=1), visits), max_size=6), st.integers(1, 400))
def test_the_right_frame_comes_whatever_was_expected_and_however_small_the_cache(items, room):
    reader, got = CountingReader(100), []
    with patch("facetrail.video.cache._MOST_BYTES", room):
        cache = FrameCache(reader, 10, passed([reader.frame(99)]))
        cache.for_each(items, lambda item: item[0], lambda item: got.extend(cache.get(*at).index for at in item[1]))
    assert got == [index for _, wanted in sorted(items, key=lambda item: max(item[0])) for index, _ in wanted]


@given(st.lists(st.lists(st.integers(0, 98), min_size=1), max_size=6))
def test_needed_frames_are_decoded_once_and_in_order_however_they_interleave(items):
    reader = CountingReader(100)
    cache = FrameCache(reader, 10, passed([reader.frame(99)]))
    cache.for_each(items, list, lambda item: [cache.get(index, -1) for index in item])
    assert reader.decoded == [99, *sorted({index for item in items for index in item})]


def test_a_short_video_is_not_decoded_again():
    reader = CountingReader(100)
    cache = FrameCache(reader, 10, passed(reader.read(0, 100)))
    cache.for_each([[-3, 5], [90, 105]], list, lambda item: [cache.get(index) for index in range(100)])
    assert reader.decoded == list(range(100))


@given(visits, st.integers(1, 400))
def test_a_walk_gets_the_right_frames_however_small_the_cache(starts, room):
    reader = CountingReader(100)
    with patch("facetrail.video.cache._MOST_BYTES", room):
        cache = FrameCache(reader, 10, passed([reader.frame(99)]))
        for start, way in starts:
            walk = range(100)[start::way][:30]
            assert [cache.along(index, way).index for index in walk] == list(walk)
