"""A refit leaves well-tracked frames, and what the user decided, as they are."""

from dataclasses import replace

import numpy as np
import pytest

from facetrail import load_result, save_result, track
from facetrail.edits.kinds import Absent, Correct, Delete, Merge, Split, Uncorrect
from facetrail.refitting import refit
from facetrail.refitting.completion import mean_face_in
from facetrail.store import ResultFile
from facetrail.table import DOUBTFUL
from tests.edits.builders import assert_same
from tests.support.clips import encode, film, sway


def refitted(path, *edits):
    ResultFile(path).edit(edits)
    return refit(path)


def frames_of(result):
    return {person.id: person.frames.tolist() for person in result.people}


@pytest.fixture(scope="module")
def covered(tmp_path_factory):
    """A real miss: a patterned card hides the face in frames 15 to 24, and tracking finds no points there."""
    images = list(film(sway(40)))
    card = np.kron(np.random.default_rng(0).integers(0, 255, (10, 10, 3), np.uint8), np.ones((18, 18, 1), np.uint8))
    for image in images[15:25]:
        image[30:210, 70:250] = card
    result = track(encode(tmp_path_factory.mktemp("covered") / "covered.mp4", images))
    assert np.flatnonzero(np.isnan(result.points(0)[:, 0, 0])).tolist() == list(range(15, 25))
    return result


@pytest.mark.parametrize("pinned", [(), (30,), range(68)])
def test_a_box_without_a_face_moves_nothing_and_is_followed_only_once_accepted(covered, tmp_path, pinned):
    save_result(covered, tmp_path / "r")
    before, placeholder = covered.points(0), mean_face_in(np.array([130, 90, 80, 80]))
    after = refitted(tmp_path / "r", Correct(0, 15, placeholder, pinned))
    np.testing.assert_array_equal(np.delete(after.points(0), range(15, 25), 0), np.delete(before, range(15, 25), 0))
    person = after.person(0)
    added = person.take(person.has_points & np.isin(person.frames, range(15, 25)))
    assert added.frames.tolist() == list(range(15, 25 if len(pinned) == 68 else 16))
    assert (added.confidence[len(pinned) == 68 :] < DOUBTFUL).all()


@pytest.mark.parametrize("pinned", [(), range(68)])
def test_following_does_not_pass_over_good_faces(tracked, stored, pinned):
    """The box is drawn on the wrong face, in frames where that one was not tracked."""
    hopper = replace(tracked, people=(tracked.person(0),))
    save_result(hopper, stored)
    after = refitted(stored, Correct(0, 20, tracked.points(1)[20], pinned))
    np.testing.assert_array_equal(np.delete(after.points(0), 20, 0), np.delete(hopper.points(0), 20, 0))


@pytest.mark.parametrize("hidden", [(), (8,)])
def test_a_frame_with_nothing_pinned_teaches_nothing(tracked, stored, hidden):
    after = refitted(stored, Correct(0, 5, tracked.points(0)[5] + 1, pinned=(), hidden=hidden))
    np.testing.assert_array_equal(np.delete(after.points(0), 5, 0), np.delete(tracked.points(0), 5, 0))


def test_a_split_is_not_crossed_until_it_is_merged_again(tracked, stored):
    save_result(replace(tracked, people=(tracked.person(0).take(np.r_[:15, 30:40]),)), stored)
    after = refitted(stored, Split(0, 20), Correct(0, 14, tracked.points(0)[14]))
    assert frames_of(after) == {0: [*range(20)], 1: [*range(30, 40)]}
    assert frames_of(refitted(stored, Merge(1, 0))) == {0: [*range(40)]}


def test_deleted_faces_do_not_come_back(tracked, stored):
    after = refitted(stored, Split(0, 20), Delete(2), Correct(0, 19, tracked.points(0)[19]))
    assert frames_of(after)[0] == [*range(20)]
    assert frames_of(refitted(stored, Delete(1), Correct(3, 30, tracked.points(1)[30])))[3] == [30]


def test_a_face_drawn_in_an_absence_does_not_fill_it(tracked, stored):
    after = refitted(stored, Absent(0, 10, 30), Correct(0, 12, tracked.points(0)[12]))
    assert frames_of(after)[0] == [*range(10), 12, *range(30, 40)]


def test_a_drawn_person_outlasts_the_absence_of_the_drawn_frame_but_not_its_undoing(tracked, stored):
    save_result(replace(tracked, people=(tracked.person(0),)), stored)
    drawn = tracked.points(1)[20]
    assert frames_of(refitted(stored, Correct(1, 20, drawn, pinned=())))[1] == [*range(10, 40)]
    ResultFile(stored).edit([Correct(1, 20, drawn + 1), Absent(1, 20, 21)])
    left = load_result(stored)
    assert frames_of(left)[1] == [*range(10, 20), *range(21, 40)]
    for _ in range(2):
        assert_same(refit(stored), left)
    ResultFile(stored).undo()
    assert frames_of(refitted(stored, Uncorrect(1, 20))).keys() == {0}
