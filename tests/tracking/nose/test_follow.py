import cv2
import numpy as np

from facetrail.geometry.plane import box_centre, box_overlap
from facetrail.tracking.nose.follow import Clues, NoseFollower
from facetrail.tracking.nose.surroundings import fill_from_surroundings
from tests.support.clips import film, place, sway
from tests.tracking.nose.scenes import box_of, frames_of, nose_box_of, nose_middle


def follow(places, starts, cuts=(), **clues):
    """Each frame's overlap with the true box; NaN where nothing is reported, and 0 for a box on nothing."""
    frames, known = frames_of(film(places)), Clues({frame: box_of(places[frame]) for frame in starts}, **clues)
    follower = NoseFollower(lambda index, direction: frames[index], len(places), known, cuts)
    follower.follow()
    assert np.array_equal(np.isnan(follower.scores), np.isnan(follower.boxes).all(1))
    return box_overlap(follower.boxes, np.array([box_of(where or place(-99, -99, 1)) for where in places]))


def test_tracks_both_ways_from_the_best_frame():
    overlaps = follow(sway(20), starts=[12, 3])
    assert overlaps.min() > 0.7 and np.isclose(overlaps[12], 1) and overlaps[3] < 0.999


def test_starts_again_after_a_return_elsewhere_and_tracks_back_to_it():
    places = [*sway(6, 70, 120, 50), *[None] * 6, *sway(8, 250, 120, 70)]
    overlaps = follow(places, starts=[2, 18])
    assert np.isnan(overlaps[6:12]).all() and overlaps[:6].min() > 0.7 and overlaps[12:].min() > 0.7


def test_never_tracks_across_a_cut():
    overlaps = follow(sway(12), starts=[5], cuts=[3, 9])
    assert np.isfinite(overlaps).tolist() == [3 <= frame < 9 for frame in range(12)]


def test_a_run_that_meets_somebody_else_is_taken_back_to_where_it_was_last_confirmed():
    places = sway(14)
    overlaps = follow(places, starts=[0, 5], rivals={10: [box_of(places[10])]})
    assert np.isfinite(overlaps).tolist() == [frame <= 5 for frame in range(14)]


def test_no_start_gives_no_boxes():
    assert np.isnan(follow(sway(3), starts=[])).all()


def test_the_error_of_the_first_detection_is_voted_out_unless_a_user_gave_it():
    places = sway(16)
    frames, truth = frames_of(film(places)), np.array([box_of(where) for where in places])
    starts = {8: truth[8] + [12, 0, 0, 0]} | {frame: truth[frame] for frame in (0, 4, 12)}
    for is_exact, error in ((False, 0), (True, 12)):
        follower = NoseFollower(lambda index, direction: frames[index], 16, Clues(starts, is_exact=is_exact))
        follower.follow()
        assert abs((box_centre(follower.boxes) - box_centre(truth))[:, 0].mean() - error) < 2


def test_the_face_carries_a_nose_that_is_hidden():
    places = sway(20)
    images = list(film(places))
    for image, where in zip(images[6:14], places[6:14], strict=True):
        cv2.circle(image, nose_middle(where).astype(int).tolist(), 24, (30, 30, 30), -1)
    frames, truth = frames_of(images), np.array([nose_box_of(where) for where in places])
    follower = NoseFollower(lambda index, direction: frames[index], 20, Clues({2: truth[2], 17: truth[17]}))
    follower.follow()
    assert np.isnan(follower.scores[6:14]).any()
    fill_from_surroundings(follower)
    assert np.linalg.norm(box_centre(follower.boxes) - box_centre(truth), axis=1).max() < 8


def test_only_the_run_from_a_start_counts_as_unbroken_from_it():
    places = [*sway(6, 70, 120, 50), *sway(8, 250, 120, 70)]
    frames, starts = frames_of(film(places)), {frame: box_of(places[frame]) for frame in (2, 11)}
    follower = NoseFollower(lambda index, direction: frames[index], len(places), Clues(starts))
    follower.follow()
    assert np.isfinite(follower.scores).all()
    assert follower.unbroken(range(3, 11)) == [3, 4, 5]
    assert follower.unbroken(range(10, 2, -1)) == [10, 9, 8, 7, 6]
