import cv2
import numpy as np
import pytest

from facetrail.geometry.plane import box_centre, box_overlap
from facetrail.tracking.nose.tracker import Tracker
from tests.support.clips import film, place, sway
from tests.tracking.nose.scenes import box_of, frames_of, nose_box_of


def track(frames, box):
    tracker = Tracker(frames[0], box)
    return [tracker.step(frame) for frame in frames[1:]]


@pytest.mark.parametrize("region", [nose_box_of, box_of])
@pytest.mark.parametrize("direction", [1, -1])
def test_follows_a_nose_or_a_face_either_way(region, direction):
    places = sway(25)[::direction]
    estimates = track(frames_of(film(places)), region(places[0]))
    assert all(estimate.found for estimate in estimates)
    assert min(box_overlap(one.box, region(where)) for one, where in zip(estimates, places[1:], strict=True)) > 0.6


def test_follows_a_face_that_shrinks_to_20_pixels_while_the_light_fades():
    places = [place(120 + 2 * k, 120, 70 * 0.97**k) for k in range(42)]
    images = [cv2.convertScaleAbs(image, alpha=0.96**k) for k, image in enumerate(film(places))]
    last = track(frames_of(images), box_of(places[0]))[-1]
    assert last.found and box_overlap(last.box, box_of(places[-1])) > 0.55


def test_follows_jumps_of_a_whole_face_through_blur():
    places = [place(160, y, 40) for y in (120, 120, 160, 180, 140, 100, 70, 110)]
    images = [cv2.blur(image, (1, 11 if k else 1)) for k, image in enumerate(film(places))]
    for estimate, where in zip(track(frames_of(images), box_of(places[0])), places[1:], strict=True):
        assert estimate.found and np.linalg.norm(box_centre(estimate.box) - box_centre(box_of(where))) < 8


@pytest.mark.parametrize("region", [nose_box_of, box_of])
def test_reports_loss_while_the_person_is_gone_and_finds_them_again(region):
    places = [*sway(4), *[None] * 12, *sway(3)]
    found = [estimate.found for estimate in track(frames_of(film(places)), region(places[0]))]
    assert found == [where is not None for where in places[1:]]


def test_reports_loss_once_the_middle_leaves_the_frame():
    places = [place(250 + 8 * k, 120, 60) for k in range(25)]
    found = [estimate.found for estimate in track(frames_of(film(places)), box_of(places[0]))]
    assert all(found[:5]) and not any(found[10:])


def test_runs_repeat_exactly_and_a_fork_learns_by_itself():
    places = sway(14)
    frames = frames_of(film(places))
    tracker = Tracker(frames[0], box_of(places[0]))
    fork = tracker.fork()
    for frame in frames:
        fork.step(frame)
    for frame, again in zip(frames[1:], track(frames, box_of(places[0])), strict=True):
        box, score = tracker.step(frame)
        assert np.array_equal(box, again.box) and score == again.score


def test_other_frames_teach_looks_that_the_first_lacks():
    upright, upside_down = place(160, 120, 70), place(160, 120, 70, 180)
    first, other = frames_of(film([upright, upside_down]))
    alone = Tracker(first, box_of(upright)).step(other)
    taught = Tracker(first, box_of(upright), [(other, box_of(upside_down))]).step(other)
    assert taught.found and taught.score > alone.score + 1
