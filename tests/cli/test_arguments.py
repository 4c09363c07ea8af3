"""An option is applied or refused, and a pattern works in every shell."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from facetrail import batch
from facetrail.errors import InputError
from facetrail.pipeline import track
from facetrail.settings import Settings, UserBox


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track a.mp4 --person 0 --person 1", "--person is given twice"),
        ("nose a.mp4 --box 1,1,1,40,40 --box 2,1,1,40,40", "--box is given twice"),
        ("export a.facetrail --format csv --format npz", "--format is given twice"),
        ("track a.mp4 --until model --retrain", "retrain applies to the step update"),
        ("track a.mp4 --jobs 2 --scheduler nowhere", "jobs does not apply"),
        ("export a.facetrail --region face", "--region does not apply to csv"),
        ("export a.facetrail --format pts --image-format png", "without frames"),
        ("export a.facetrail --models here", "models applies only"),
        ("review a.facetrail -o out", "--output does not apply"),
        ("review a.facetrail --overwrite", "--overwrite does not apply"),
        ("review a.mp4 --video b.mp4", "--video does not apply"),
        ("nose a.mp4 --box 1,1,1,40,40 --region face", "region and start do not apply"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, monkeypatch, command, solo_clip, line, cause):
    monkeypatch.chdir(tmp_path)
    Path("a.mp4").symlink_to(solo_clip.path)
    code, _, err = command(*line.split())
    assert code and cause in err


@pytest.mark.parametrize(
    ("pattern", "meant"),
    [
        ("*.mp4", ["a1.mp4", "a[1] b.mp4", "b?.mp4", "bc.mp4"]),
        ("a[1]*", ["a[1] b.mp4"]),
        ("b?.mp4", ["b?.mp4"]),
        ("a[1].mp4", ["a[1].mp4"]),
        ("*.avi", ["*.avi"]),
    ],
)
def test_a_pattern_is_expanded_unless_a_file_has_that_very_name(tmp_path, monkeypatch, command, pattern, meant):
    def record(inputs, *_, **__):
        raise InputError(json.dumps([path.name for path in inputs]))

    monkeypatch.setattr(batch, "track_files", record)
    for name in ("a1.mp4", "a[1] b.mp4", "b?.mp4", "bc.mp4", ".hidden.mp4"):
        (tmp_path / name).touch()
    assert command("track", tmp_path / pattern).err == f"facetrail: {json.dumps(meant)}\n"
    assert "matches 4 files" in command("report", tmp_path / "*.mp4").err


def test_numpys_numbers_are_plain_settings():
    given = Settings(person=np.int64(1), start=np.float32(0.5), boxes=np.array([[3, 1, 2, 40, 50]]))
    assert json.dumps(asdict(given)) == json.dumps(
        asdict(Settings(person=1, start=0.5, boxes=[UserBox(3, 1, 2, 40, 50)]))
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"person": -1}, "person must be an id"),
        ({"person": 1.5}, "person must be an id"),
        ({"boxes": [(1, 2, 3)]}, "five numbers"),
        ({"boxes": [(30, 10, 10, 50, 50)]}, "frame 31 is outside the tracked frames, which end at 30"),
        ({"boxes": [(2, 10, 10, 50, 50)], "start": 0.4}, "frame 3 is outside the tracked frames, which begin at 11"),
        ({"boxes": [(2, 400, 10, 50, 50)]}, "outside the picture, which is 320x240"),
        ({"boxes": [(2, 10, 10, 5, 50)]}, "at least 12 pixels"),
    ],
)
def test_a_wrong_box_or_person_is_refused_before_any_tracking(solo_clip, options, cause):
    stages = set()
    with pytest.raises(InputError, match=cause):
        track(solo_clip.path, progress=lambda stage, *_: stages.add(stage), **options)
    assert stages <= {"Checking the boxes"}
