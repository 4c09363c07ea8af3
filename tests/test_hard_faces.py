"""Turned, covered and faceless footage, made from the two portraits."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

import facetrail
from facetrail.geometry.crop import face_window
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import Window
from facetrail.networks.cache import load_google_networks
from facetrail.networks.calibration import CONVINCING
from facetrail.networks.mesh import MeshNetwork, mesh_window
from facetrail.result import Step
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.observations import Observation
from facetrail.video.frame import Frame
from tests.support.clips import collins, encode, film, film_of, hopper, place, sway
from tests.support.faces import distance, landmarks
from training.faces import Kind, Source
from training.turning import turned


def photo_of(image, tmp_path):
    cv2.imwrite(str(path := tmp_path / "photo.png"), np.ascontiguousarray(image[..., ::-1]))
    return facetrail.track(path)


def turning_head(degrees):
    """A portrait, turned by the depth that Face Mesh sees in it, and its points, for each yaw."""
    frame, points = Frame.from_rgb(hopper().image), landmarks(hopper())
    mesh = MeshNetwork(load_google_networks()).fit(frame, mesh_window(points))
    face = Source(frame, face_window(points), Kind.STILL, False, points, mesh).record()[()]
    return [turned(face["image"][..., :3].copy(), face["depth"], face["points"], yaw) for yaw in degrees]


def test_a_head_is_followed_as_it_turns_aside(tmp_path):
    images, points = zip(*turning_head(np.linspace(0, 75, 40)), strict=True)
    (person,) = facetrail.track(encode(tmp_path / "a.mp4", images)).people
    assert len(person.frames) == 40 and person.has_points.all()
    assert person.yaw[-1] - person.yaw[0] == pytest.approx(75, abs=20) and np.diff(person.yaw[::8]).min() > 0
    assert distance(person.points[:, 27:], np.array(points)[:, 27:]).max() < 6
    assert person.hidden[-1, :5].all() and not person.hidden[-1, 12:17].any() and not person.hidden[0].any()


@pytest.mark.parametrize("portrait", [hopper, collins])
def test_a_covered_mouth_is_hidden_only_while_it_is_covered_and_moves_no_eye(portrait, tmp_path):
    places = sway(60)
    images = list(film_of({portrait(): places}))
    truth = np.array([portrait().moved(landmarks(portrait()), where) for where in places])
    for image, points in zip(images[20:40], truth[20:40], strict=True):
        cv2.fillConvexPoly(image, cv2.convexHull(points[[*range(2, 15), 29]].round().astype(np.int32)), (140, 190, 225))
    (person,) = facetrail.track(encode(tmp_path / "a.mp4", images)).people
    covered = np.isin(person.frames, range(20, 40))
    assert len(person.frames) == 60 and list(person.mouth_visible < 0.5) == list(covered)
    assert person.point_confidence[covered][:, GROUPS["mouth"]].max() < 0.3
    assert min(person.eye_left_visible.min(), person.eye_right_visible.min()) > 0.5
    assert distance(person.points[:, 36:48], truth[:, 36:48]).max() < 2.5


def test_points_beyond_the_edge_of_the_picture_are_hidden(tmp_path):
    (image,) = film([place(160, 215, 110)])
    (person,) = photo_of(image, tmp_path).people
    assert person.hidden[0, 8] and not person.hidden[0, 36:48].any()


def test_a_small_blurred_face_is_followed(tmp_path):
    images = [cv2.GaussianBlur(image, (0, 0), 1) for image in film([place(100 + 2 * n, 120, 24) for n in range(30)])]
    (person,) = facetrail.track(encode(tmp_path / "a.mp4", images)).people
    assert len(person.frames) == 30


@pytest.mark.parametrize("picture", [data.coffee, data.rocket, data.page, data.coins, data.grass])
def test_a_pan_over_things_shows_nobody(picture, tmp_path):
    image = cv2.resize(np.atleast_3d(picture()) * np.ones(3, np.uint8), (520, 380), interpolation=cv2.INTER_AREA)
    frames = [np.ascontiguousarray(image[3 * n : 3 * n + 240, 5 * n : 5 * n + 320]) for n in range(40)]
    assert facetrail.track(encode(tmp_path / "a.mp4", frames)).people == ()


def test_the_same_face_has_the_same_angles_anywhere_in_a_gallery(tmp_path):
    (image,) = film([place(160, 120, 90)])
    result = photo_of(np.tile(image, (2, 4, 1)), tmp_path)
    angles = np.array([[person.yaw[0], person.pitch[0], person.roll[0]] for person in result.people])
    assert len(angles) == 8 and np.ptp(angles, axis=0).max() < 2


def judged(evidence, frames):
    return {frame: Observation(0, Window(0j, 1), 1, Step.GENERIC, evidence=evidence) for frame in range(frames)}


@given(st.integers(100, 100_000))
def test_a_faint_face_counts_if_it_lasts_or_is_in_a_photo_and_not_as_one_lucky_frame(length):
    faint = CONVINCING + 1.5
    assert track_evidence(judged(faint, 50), [0, length]) > CONVINCING
    assert track_evidence(judged(faint, 1), [0, 1, length]) > CONVINCING
    assert track_evidence(judged(faint, 1), [0, length]) < CONVINCING


def test_a_box_on_the_hair_of_somebody_who_is_tracked_adds_nobody(tmp_path):
    places = sway(20)
    x, y, width = places[0].centre.real, places[0].centre.imag, abs(places[0].side)
    clip = encode(tmp_path / "a.mp4", film(places))
    assert len(facetrail.track(clip, boxes=[(0, x - width / 2, y - 1.15 * width, width, width)]).people) == 1
