from hypothesis import given
from hypothesis import strategies as st

from facetrail.tracking.walk import every_frame, walk


@given(st.sets(st.integers(0, 29)), st.integers(1, 5), st.sampled_from([range(30), range(29, -1, -1)]))
def test_a_walk_looks_at_each_frame_once_until_its_patience_runs_out(visible, patience, frames):
    looked = []

    def look(index, known):
        assert known == next((at for at in reversed(looked) if at in visible), frames.start - frames.step)
        looked.append(index)
        return index in visible and f"face {index}"

    found = list(walk(frames, look, every_frame(patience)))
    lost_at = "".join("+" if index in visible else "-" for index in frames).find("-" * patience)
    assert looked == list(frames if lost_at < 0 else frames[: lost_at + patience])
    assert found == [(index, f"face {index}") for index in looked if index in visible]


def test_distances_count_from_the_last_frame_in_which_the_face_was_found():
    found = walk(range(1, 99), lambda index, _: index in {3, 5, 6, 11, 15}, (1, 2, 5))
    assert [index for index, _ in found] == [5, 6, 11]
