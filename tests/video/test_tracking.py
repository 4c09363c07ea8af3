"""The inputs that break other trackers, from the file to the landmarks."""

import numpy as np
import pytest

from facetrail.pipeline import track
from facetrail.video.frame import grid_to_view
from tests.support.clips import collins, encode, film, film_of, hopper, misfit, place, sway

_TOLERANCE = 0.08  # face widths


def test_the_landmarks_are_on_the_face(awkward):
    result = track(awkward.path)
    assert result.video.timestamps == pytest.approx(awkward.times, abs=1e-3)
    assert result.video.sizes.tolist() == [[image.shape[1], image.shape[0]] for image in awkward.images]
    assert len(result.people) == 1
    points = grid_to_view(result.points(0), awkward.pixel_aspect)
    assert misfit(points, hopper(), awkward.places).max() < _TOLERANCE
    roll = np.degrees(result.people[0].pose[:, 5] - np.angle([where.side for where in awkward.places]))
    assert abs(roll).max() < 8


@pytest.mark.parametrize("portrait", [hopper, collins])
@pytest.mark.parametrize(
    ("size", "places"),
    [
        pytest.param((1920, 1080), sway(6, 1500, 300, 40), id="40 px in 1080p"),
        pytest.param((3840, 2160), sway(3, 900, 1500, 60), id="60 px in 4K"),
        pytest.param((320, 320), sway(6, 150, 150, 270), id="fills the frame"),
        pytest.param((320, 240), sway(12, roll=90), id="on its right side"),
        pytest.param((320, 240), sway(12, roll=-90), id="on its left side"),
    ],
)
def test_a_face_of_any_size_and_roll_is_found(tmp_path, portrait, size, places):
    path = encode(tmp_path / "a.mp4", film_of({portrait(): places}, size), options={"preset": "ultrafast"})
    result = track(path)
    assert len(result.people) == 1
    assert misfit(result.points(0), portrait(), places).max() < _TOLERANCE


def test_a_face_that_slides_off_the_edge_is_followed_and_then_missing(tmp_path):
    places = [place(x, 120, 80) for x in range(200, 460, 6)]
    result = track(encode(tmp_path / "a.mp4", film(places)))
    errors, middles = misfit(result.points(0), hopper(), places), np.array([where.centre.real for where in places])
    assert len(result.people) == 1
    assert errors[middles <= 300].max() < _TOLERANCE  # up to a quarter of the face is outside
    assert np.isnan(errors[middles >= 360]).all()


def test_a_video_without_a_face_has_nobody(tmp_path):
    result = track(encode(tmp_path / "a.mp4", film([None] * 30)))
    assert (result.people, len(result.video.frames)) == ((), 30)


@pytest.mark.parametrize("frames", [range(4), range(59, 63)], ids=["start", "end"])
def test_a_face_only_at_one_end_is_found_there(tmp_path, frames):
    places = [where if index in frames else None for index, where in enumerate(sway(63))]
    (person,) = track(encode(tmp_path / "a.mp4", film(places))).people
    assert person.frames.tolist() == list(frames)
    assert misfit(person.points, hopper(), [places[index] for index in frames]).max() < _TOLERANCE
