import csv
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from facetrail.errors import InputError, OutputError
from facetrail.geometry.plane import box_centre, box_overlap
from facetrail.nose import follow_nose
from facetrail.video.source import open_video
from tests.support.clips import collins, encode, film, film_of, hopper, place, sway
from tests.tracking.nose.scenes import box_of, nose_middle


def misses(trail, places, portrait=None):
    """Each frame's distance from the true nose, in face widths; NaN where nothing is reported."""
    truth = np.array([nose_middle(where or place(-999, -999, 1), portrait) for where in places])
    return np.linalg.norm(box_centre(trail.boxes) - truth, axis=1) / [abs(one.side) if one else 1 for one in places]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_follows_the_most_prominent_person(duo_clip):
    assert misses(follow_nose(duo_clip.path), duo_clip.cast[hopper()]).max() < 0.15


def test_a_larger_face_outweighs_a_little_more_time(tmp_path):
    cast = {hopper(): sway(15, 90, 135, 50), collins(): [None] * 4 + sway(11, 320, 135, 110)}
    trail = follow_nose(encode(tmp_path / "a.mp4", film_of(cast, (480, 270))))
    assert not trail.success[:4].any() and misses(trail, cast[collins()], collins())[4:].max() < 0.15


def test_starts_at_the_sharp_frame_or_on_request_at_the_first(tmp_path):
    images = [image if k == 10 else cv2.GaussianBlur(image, (0, 0), 1.5) for k, image in enumerate(film(sway(16)))]
    path = encode(tmp_path / "a.mp4", images)
    assert (follow_nose(path).start_frame, follow_nose(path, start="first").start_frame) == (10, 0)


def test_finds_the_same_person_after_a_cut_that_swaps_two_people(tmp_path):
    left, right = sway(12, 120, 135, 90), sway(12, 360, 135, 70)
    cast = {hopper(): left + right, collins(): right + sway(12, 120, 135, 75)}
    images = film_of(cast, (480, 270))
    assert misses(follow_nose(encode(tmp_path / "a.mp4", images)), cast[hopper()]).max() < 0.15


def test_does_not_pass_to_a_stranger_who_takes_the_same_place(tmp_path):
    cast = {hopper(): sway(16) + [None] * 14, collins(): [None] * 20 + sway(10)}
    assert follow_nose(encode(tmp_path / "a.mp4", film_of(cast))).success.tolist() == [True] * 16 + [False] * 14


def test_a_box_chooses_the_person_and_is_found_again(tmp_path):
    places = [*sway(7, 300, 135, 60), *[None] * 6, *sway(7, 420, 135, 60)]
    path = encode(tmp_path / "a.mp4", film_of({hopper(): sway(20, 110, 135, 100), collins(): places}, (480, 270)))
    trail = follow_nose(path, box=(3, *box_of(places[3])))
    assert trail.start_frame == 3 and trail.boxes[3] == pytest.approx(box_of(places[3]))
    assert trail.success.tolist() == [where is not None for where in places]
    assert box_overlap(trail.boxes[-1], box_of(places[-1])) > 0.6


def test_the_face_region(solo_clip):
    boxes = follow_nose(solo_clip.path, region="face").boxes
    assert box_overlap(boxes, np.array([box_of(where) for where in solo_clip.cast[hopper()]])).min() > 0.5


def test_boxes_are_on_the_grid_of_a_video_with_wide_pixels(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    places = sway(6)
    images = [cv2.resize(image, (160, 240), interpolation=cv2.INTER_AREA) for image in film(places)]
    path = encode(tmp_path / "a.mp4", images, prepare=widen)
    truth = np.array([box_of(where) for where in places]) * [0.5, 1, 0.5, 1]
    assert box_overlap(follow_nose(path, region="face").boxes, truth).min() > 0.5
    assert box_overlap(follow_nose(path, box=(0, *truth[0])).boxes, truth).min() > 0.7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"region": "ear"}, "region must be nose or face"),
        ({"start": "last"}, "start must be best or first"),
        ({"box": (30, 10, 10, 20, 20)}, "tracked frames, which end at 30"),
        ({"box": (-1, 10, 10, 20, 20)}, "whole frame number from 0"),
        ({"box": (0, 400, 10, 20, 20)}, "outside the picture, which is 320x240"),
        ({"box": (0, -5e8, -5e8, 1e9, 1e9)}, "about as large as"),
        ({"box": (0, 10, 10, 2, 20)}, "at least 4 pixels"),
    ],
)
def test_bad_options_are_named(solo_clip, options, cause):
    with pytest.raises(InputError, match=cause):
        follow_nose(solo_clip.path, **options)


def test_a_photo_and_that_it_is_never_overwritten(tmp_path):
    Image.fromarray(next(film(sway(1)))).save(tmp_path / "a.png")
    trail = follow_nose(tmp_path / "a.png")
    assert misses(trail, sway(1)).max() < 0.15
    with pytest.raises(OutputError, match="the video itself"):
        trail.write_csv(tmp_path / "a.png")


def test_the_command_writes_a_row_for_each_frame_and_an_overlay(command, tmp_path):
    places = [*sway(6), None, None]
    outcome = command("nose", encode(tmp_path / "a.mp4", film(places)), "-o", tmp_path / "out", "--overlay")
    rows = rows_of(tmp_path / "out/a.nose.csv")
    assert outcome.code == 0 and "75.0% of 8 frames" in outcome.out
    assert list(rows[0]) == ["frame", "timestamp", "success", "x", "y", "w", "h", "score"]
    assert [row["frame"] + row["success"] for row in rows] == ["11", "21", "31", "41", "51", "61", "70", "80"]
    assert list(rows[-1].values()) == ["8", "0.280", "0", "", "", "", "", ""]
    x, y, w, h = (float(rows[0][name]) for name in "xywh")
    drawn = [frame.image().astype(int) for frame in open_video(tmp_path / "out/a.nose.overlay.mp4").frames()]
    greener = (drawn[0] - next(film(places)))[..., :2] @ [-1, 1]
    assert len(drawn) == 8 and greener[round(y + h / 2), round(x + w) - 1 : round(x + w) + 2].max() > 30


def test_no_face_is_no_error_and_one_bad_input_does_not_stop_the_rest(command, tmp_path):
    (tmp_path / "bad.mp4").write_text("not a video")
    outcome = command("nose", tmp_path / "bad.mp4", encode(tmp_path / "wall.mp4", film([None] * 3)), "-o", tmp_path)
    assert outcome.code == 1 and outcome.err.count("\n") == 1 and "bad.mp4" in outcome.err
    assert "no nose was found" in outcome.out
    assert [row["success"] for row in rows_of(tmp_path / "wall.nose.csv")] == ["0"] * 3
