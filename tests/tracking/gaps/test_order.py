from dataclasses import replace
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from facetrail.tracking.gaps.order import Gap, gaps_of, search_gap, sparse_frames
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


def test_sparse_frames_keep_away_from_sightings():
    frames = sparse_frames(dict.fromkeys(range(400, 600)), SimpleNamespace(frames=range(1000)), 4)
    assert len(frames) == 4
    assert frames[0] < 374 and frames[-1] > 625
    assert not any(374 < frame < 625 for frame in frames)


@given(st.sets(st.sampled_from(FRAMES)), st.booleans(), st.booleans())
def test_the_open_parts_of_a_gap_are_its_missing_frames_and_know_their_ends(found, before, after):
    known = found | {9} if before else found
    known = known | {50} if after else known
    parts = Gap(FRAMES, before, after).open_parts(dict.fromkeys(found))
    assert [frame for part in parts for frame in part.frames] == [frame for frame in FRAMES if frame not in found]
    for part in parts:
        assert (part.seen_before, part.seen_after) == (part.frames.start - 1 in known, part.frames.stop in known)


def test_a_long_gap_is_worked_on_from_each_end_once():
    assert Gap(FRAMES, True, True).halves() == [Gap(FRAMES, True, True)]
    early, late = Gap(range(10, 900), True, True).halves()
    assert (early.ends, late.ends) == ([(9, 1)], [(900, -1)])
    track = dict.fromkeys([10, 11, 14])
    assert late.untouched(track).open_parts(track) == [Gap(range(15, 900), False, True)]
