import csv
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from facetrail.pipeline import track
from facetrail.quality import assess_quality
from facetrail.settings import Settings
from facetrail.store import save_result
from tests.support.clips import encode, film, sway

SHARP = 6


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """Two empty frames and then a face, soft in all frames but one, at four frames a second."""
    images = enumerate(film([None, None, *sway(12)]))
    soft = [image if k == SHARP else cv2.GaussianBlur(image, (0, 0), 1.3) for k, image in images]
    return track(encode(tmp_path_factory.mktemp("quality") / "a.mp4", soft, fps=4), Settings(until="generic"))


def test_the_sharp_frame_is_best_and_the_others_are_a_second_away(tracked):
    best = assess_quality(tracked).best_frames(0, count=5)
    assert best[0] == SHARP and len(best) >= 2 and np.diff(sorted(best)).min() >= 4


def test_a_head_without_landmarks_is_measured_in_its_box(tracked):
    (person,) = tracked.people
    boxed = replace(tracked, people=(replace(person, points=np.full_like(person.points, np.nan)),))
    assert assess_quality(boxed).scores == pytest.approx(assess_quality(tracked).scores, abs=0.1)


def test_the_table_and_pictures_of_a_saved_result(command, tracked, tmp_path):
    save_result(tracked, tmp_path / "a.facetrail")
    assert command("quality", tmp_path / "a.facetrail", "-o", tmp_path, "--best", 1, "--whole").code == 0
    with (tmp_path / "a.quality.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header[3:] == ["contrast", "brightness", "focus", "sharpness", "illumination", "yaw", "score"]
    assert rows[1] == ["2", "", "0.250", "", "", "", "", "", "", "0.000"]
    assert [row[:2] for row in rows[2:]] == [[str(frame), "0"] for frame in range(3, 15)]
    for row in rows[2:]:
        assert float(row[-1]) == pytest.approx(math.prod(map(float, row[3:8])) ** 0.2, abs=0.003)
    (picture,) = (tmp_path / "a.best").iterdir()
    assert picture.name == "person0_best1_frame000007.jpg" and Image.open(picture).size == (320, 240)


def test_each_person_of_a_video_gets_a_picture(command, duo_clip, tmp_path):
    outcome = command("quality", duo_clip.path, "-o", tmp_path, "--best", 1)
    pictures = sorted((tmp_path / "duo.best").iterdir())
    assert "70 faces of 2 people" in outcome.out and [path.name[:7] for path in pictures] == ["person0", "person1"]
    assert all(120 < Image.open(path).width == Image.open(path).height < 220 for path in pictures)


def test_a_video_without_faces(command, tmp_path):
    outcome = command("quality", encode(tmp_path / "wall.mp4", film([None] * 2)), "-o", tmp_path)
    assert outcome.code == 0 and "0 faces of 0 people" in outcome.out
    assert (tmp_path / "wall.quality.csv").read_text().count(",0.000\n") == 2
