from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.geometry.plane import Window
from facetrail.result import Step
from facetrail.settings import Settings
from facetrail.tracking.linking.attire import attire_evidence, attire_of
from facetrail.tracking.linking.likeness import Describer, looks_in
from facetrail.tracking.linking.linker import Linker
from facetrail.tracking.linking.places import continuations, seats
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Appraisal, Observation, head_only
from facetrail.tracking.portraits import best_frame
from facetrail.video.frame import Frame
from tests.formats.results import result
from tests.support.clips import collins, hopper, place
from tests.support.faces import new_store, shots

STORE = new_store()


@cache
def seen(portrait, x):
    ((frame, face),) = shots([place(x, 120, 80)], portrait)
    return STORE.add(face, Step.GENERIC), Appraisal(look=load_models(Settings()).look_at(frame, face.window))


def track(portrait, frames, x=160):
    observation, appraisal = seen(portrait, x)
    return {frame: observation._replace(appraisal=Appraisal() if frame % 6 else appraisal) for frame in frames}


def heads(frames, x=160):
    return {frame: head_only(Window(complex(x, 120), 110), Step.NOSE) for frame in frames}


def video(*cuts):
    return replace(result(frames=200).video, cuts=cuts)


def linker(*cuts):
    return Linker(video(*cuts), STORE, load_models(Settings()).identity)


def spans(people):
    return sorted((min(track), max(track), len(track)) for track in people)


def test_people_who_swap_places_at_a_cut_keep_their_identities():
    tracklets = [
        track(hopper(), range(40), 100),
        track(collins(), range(30), 220),
        track(collins(), range(40, 65), 100),
        track(hopper(), range(40, 80), 220),
    ]
    assert spans(linker(40).link(tracklets)) == [(0, 64, 55), (0, 79, 80)]


def test_twins_in_one_frame_are_two_people_and_a_third_goes_to_neither():
    twins = [track(hopper(), range(30), 100), track(hopper(), range(30), 220)]
    people = linker(60).link([*twins, track(hopper(), range(60, 90))])
    assert spans(people) == [(0, 29, 30), (0, 29, 30), (60, 89, 30)]


def test_a_tracklet_that_slides_onto_another_person_is_split_there():
    tracklet = track(hopper(), range(53)) | track(collins(), range(53, 100))
    assert spans(linker().link([tracklet])) == [(0, 52, 53), (53, 99, 47)]


def test_a_place_links_within_a_shot_and_never_across_a_cut():
    parts = [track(hopper(), range(30)), heads(range(32, 60))]
    assert [len(linker(*cuts).link(parts)) for cuts in ((), (31,))] == [1, 2]
    assert not continuations([parts[0], heads(range(32, 60), x=400)], video())


def test_a_merge_that_is_likely_but_not_sure_is_suggested():
    people = {3: track(hopper(), range(30)), 5: heads(range(120, 150)), 8: track(collins(), range(180, 200))}
    pairs = {merge[:2]: merge.probability for merge in linker(170).likely_merges(people)}
    assert 0.5 < pairs[3, 5] < 0.92 and (3, 8) not in pairs


def test_a_returning_set_up_has_seats_and_a_photo_has_none():
    first = track(hopper(), range(30))
    assert seats([first, track(hopper(), range(60, 90)), track(hopper(), range(120, 150), 60)]).keys() == {(0, 1)}
    assert not seats([first, track(hopper(), [60])])


def test_two_who_take_turns_in_one_seat_stay_two_though_they_look_a_bit_alike(monkeypatch):
    evidence, scene = Describer.evidence, seen(hopper(), 160)[1].look.scene
    monkeypatch.setattr(Describer, "evidence", lambda *arguments: np.maximum(evidence(*arguments), 2))
    turns = [track((hopper(), hopper(), collins(), collins())[at % 4], range(24 * at, 24 * at + 24)) for at in range(8)]
    for one in turns:
        for frame, look in looks_in(one).items():
            one[frame] = one[frame]._replace(appraisal=Appraisal(look=look._replace(scene=scene)))
    assert [len(person) for person in linker(*range(24, 192, 24)).link(turns)] == [96, 96]


def test_one_missed_cut_does_not_join_two_who_are_often_seen(monkeypatch):
    evidence = Describer.evidence
    monkeypatch.setattr(Describer, "evidence", lambda *arguments: np.maximum(evidence(*arguments), 0))
    monkeypatch.setattr("facetrail.tracking.linking.linker.seats", lambda tracks: {})
    turns = [track((hopper(), collins())[at % 2], range(6 * at, 6 * at + 6)) for at in range(32)]
    cuts = [cut for cut in range(6, 192, 6) if cut != 96]
    assert [len(person) for person in linker(*cuts).link(turns)] == [96, 96]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 25), st.integers(1, 5)), max_size=7))
def test_linking_keeps_every_face_and_never_joins_the_two(stays):
    tracklets = [track(hopper() if who else collins(), range(6 * at, 6 * (at + long))) for who, at, long in stays]
    people = linker().link(tracklets)
    assert sum(map(len, people)) == sum(map(len, tracklets))
    assert all(len({face.slot for face in person.values()}) == 1 for person in people)


def worn(colour, face_y=60):
    image = np.full((240, 320, 3), 120, np.uint8)
    image[110:] = colour
    return attire_of(Frame.from_rgb(image), Window(complex(160, face_y), 100 + 0j)) * np.float32([[1], [0]])


def test_clothes_count_for_and_against_unless_they_are_out_of_view():
    weights, teal = load_models(Settings()).identity.weights, worn((40, 170, 180))
    others = np.array([worn((45, 160, 172)), worn((150, 30, 70)), worn((40, 170, 180), face_y=200)])
    ((same, different, unseen),) = attire_evidence(teal[None], others, weights["attire"])
    assert same > 0.5 and different < -1 and unseen == pytest.approx(0)


def test_the_best_frame_is_the_best_of_those_with_sure_points():
    errors_and_qualities = [(1.5, 0.0), (1.6, 0.5), (1.55, 0.4), (3.0, 0.9)]
    faces = {
        frame: Observation(frame, None, expected_error, 1, Appraisal(quality))
        for frame, (expected_error, quality) in enumerate(errors_and_qualities)
    }
    assert best_frame(faces, list(faces)) == 1
