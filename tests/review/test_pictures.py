import threading
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.review.pictures import Frames
from facetrail.video.base import FrameReader
from tests.edits.builders import result

VIDEO = result(frames=range(100, 600)).video


def frames_of(megabytes, video=VIDEO):
    """The cache, over frames of this size, and the list of those that its caller had to decode."""
    decoded, caller = [], threading.current_thread()

    class Reader(FrameReader):
        def frame(self, index):
            assert index in self.known
            if threading.current_thread() is caller:
                decoded.append(index)
            return SimpleNamespace(index=index, nbytes=int(megabytes * 2**20))

    frames = Frames(SimpleNamespace(reader=Reader), video)
    decoded.clear()
    return closing(frames), decoded


@pytest.mark.parametrize("megabytes", [1.4, 12])
def test_after_a_jump_going_back_is_decoded_in_the_background(megabytes):
    cache, decoded = frames_of(megabytes)
    with cache as frames:
        assert [frames.get(index).index for index in range(550, 99, -1)] == list(range(550, 99, -1))
    assert decoded == list(range(551 - len(decoded), 551))
    assert len(decoded) < 20


def test_of_a_folder_of_images_only_the_wanted_one_is_read():
    cache, decoded = frames_of(1, replace(VIDEO, file_names=("a.png",) * 500))
    with cache as frames:
        for index in (300, 299, 400):
            frames.get(index)
    assert decoded == [300, 299, 400]


@settings(max_examples=40)
@given(st.sampled_from([2, 40, 300]), st.lists(st.integers(-15, 15) | st.integers(-500, 500), max_size=30))
def test_any_walk_gives_its_frames_in_bounded_memory(megabytes, moves):
    index = 100
    with frames_of(megabytes)[0] as frames:
        for move in moves:
            index = min(max(index + move, 100), 599)
            assert frames.get(index).index == index
    assert len(frames._kept) <= max(256 // megabytes, 1)
