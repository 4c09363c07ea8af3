import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.edits.kinds import Absent, Correct, Delete, Merge, Rename, Split, Uncorrect
from facetrail.errors import InputError
from facetrail.result import Step
from facetrail.store import ConflictError, ResultFile, load_result, save_result
from tests.edits.builders import FRAMES, assert_same, face, person, result

LEFT, RIGHT, FAR = 100, 300, 500


@pytest.fixture
def file(tmp_path):
    save_result(result(person(0, LEFT), person(1, RIGHT, range(30)), person(2, RIGHT, range(40, 60))), tmp_path / "r")
    return ResultFile(tmp_path / "r")


def spans(state):
    return {one.id: one.frames.tolist() for one in state.people}


def test_a_correction_is_kept_exactly(file):
    given = face(LEFT + 1.2345, 7)
    file.edit([Correct(0, 7, given, pinned=(8, 30), hidden=(0,))])
    corrected = load_result(file.path).person(0)
    np.testing.assert_array_equal(corrected.points[7], given)
    assert corrected.point_confidence[7, [0, 1, 8]].tolist() == [0, 0.75, 1]
    assert np.flatnonzero(corrected.steps == Step.CORRECTED).tolist() == [7]
    assert corrected.boxes[7, 0] == given[:, 0].min()
    assert corrected.pose[7, 2] > 100
    file.edit([Uncorrect(0, 7)])
    np.testing.assert_array_equal(load_result(file.path).person(0).points[7], face(LEFT, 7))


@pytest.mark.parametrize("pinned", [{8, 30}, np.array([8, 30]), np.isin(np.arange(68), [8, 30])])
def test_numbers_of_any_type_come_back_from_the_file(file, pinned):
    file.edit([Correct(np.int64(0), np.float64(7), face(LEFT + 1), pinned)])
    assert np.flatnonzero(load_result(file.path).person(0).point_confidence[7] == 1).tolist() == [8, 30]


def test_no_edits_make_no_step_of_undo(file):
    assert file.edit([]).head.actions == 0


def test_people_are_named_split_merged_deleted_and_added(file):
    file.edit([Rename(2, "Bo"), Merge(2, 1), Absent(1, 10, 45), Split(0, 50), Delete(0), Correct(4, 5, face(FAR))])
    state = load_result(file.path)
    assert spans(state) == {1: [*range(10), *range(45, 60)], 3: [*range(50, 60)], 4: [5]}
    assert state.person(1).name == "Bo"


def test_an_absence_stays_with_its_frames_and_gives_way_to_the_faces_of_a_merge(file):
    def absences(*edits):
        state = file.edit(edits).state
        return {one: [(span.start, span.stop) for span in state.tracks[one].absent] for one in state.ids}

    assert absences(Absent(0, 5, 10), Absent(0, 50, 55), Split(0, 30)) == {0: [(5, 10)], 1: [], 2: [], 3: [(50, 55)]}
    assert absences(Absent(1, 25, 50), Absent(2, 0, 27), Merge(2, 1))[1] == [(25, 40), (25, 27)]


@pytest.mark.parametrize("name", ["Anne\u00admarie", "\U0001faea", "\U0001f469\u200d\U0001f52c", "Jos\u00e9\u00a0II"])
def test_any_one_line_of_text_is_a_name_and_messages_use_it(file, name):
    file.edit([Rename(0, name)])
    with pytest.raises(InputError, match=f"{name} and Person 1 each"):
        file.edit([Merge(0, 1)])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Merge(0, 1), "each have a face of their own in 30 frames"),
        (Merge(0, 0), "themselves"),
        (Split(2, 40), "both before"),
        (Rename(9, "x"), "no person 9"),
        (Rename(0, "two\nlines"), "one line"),
        (Absent(0, 5, 5), "no frames"),
        (Uncorrect(0, 5), "no correction"),
        (Correct(0, FRAMES, face(LEFT)), "not among the tracked"),
        (Correct(0, 0, face(np.nan)), "68 points"),
        (Correct(0, 0, face(LEFT)[:5]), "68 points"),
        (Correct(0, 0, face(LEFT) * 0), "one line"),
        (Correct(0, 0, face(LEFT), pinned=(68,)), "numbered"),
        (Correct(0, 0, face(LEFT), pinned=(8.5,)), "numbered"),
        (Split(0, 20.5), "frame must be a whole number"),
        (Absent(0, -1, 5), "start must be a whole number"),
        (Rename(0, None), "text"),
    ],
)
def test_a_senseless_edit_is_refused_with_all_of_its_action(file, edit, message):
    before = file.path.read_bytes()
    with pytest.raises(InputError, match=message):
        file.edit([Rename(1, "x"), edit])
    assert file.path.read_bytes() == before
    assert file.read().state.tracks[1].name == ""


def test_a_stale_revision_is_refused(file):
    seen = file.read().head.revision
    ResultFile(file.path).edit([Rename(0, "first")], seen)
    for change in (lambda: file.edit([Rename(0, "second")], seen), lambda: file.undo(seen)):
        with pytest.raises(ConflictError):
            change()
    assert file.read().state.tracks[0].name == "first"


