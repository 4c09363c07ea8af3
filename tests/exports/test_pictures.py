import csv
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from facetrail.exports.api import export
from facetrail.exports.pictures import crop_windows
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import as_complex, as_points, bounding_box, fit_similarity
from facetrail.geometry.rotations import head_rotation
from facetrail.networks.head import shipped_head
from facetrail.networks.weights import load_weights
from facetrail.train import labelled_photos
from facetrail.video.source import open_video
from tests.formats.results import person, result
from tests.support.clips import encode, features, film, hopper, place, sway


def placed(portrait, places, person_id=0, box_only=()):
    """The mean face, laid on the portrait's eyes and mouth wherever it is."""
    frames = [frame for frame, where in enumerate(places) if where]
    mean = as_complex(load_weights("head")["mean"][:, :2])
    marks = np.array([mean[GROUPS[group]].mean() for group in ("right_eye", "left_eye", "mouth")])
    turn, shift = fit_similarity(marks, as_complex(features(portrait, [places[frame] for frame in frames])))
    one, points = person(person_id, frames, box_only), as_points(turn * mean + shift)
    return replace(one, points=np.where(np.isnan(one.points), np.nan, points), boxes=bounding_box(points))


def decoded(path):
    with av.open(path) as file:
        return np.array([frame.to_ndarray(format="gray") for frame in file.decode(video=0)], np.float32)


@pytest.mark.parametrize(("region", "size"), [("face", 224), ("mouth", 96)])
def test_a_moving_face_stands_still_in_its_crop_and_a_gap_is_black(tmp_path, filmed, solo_clip, region, size):
    tracked = filmed(solo_clip.path, placed(hopper(), solo_clip.cast[hopper()], box_only=[0, 10]))
    (path,) = export(tracked, "crops", tmp_path, region=region)
    crops = decoded(path)
    assert (path.name, crops.shape) == (f"solo.{region}.mp4", (29, size, size))
    assert crops[9].max() < 5 and crops[0].std() > 20
    shifts = [
        cv2.phaseCorrelate(crops[0].copy(), crop, cv2.createHanningWindow((size, size), cv2.CV_32F))[0]
        for crop in np.delete(crops, 9, 0)
    ]
    assert np.abs(shifts).max() < 1
    with av.open(path) as file:
        assert len(file.streams.audio) == 1


def test_each_person_gets_a_video_of_their_own_time(tmp_path, filmed, duo_clip):
    people = [placed(portrait, places, index) for index, (portrait, places) in enumerate(duo_clip.cast.items())]
    people += [replace(people[0].take(slice(index, index + 2)), id=index) for index in range(2, 10)]
    paths = export(filmed(duo_clip.path, *people), "crops", tmp_path, size=32)
    assert [path.parent.name for path in paths] == [f"person_{index}" for index in range(10)]
    assert [len(decoded(path)) for path in paths] == [40, 30] + [2] * 8
    assert (
        abs(decoded(paths[9])[0] - decoded(paths[0])[9]).mean()
        < 6
        < abs(decoded(paths[1])[0] - decoded(paths[0])[9]).mean()
    )


@pytest.mark.parametrize(("kind", "loss"), [("png", 0), ("jpg", 3)])
def test_each_frame_is_written_under_its_number_in_its_colours(tmp_path, filmed, solo_clip, kind, loss):
    _, folder = export(filmed(solo_clip.path), "mot", tmp_path, frames=True, image_format=kind)
    for path, frame in zip(sorted(folder.iterdir()), open_video(solo_clip.path).frames(), strict=True):
        assert path.name == f"{frame.index + 1:06d}.{kind}"
        assert abs(np.asarray(Image.open(path), int) - frame.image()).mean() <= loss


@pytest.mark.parametrize("people", [1, 2])
def test_train_pairs_the_points_of_an_export_with_its_frames(tmp_path, filmed, solo_clip, people):
    export(filmed(solo_clip.path, *(person(who, [who, 7]) for who in range(people))), "pts", tmp_path, frames=True)
    pairs = labelled_photos(tmp_path)
    assert len({labels for _, labels in pairs}) == 2 * people
    assert all(photo == tmp_path / "solo/frames" / f"{labels.stem}.jpg" for photo, labels in pairs)


def test_the_mouth_is_level_and_central_whatever_the_roll_and_the_pixels_shape():
    one = placed(hopper(), [place(100, 100, 80, roll=90)])
    tracked = result(replace(one, points=(one.points + np.float32([0.5, 0])) / [2, 1] - [0.5, 0]), frames=1)
    video = replace(tracked.video, pixel_aspects=np.float32([2]))
    in_crop = crop_windows(tracked.people[0], video, "mouth")[0].to_crop(one.points[0], 96)
    np.testing.assert_allclose(in_crop[GROUPS["mouth"]].mean(0), 47.5, atol=0.1)
    assert in_crop[54, 0] - in_crop[48, 0] > 40 and abs(in_crop[54, 1] - in_crop[48, 1]) < 1


def test_irises_are_in_the_eyes_and_empty_where_there_is_no_face(tmp_path, filmed):
    places = sway(3, width=120)
    path = encode(tmp_path / "a.mp4", film([*places[:2], None]))
    with export(filmed(path, placed(hopper(), places)), "csv", tmp_path, irises=True)[0].open() as file:
        columns = ("iris_right_x", "iris_right_y", "iris_left_x", "iris_left_y")
        cells = [[row[name] for name in columns] for row in csv.DictReader(file)]
    np.testing.assert_allclose(np.float32(cells[:2]).reshape(2, 2, 2), features(hopper(), places)[:2, :2], atol=3)
    assert cells[2] == [""] * 4


@pytest.mark.parametrize("region", ["face", "mouth"])
def test_a_crop_keeps_its_size_and_roll_as_the_head_turns_to_profile(filmed, solo_clip, region):
    rotations = head_rotation(np.linspace(0, 85, 6), np.zeros(6), np.zeros(6))
    tracked = filmed(solo_clip.path, placed(hopper(), solo_clip.cast[hopper()]))
    person = replace(
        tracked.people[0].take(slice(6)), points=np.float32(shipped_head().mean @ rotations[:, :2].mT + 100)
    )
    sides = np.array([window.side for window in crop_windows(person, tracked.video, region).values()])
    assert abs(sides / abs(sides[0]) - 1).max() < 0.03
