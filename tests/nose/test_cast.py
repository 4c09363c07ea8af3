import numpy as np

from facetrail.geometry.plane import Window
from facetrail.nose.cast import cast_of
from facetrail.nose.survey import Chain, Glimpse
from facetrail.tracking.nose.quality import Measures, Quality

ANN, BOB, _ = np.eye(3)


def chain(frames, look=None, side=100, nose=True, **place):
    quality = Quality(Measures(1, 1, 1, 1, 1), np.ones(4) if nose else None, 0)
    glimpses = [Glimpse(frame, Window(0j, side), quality) for frame in frames]
    return Chain(glimpses, signatures=[] if look is None else [look], **place)


def frames_of(*chains):
    return [sorted(member.glimpses) for member in cast_of(list(chains))]


def test_people_are_ordered_by_size_times_time():
    assert frames_of(chain([0, 1, 2], ANN, side=50), chain([0, 1], BOB, side=80)) == [[0, 1], [0, 1, 2]]


def test_the_same_look_joins_unless_both_are_in_one_frame():
    assert frames_of(chain([0, 1], ANN), chain([7], ANN)) == [[0, 1, 7]]
    assert frames_of(chain([0, 1], ANN), chain([1], ANN)) == [[0, 1], [1]]


def test_a_face_without_landmarks_joins_only_the_one_whose_place_it_takes():
    first = chain([0, 1], ANN)
    assert frames_of(first, chain([2], follows=first, nearness=0.9)) == [[0, 1, 2]]
    assert frames_of(first, chain([2], follows=first, nearness=0.1)) == [[0, 1]]
    assert frames_of(first, chain([2], follows=first, nearness=0.9, nose=False)) == [[0, 1]]


def test_a_look_outweighs_a_place():
    ann, bob = chain([0, 1], ANN), chain([0, 1], BOB, side=50)
    assert frames_of(ann, bob, chain([2], ANN + 0.3 * BOB, follows=bob, nearness=1)) == [[0, 1, 2], [0, 1]]


def test_a_detection_that_seldom_shows_a_nose_is_nobody():
    assert frames_of(chain([0, 1]), chain([5, 6, 7, 8], nose=False)) == []
    assert frames_of(chain([0, 1, 2])) == [[0, 1, 2]]