ids, frames = st.integers(0, 4), st.integers(0, FRAMES - 1)
edits = st.one_of(
    st.builds(Absent, ids, frames, frames),
    st.builds(Split, ids, frames),
    st.builds(Merge, ids, ids),
    st.builds(Delete, ids),
    st.builds(Rename, ids, st.sampled_from(["Ada", "Bo"])),
    st.builds(
        lambda who, frame: Correct(who, frame, face([LEFT, RIGHT, RIGHT, FAR, FAR][who] + 2, frame)), ids, frames
    ),
)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(edits, max_size=8))
def test_undo_and_redo_retrace_every_state_across_restarts(tmp_path_factory, edits):
    path = tmp_path_factory.mktemp("undo") / "r"
    states = [save_result(result(person(0, LEFT), person(1, RIGHT, range(30)), person(2, RIGHT, range(40, 60))), path)]
    for edit in edits:
        try:
            states.append(ResultFile(path).edit([edit]).state.result())
        except InputError:
            continue
    for state in states[-2::-1]:
        assert_same(ResultFile(path).undo().state.result(), state)
    for state in states[1:]:
        assert_same(ResultFile(path).redo().state.result(), state)
    with pytest.raises(InputError, match="nothing to redo"):
        ResultFile(path).redo()


class TestTrackingAgain:
    @pytest.fixture
    def edited(self, file):
        file.edit([Correct(0, 7, face(LEFT + 3, 7)), Correct(1, 35, face(RIGHT, 35)), Rename(0, "Ada")])
        file.edit([Merge(2, 1), Absent(0, 20, 25), Split(0, 50)])
        file.edit([Correct(4, 10, face(FAR, 10)), Correct(4, 12, face(FAR, 12))])
        return file

    @staticmethod
    def renumbered():
        return result(person(0, RIGHT + 1, range(40, 60)), person(1, RIGHT + 1, range(30)), person(2, LEFT + 1))

    @staticmethod
    def assert_all_edits(state):
        assert sorted(spans(state).values()) == [
            [*range(30), 35, *range(40, 60)],
            [*range(20), *range(25, 50)],
            [10, 12],
            [*range(50, 60)],
        ]
        assert state.person(2).name == "Ada"
        np.testing.assert_array_equal(state.points(2)[7], face(LEFT + 3, 7))

    def test_edits_find_their_people_under_new_ids(self, edited):
        self.assert_all_edits(save_result(self.renumbered(), edited.path))

    def test_edits_outside_a_shorter_span_sleep_and_come_back(self, edited):
        short = save_result(result(person(0, LEFT, range(15, 30)), frames=range(15, 30)), edited.path, overwrite=True)
        assert spans(short) == {0: [*range(15, 20), *range(25, 30)]}
        assert short.person(0).name == "Ada"
        self.assert_all_edits(save_result(self.renumbered(), edited.path))

    def test_edits_of_people_who_were_left_out_sleep_and_come_back(self, edited):
        one = save_result(result(person(0, RIGHT, range(30)), person=1), edited.path, overwrite=True)
        assert spans(one) == {0: [*range(30), 35]}
        self.assert_all_edits(save_result(self.renumbered(), edited.path))

    def test_a_correction_stays_when_the_face_is_no_longer_found(self, edited):
        state = save_result(result(), edited.path)
        assert sorted(spans(state).values()) == [[7], [10, 12], [35]]

    def test_an_open_editor_goes_on(self, edited):
        seen = edited.undo().head.revision
        save_result(self.renumbered(), edited.path)
        with pytest.raises(ConflictError):
            edited.edit([Delete(0)], seen)
        self.assert_all_edits(edited.redo().state.result())

    def test_a_deleted_person_stays_deleted_but_takes_no_one_with_them(self, file):
        file.edit([Delete(1)])
        assert spans(save_result(self.renumbered(), file.path)).keys() == {0, 2}
        joined = result(person(0, RIGHT, [*range(30), *range(40, 60)]))
        assert spans(save_result(joined, file.path)) == {0: [*range(40, 60)]}

    @pytest.mark.parametrize("removal", [Delete(1), Absent(1, 0, FRAMES)])
    def test_a_removal_spares_the_corrections_of_somebody_now_joined(self, tmp_path, removal):
        """Two people take turns on screen, and the new tracking takes them for one."""
        kept, removed = range(15, 45), [*range(15), *range(45, 60)]
        save_result(result(person(0, LEFT, kept), person(1, LEFT, removed)), tmp_path / "r")
        ResultFile(tmp_path / "r").edit([Correct(0, 30, face(LEFT + 3, 30)), removal])
        state = save_result(result(person(0, LEFT)), tmp_path / "r")
        assert spans(state) == {0: list(kept)}
        np.testing.assert_array_equal(state.points(0)[30], face(LEFT + 3, 30))

    def test_a_long_deleted_track_goes_to_its_last_frame(self, tmp_path):
        def tracked(x):
            return result(person(0, x, [*range(2501), *range(3000, 5000)]), frames=range(5000))

        save_result(tracked(LEFT), tmp_path / "r")
        ResultFile(tmp_path / "r").edit([Delete(0)])
        assert save_result(tracked(LEFT + 1), tmp_path / "r").people == ()


def test_a_face_with_every_point_hidden_has_no_confidence(file):
    state = file.edit([Correct(0, 7, face(LEFT), hidden=range(68)), Correct(0, 8, face(LEFT), hidden=range(17))]).state
    assert state.person(0).confidence[6:9].tolist() == state.confidence(0)[6:9].tolist() == [0.75, 0, 0.75]
    assert file.edit([Correct(0, 8, face(LEFT))]).state.person(0).confidence[8] == 1


def test_a_pinned_point_beyond_the_frame_is_hidden(file):
    outside = face(0)[:, 0] <= -0.5
    corrected = file.edit([Correct(0, 7, face(0))]).state.person(0)
    assert corrected.point_confidence[7].tolist() == corrected.visibility[7].tolist() == (1 - outside).tolist()
    assert 0.4 < corrected.confidence[7] == pytest.approx(1 - outside.mean())
