import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.edits.kinds import Absent, Correct, Delete, Split
from facetrail.edits.state import EditState
from facetrail.geometry.plane import as_complex, as_points
from facetrail.refitting.completion import complete_face, mean_face
from facetrail.refitting.lessons import taught
from facetrail.refitting.queue import frames_worth_a_look
from facetrail.table import join
from tests.edits.builders import face, person, result

COUNT = 300
TURNS = np.linspace(1, 2, COUNT)[:, None] * np.exp(1j * np.linspace(0, 2, COUNT))[:, None]
SURE = np.ones(COUNT)
ROWS = np.arange(25, COUNT, 50)


def placed(shapes):
    """The face grows and rolls through the video."""
    return as_points(shapes * TURNS + 200)


def errors_after(offsets, rows=ROWS, attitude=None, spoil=0, doubts=SURE):
    """(frames, 68) crop pixels, when the truth is `offsets` from the tracked points and `spoil` more at corrections."""
    shape = as_complex(mean_face())
    truth, attitude = placed(shape + offsets), np.zeros((COUNT, 4)) if attitude is None else attitude
    shown = truth[rows] + as_points(spoil * TURNS[rows])
    points = taught(placed(shape), attitude, np.arange(COUNT) > 0, rows, shown, np.ones((len(rows), 68)), doubts)
    return abs(as_complex(points - truth) / TURNS)


@pytest.mark.parametrize("rows", [ROWS, ROWS[:1]])
def test_an_offset_follows_size_and_roll(rows):
    offsets = np.zeros(68, complex)
    offsets[[8, 30]] = 9j, 3
    assert errors_after(offsets, rows).max() < 0.1


def test_an_offset_follows_pose():
    attitude = np.zeros((COUNT, 4))
    attitude[:, 0] = 1.5 * np.sin(np.arange(COUNT) / 19)
    offsets = np.zeros((COUNT, 68), complex)
    offsets[:, 0] = 2 * attitude[:, 0]
    assert errors_after(offsets, attitude=attitude)[:, 0].mean() < 0.25 * abs(offsets[:, 0]).mean()


def test_an_offset_of_one_moment_fades():
    errors = errors_after(0, spoil=np.where(ROWS == 25, 5, 0)[:, None]).mean(1)
    assert errors[25] == pytest.approx(5, abs=0.1)
    assert 3 < errors[26] < 5
    assert errors[60:].max() < 0.1


def test_a_shift_of_the_whole_face_teaches_only_if_it_is_seen_twice():
    assert errors_after(0, np.array([25, 26]), spoil=5)[60:].max() < 1
    assert errors_after(5, ROWS[:2]).max() < 0.1


def test_what_went_wrong_in_a_doubtful_frame_stays_there():
    covered = np.where(np.arange(68) >= 48, 6j, 0)
    errors = errors_after(0, ROWS[:1], spoil=covered, doubts=np.where(abs(np.arange(COUNT) - 25) < 3, 1.8, 1))[:, 50]
    assert errors[23:28].min() > 4
    assert np.delete(errors, range(23, 28)).max() < 0.5


@pytest.mark.parametrize("rows", [ROWS, ROWS[:1]])
def test_a_slip_of_the_tracker_teaches_nothing(rows):
    assert errors_after(0, rows, spoil=np.where(rows == 25, 25, 0)[:, None]).max() < 0.5


def state_of(*people):
    return EditState(result(*people), join([one.faces for one in people]))


def completed(moves):
    start, pins = face(100), np.full((68, 2), np.nan)
    for point, move in moves.items():
        pins[point] = start[point] + move
    return complete_face(state_of(person(0, 100)), 0, start, pins) - start


def test_a_small_move_bends_only_the_neighbours():
    moves = completed({48: (-1.5, 0)})
    assert -1.4 < moves[60, 0] < -0.4
    assert abs(moves[:48]).max() < 0.25


def test_a_few_far_moves_take_the_whole_face_along():
    moves = completed(dict.fromkeys((8, 36, 45), (15, -6)))
    assert np.abs(moves - (15, -6)).max() < 1.5


@given(st.dictionaries(st.integers(0, 67), st.tuples(*[st.integers(-300, 300)] * 2), max_size=5))
def test_pinned_points_stay_and_the_others_are_finite(moves):
    found = completed(moves)
    assert np.isfinite(found).all()
    for point, move in moves.items():
        np.testing.assert_allclose(found[point], move, atol=1e-4)


def test_the_queue_starts_clear_and_goes_to_each_trouble_once_before_any_twice():
    doubtful = person(0, 100)
    doubtful.confidence[:] = 0.95
    doubtful.confidence[10:15], doubtful.confidence[45:48] = 0.3, 0.5
    state = state_of(doubtful)
    clear, first, second, *_ = frames_worth_a_look(state, 0)
    assert (clear.reason, doubtful.confidence[clear.frame] > 0.9) == ("clear view", True)
    assert (first.frame in range(10, 15), second.frame in range(45, 48), first.reason) == (True, True, "doubtful fit")
    Correct(0, first.frame, face(100)).apply(state, 1)
    again = [look.frame for look in frames_worth_a_look(state, 0)]
    assert again[0] in range(45, 48)
    assert first.frame not in again


def test_the_queue_shows_the_edges_of_gaps_until_they_are_marked_absent():
    state = state_of(person(0, 100, [*range(20), *range(45, 60)]))
    assert {look.frame for look in frames_worth_a_look(state, 0) if look.reason == "face missing"} == {20, 44}
    Absent(0, 20, 45).apply(state, 1)
    assert "face missing" not in {look.reason for look in frames_worth_a_look(state, 0)}


@pytest.mark.parametrize("edits", [[], [Split(0, 10)], [Split(0, 10), Delete(2)], [Delete(1)]])
def test_the_queue_does_not_ask_for_a_face_that_someone_else_has_or_had(edits):
    state = state_of(person(0, 100, range(30)), person(1, 100, range(30, 60)))
    for key, edit in enumerate(edits):
        edit.apply(state, key)
    assert "face missing" not in {look.reason for one in state.ids for look in frames_worth_a_look(state, one)}
