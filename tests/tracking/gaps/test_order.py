from dataclasses import replace
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.plane import Window
from facetrail.result import Step
from facetrail.tracking.gaps.order import Gap, gaps_of, gaps_to_search, search_gap
from facetrail.tracking.observations import head_only
from tests.edits.builders import result

FRAMES = range(10, 50)
frame_sets = st.sets(st.sampled_from(FRAMES), min_size=1)


@given(frame_sets, st.sets(st.sampled_from(FRAMES[1:]), max_size=4))
def test_gaps_are_the_missing_frames_of_the_shots_in_which_the_person_is_seen(seen, cuts):
    def shot(frame):
        return sum(cut <= frame for cut in cuts)

    video = replace(result(frames=FRAMES).video, cuts=tuple(sorted(cuts)))
    gaps = list(gaps_of(dict.fromkeys(seen), video))
    expected = [frame for frame in FRAMES if frame not in seen and shot(frame) in map(shot, seen)]
    assert [frame for gap in gaps for frame in gap.frames] == expected
    for frames, before, after in gaps:
        assert before == (frames.start - 1 in seen and frames.start not in cuts)
        assert after == (frames.stop in seen and frames.stop not in cuts)


@given(frame_sets)
def test_a_search_starts_from_known_frames_and_finds_all_that_joins_the_ends(visible):
    known = {9, 50}

    def attempt(frame, neighbour):
        assert neighbour in known and frame not in known
        known.update(visible & {frame})
        return frame in visible

    search_gap(Gap(FRAMES, True, True), attempt)
    assert not any(
        frame - 1 in known or frame + 1 in known for frame in visible - known if min(frame - 9, 50 - frame) == 1
    )
    assert all(
        frame in known for frame in visible if set(range(10, frame)) <= visible or set(range(frame, 50)) <= visible
    )


def walking(frames, start, pace):
    return {frame: head_only(Window(start + pace * (frame - frames[0]), 20), Step.NOSE) for frame in frames}


def test_nobody_is_searched_for_where_they_walked_out_of_the_picture():
    video = result(frames=range(100)).video
    track = walking(range(10), 20 + 20j, -2) | walking(range(50, 100), 20 + 20j, 0)
    assert list(gaps_to_search(track, video, video.frames)) == [Gap(range(10, 50), False, True)]


@given(st.sets(st.integers(0, 1999), min_size=1, max_size=12), st.sets(st.integers(1, 1999), max_size=5))
def test_every_end_of_a_gap_is_searched_from_in_one_stretch_however_the_video_is_cut_up(seen, bounds):
    video, track = result(frames=range(2000)).video, walking(sorted(seen), 20 + 20j, 0)
    stretches = [range(*pair) for pair in pairwise([0, *sorted(bounds), 2000])]
    ends = [end for stretch in stretches for gap in gaps_to_search(track, video, stretch) for end in gap.ends]
    assert sorted(ends) == sorted(end for gap in gaps_of(track, video) for end in gap.ends)
