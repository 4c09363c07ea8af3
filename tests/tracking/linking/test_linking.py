import pytest

from facetrail.geometry.crop import mirrored
from facetrail.networks.identity import GradientMeasure
from facetrail.tracking.linking.linker import best_frame, link
from facetrail.tracking.observations import Appraisal, Observation
from tests.support.clips import collins, hopper, place, sway
from tests.support.faces import new_store, shots, stored

MEASURE = GradientMeasure()


def faces(portrait, count=40, x=160):
    return [face for _, face in shots(sway(count, x), portrait)]


def spans(people):
    return sorted((min(track), max(track), len(track)) for track in people)


def test_a_mirror_image_has_the_same_signature():
    aligned = next(shots([place(160, 120, 80)]))[1].aligned()
    assert MEASURE.signature(*mirrored(*aligned)) == pytest.approx(MEASURE.signature(*aligned), abs=1e-3)


def test_people_who_swap_places_at_a_cut_keep_their_identities():
    store = new_store()
    tracklets = [
        stored(faces(hopper(), x=100), store),
        stored(faces(collins(), 30, x=220), store),
        stored(faces(collins(), 25, x=100), store, 40),
        stored(faces(hopper(), x=220), store, 40),
    ]
    assert spans(link(tracklets, store, [40], MEASURE)) == [(0, 64, 55), (0, 79, 80)]


def test_twins_in_one_frame_are_two_people():
    store = new_store()
    tracklets = [stored(faces(hopper(), x=100), store), stored(faces(hopper(), x=220), store, 39)]
    assert len(link(tracklets, store, [], MEASURE)) == 2


def test_a_tracklet_that_slides_onto_another_person_is_split_there():
    store = new_store()
    assert spans(link([stored(faces(hopper(), 53) + faces(collins(), 47), store)], store, [], MEASURE)) == [
        (0, 52, 53),
        (53, 99, 47),
    ]


def test_no_tracklets_are_no_people():
    assert link([], new_store(), [], MEASURE) == []


def test_the_best_frame_is_the_best_of_those_with_sure_points():
    errors_and_qualities = [(1.5, 0.0), (1.6, 0.5), (1.55, 0.4), (3.0, 0.9)]
    track = {
        frame: Observation(frame, None, expected_error, 1, Appraisal(quality))
        for frame, (expected_error, quality) in enumerate(errors_and_qualities)
    }
    assert best_frame(track, list(track)) == 1
