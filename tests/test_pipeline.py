import cv2
import numpy as np
import pytest
from PIL import Image

import facetrail
from facetrail.errors import InputError
from facetrail.result import Step
from facetrail.runtime import threads
from facetrail.settings import UserBox
from tests.support.clips import collins, encode, film, film_of, hopper, misfit, place, sway


def test_a_person_who_leaves_is_missing_and_returns_under_the_same_id(tmp_path):
    cast = {hopper(): sway(30, 110, 135) + [None] * 25 + sway(30, 370, 135, 64), collins(): sway(85, 240, 135, 60)}
    result = facetrail.track(encode(tmp_path / "a.mp4", film_of(cast, (480, 270))))
    staying, returning = result.people
    assert list(staying.frames) == list(range(85))
    assert list(returning.frames) == [*range(30), *range(55, 85)]
    assert misfit(returning.points, hopper(), [where for where in cast[hopper()] if where]).max() < 0.06
    assert np.isnan(result.points(1)[30:55]).all()
    assert cv2.imdecode(np.frombuffer(returning.portrait, np.uint8), cv2.IMREAD_COLOR).shape == (192, 192, 3)


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    """From frame 30 to 44, a board with a pattern covers the face below the forehead."""
    places, pattern = sway(70), cv2.resize(np.random.default_rng(1).integers(40, 200, (6, 12, 3), np.uint8), (130, 84))
    images = list(film(places))
    for image, where in zip(images[30:45], places[30:45], strict=True):
        x, y = round(where.centre.real), round(where.centre.imag)
        image[y - 40 : y + 44, x - 65 : x + 65] = pattern
    return encode(tmp_path_factory.mktemp("masked") / "a.mp4", images), places


def test_a_person_is_carried_through_a_cover_with_less_confidence(masked):
    path, places = masked
    (generic,), (full,) = facetrail.track(path, until="generic").people, facetrail.track(path).people
    assert set(generic.steps) == {Step.GENERIC}
    assert list(full.frames) == list(range(70))
    centres = full.boxes[:, :2] + full.boxes[:, 2:] / 2
    assert abs(centres @ [1, 1j] - [where.centre for where in places]).max() < 35
    assert misfit(full.points, hopper(), places)[full.confidence > 0.8].max() < 0.1
    assert not (full.mouth_visible[30:45] > 0.5).any()
    assert full.confidence[32:43].max() < full.confidence[:25].min()
    assert np.isnan(full.pose[~full.has_points]).all()


@pytest.mark.parametrize("options", [{}, {"retrain": True}])
def test_the_same_input_gives_the_same_result(masked, options):
    (one,), (other,) = (facetrail.track(masked[0], **options).people for _ in range(2))
    for name in one.columns:
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_one_core_gives_the_same_result_as_two(masked, duo_clip, monkeypatch):
    def people(cores):
        monkeypatch.setattr(threads, "usable_cores", lambda: cores)
        return [person for path in (masked[0], duo_clip.path) for person in facetrail.track(path).people]

    for one, other in zip(people(1), people(2), strict=True):
        assert one.portrait == other.portrait
        for name in one.columns:
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_raw_points_are_less_steady(solo_clip):
    def flicker(raw):
        (person,) = facetrail.track(solo_clip.path, raw=raw).people
        places = solo_clip.cast[hopper()]
        upright = [
            (points @ [1, 1j] - where.centre) / where.side for points, where in zip(person.points, places, strict=True)
        ]
        return np.sqrt((abs(np.diff(upright, axis=0)) ** 2).mean())

    assert flicker(raw=False) < 0.5 * flicker(raw=True)


def test_one_person_is_kept_by_id_or_by_photo(duo_clip, tmp_path):
    Image.fromarray(collins().image).save(tmp_path / "collins.png")
    for wanted in (1, tmp_path / "collins.png"):
        (person,) = facetrail.track(duo_clip.path, person=wanted).people
        assert (person.id, person.frames[0]) == (1, 10)


def test_a_person_who_is_not_there_is_an_error(solo_clip, tmp_path):
    Image.fromarray(collins().image).save(tmp_path / "collins.png")
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    for wanted, message in [
        (3, "no person 3"),
        (tmp_path / "collins.png", "nobody looks like"),
        (tmp_path / "blank.png", "no face"),
    ]:
        with pytest.raises(InputError, match=message):
            facetrail.track(solo_clip.path, person=wanted)


def test_a_box_finds_a_face_that_step_one_does_not(tmp_path):
    places = sway(40, width=50)
    path = encode(tmp_path / "a.mp4", film(places))
    assert facetrail.track(path, min_face=150).people == ()
    centre = places[20].centre
    (person,) = facetrail.track(
        path, min_face=150, boxes=(UserBox(20, centre.real - 25, centre.imag - 25, 50, 50),)
    ).people
    assert list(person.frames) == list(range(40))
    assert misfit(person.points, hopper(), places).max() < 0.06


def test_a_box_on_a_tracked_face_adds_nobody_and_one_on_a_wall_gets_no_points(solo_clip):
    boxes = UserBox(0, 120, 80, 80, 80), UserBox(0, 5, 5, 30, 30)
    people = facetrail.track(solo_clip.path, boxes=boxes).people
    assert sorted(int(person.has_points.sum()) for person in people) == [0, 30]


@pytest.mark.parametrize("box", [UserBox(30, 9, 9, 50, 50), UserBox(0, 400, 9, 50, 50), UserBox(0, 9, 9, 3, 50)])
def test_a_box_that_cannot_be_a_face_is_an_error(solo_clip, box):
    with pytest.raises(InputError, match="the box in frame"):
        facetrail.track(solo_clip.path, boxes=(box,))


def test_points_beyond_the_edge_have_no_confidence(tmp_path):
    (person,) = facetrail.track(
        encode(tmp_path / "a.mp4", film([place(250 + 3 * step, 120, 80) for step in range(16)]))
    ).people
    outside = person.points[..., 0] > 319.5
    assert outside.any()
    assert not person.point_confidence[outside].any()
    assert person.point_confidence[~outside].min() > 0.2


def test_a_jump_cut_in_one_setting_does_not_hand_a_face_to_the_next_person(tmp_path):
    cast = {hopper(): sway(30, 150) + [None] * 8, collins(): [None] * 30 + sway(8, 175)}
    result = facetrail.track(encode(tmp_path / "a.mp4", film_of(cast)))
    assert result.video.cuts == (30,)
    assert [list(person.frames) for person in result.people] == [list(range(30)), list(range(30, 38))]


def test_a_crowd_of_faces_near_the_smallest_size_is_found(tmp_path):
    Image.fromarray(np.tile(next(film([place(30, 30, 26)], (60, 60))), (12, 8, 1))).save(tmp_path / "crowd.png")
    assert 90 <= len(facetrail.track(tmp_path / "crowd.png").people) <= 96


def test_the_portrait_shows_the_whole_head_if_any_frame_does(tmp_path):
    places = [place(160, y, 80) for y in [*[50] * 30, *range(50, 110, 5), *[110] * 4]]
    (person,) = facetrail.track(encode(tmp_path / "a.mp4", film(places))).people
    portrait = cv2.imdecode(np.frombuffer(person.portrait, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert portrait[:4].mean() > 30
