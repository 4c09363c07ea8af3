import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

from facetrail.drawing.overlay import render
from facetrail.drawing.palette import person_colour
from facetrail.errors import InputError, OutputError
from facetrail.store import save_result
from facetrail.video.source import open_video
from tests.formats import results
from tests.support.clips import encode


@pytest.fixture
def tracked(tmp_path):
    """Two people on a black video with sound; see `two_people`."""
    video = open_video(encode(tmp_path / "clip.mp4", np.zeros((6, 240, 320, 3), np.uint8), tone=(0, 0.2)))
    result = results.two_people()
    return replace(result, video=replace(result.video, path=video.path, fingerprint=video.fingerprint))


def images_of(path):
    return [frame.image().astype(float) for frame in open_video(path).frames()]


def test_each_face_is_drawn_in_its_frame_in_its_colour(tmp_path, tracked):
    images = images_of(render(tracked, tmp_path / "overlay.mp4"))
    assert len(images) == 6
    assert images[3].max() < 40
    for person in tracked.people:
        x, y = np.rint(person.points[person.frames == 4][0]).astype(int).T
        assert np.median(images[4][y, x].max(1)) > 100
        seen, meant = images[4][y, x].mean(0), person_colour(person.id)
        assert np.corrcoef(seen, meant)[0, 1] > 0.9
    left, top, width, height = np.rint(tracked.people[1].boxes[1]).astype(int)
    assert images[2][top + height - 1 : top + height + 2, left + 10 : left + width].max((0, 2)).min() > 100  # box only
    with av.open(tmp_path / "overlay.mp4") as file:
        assert [stream.codec_context.name for stream in file.streams] == ["h264", "aac"]


def test_faces_far_outside_and_odd_names_are_no_trouble(tmp_path, tracked):
    person = tracked.people[0]
    person = replace(person, points=person.points * 1e9, boxes=person.boxes * 1e9, name="Zoë\n顔" * 99)
    assert images_of(render(replace(tracked, people=(person,)), tmp_path / "overlay.mp4"))[0].max() > 100


def test_the_video_itself_is_never_overwritten(tracked):
    with pytest.raises(OutputError, match="the video itself"):
        render(tracked, tracked.video.path)


def test_a_moved_video_is_asked_for_and_accepted(tmp_path, tracked, command):
    save_result(tracked, tmp_path / "clip.facetrail")
    moved = shutil.move(tracked.video.path, tmp_path / "moved.mp4")
    code, _, err = command("render", tmp_path / "clip.facetrail")
    assert code == 1
    assert "--video PATH" in err
    assert command("render", tmp_path / "clip.facetrail", "--video", moved).code == 0
    assert len(images_of(tmp_path / "clip.overlay.mp4")) == 6


def test_another_video_is_refused(tmp_path, tracked, solo_clip):
    with pytest.raises(InputError, match=r"has changed.*--video PATH"):
        render(tracked, tmp_path / "overlay.mp4", solo_clip.path)
