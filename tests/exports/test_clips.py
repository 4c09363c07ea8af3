import csv
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.errors import FormatError, InputError, InTheWayError
from facetrail.exports.api import export, to_dataframe
from facetrail.formats.roster import folder_for, name_of, read_roster
from facetrail.store import save_result
from tests.exports.test_pictures import decoded, placed
from tests.support.clips import hopper


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def tracked(filmed, solo_clip):
    """No landmarks in frame 5, and a cut at frame 24."""
    result = filmed(solo_clip.path, placed(hopper(), solo_clip.cast[hopper()], box_only=[5]))
    return replace(result, video=replace(result.video, cuts=(24,)))


def named(result, name):
    return replace(result, people=(replace(result.people[0], name=name),))


def test_shots_count_from_zero(tmp_path, tracked):
    export(tracked, "csv", tmp_path)
    with (tmp_path / "solo.csv").open() as file:
        written = [int(row["shot"]) for row in csv.DictReader(file)]
    arrays = np.load(export(tracked, "npz", tmp_path)[0])
    assert written == arrays["shot"].tolist() == to_dataframe(tracked)["shot"].tolist() == [0] * 24 + [1] * 6


@pytest.mark.parametrize(("region", "size"), [("face", 224), ("mouth", 96)])
def test_a_gap_and_a_cut_each_end_a_steady_clip(tmp_path, tracked, region, size):
    (folder,) = export(tracked, "clips", tmp_path, region=region, min_seconds=0.22)
    rows = manifest(folder)
    assert [(row["first_frame"], row["last_frame"], row["shot"]) for row in rows] == [
        ("7", "24", "0"),
        ("25", "30", "1"),
    ]
    assert (rows[0]["source"], rows[0]["start"], rows[0]["end"]) == ("solo.mp4", "0.240", "0.960")
    clip = decoded(folder / rows[0]["clip"])
    assert clip.shape == (18, size, size) and clip.std((1, 2)).min() > 15
    window = cv2.createHanningWindow((size, size), cv2.CV_32F)
    assert np.abs([cv2.phaseCorrelate(clip[9].copy(), crop.copy(), window)[0] for crop in clip]).max() < 0.02 * size


def test_the_sound_is_in_step_at_another_frame_and_sample_rate(tmp_path, tracked):
    (folder,) = export(tracked, "clips", tmp_path, min_seconds=0.5, fps=50, sample_rate=16000, size=32)
    (row,) = manifest(folder)
    assert len(decoded(folder / row["clip"])) == int(row["frames"]) == 36
    with av.open(folder / row["clip"]) as file:
        stream = file.streams.audio[0]
        assert (stream.codec_context.rate, stream.codec_context.channels) == (16000, 1)
        assert float(stream.duration * stream.time_base) == pytest.approx(0.72, abs=0.002)
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(stream)])
    loud = np.flatnonzero(abs(samples) > 0.2) / 16000 + float(row["start"])
    assert loud[[0, -1]] == pytest.approx([0.4, 0.8], abs=0.004)


def test_faces_that_are_too_small_or_too_turned_end_a_clip(tmp_path, tracked):
    (folder,) = export(tracked, "clips", tmp_path, min_seconds=0, min_size=500)
    assert manifest(folder) == [] and not list(folder.glob("*.mp4"))
    yaw = np.where(np.arange(30) == 12, -60, 0)
    turned = replace(tracked.people[0], yaw=yaw, pitch=0 * yaw, roll=0 * yaw)
    (folder,) = export(replace(tracked, people=(turned,)), "clips", tmp_path, min_seconds=0.3, max_yaw=45, size=32)
    assert [(row["first_frame"], row["last_frame"]) for row in manifest(folder)] == [("14", "24")]


def test_more_people_than_encoders_and_no_sound(tmp_path, filmed, duo_clip):
    first = placed(hopper(), duo_clip.cast[hopper()])
    people = [replace(first.take(slice(index, index + 12)), id=index) for index in range(10)]
    (folder,) = export(filmed(duo_clip.path, *people), "clips", tmp_path, size=16, min_seconds=0)
    assert [(len(decoded(folder / row["clip"])), row["sample_rate"]) for row in manifest(folder)] == [(12, "")] * 10


def test_a_collection_gets_one_manifest_that_is_not_lost(tmp_path, tracked, command):
    for place, name in (("a", "=Ann"), ("b", "Bo")):
        (tmp_path / "out" / place).mkdir(parents=True)
        save_result(named(tracked, name), tmp_path / "out" / place / "solo.facetrail")
    arguments = "export", tmp_path / "out", "--format", "clips", "--min-seconds", "0.5", "--size", "16"
    assert command(*arguments, "-o", tmp_path / "all").code == 0
    rows = manifest(tmp_path / "all")
    assert [(row["source"], row["name"]) for row in rows] == [("a/solo.mp4", "'=Ann"), ("b/solo.mp4", "Bo")]
    assert all((tmp_path / "all" / row["clip"]).is_file() for row in rows)
    assert command(*arguments, "--person", "Bo", "-o", tmp_path / "one").code == 0
    assert [row["name"] for row in manifest(tmp_path / "one")] == ["Bo"]
    with pytest.raises(InTheWayError):
        export(tmp_path / "out", "clips", tmp_path / "all", person="Bo")


@pytest.mark.parametrize("options", [{"fps": 0}, {"margin": float("nan")}, {"sample_rate": 5}, {"person": "Nobody"}])
def test_bad_options_are_refused(tmp_path, tracked, options):
    with pytest.raises(InputError):
        export(tracked, "clips", tmp_path, **options)


def test_named_people_become_a_roster_inside_its_folder(tmp_path, tracked):
    with pytest.raises(FormatError, match="name"):
        export(tracked, "roster", tmp_path / "roster")
    (folder,) = export(named(tracked, "../Grace"), "roster", tmp_path / "roster")
    assert folder.parent == tmp_path / "roster"
    assert {name: len(photos) for name, photos in read_roster(folder.parent).items()} == {"../Grace": 8}


@given(st.text("aN/\\.% 2F:é", min_size=1) | st.sampled_from(["nul", "COM1.x", "..", "100%"]))
def test_any_name_is_one_plain_folder_and_comes_back(name):
    folder = folder_for(name)
    assert name_of(folder) == name
    assert not set(folder) & set("/\\:") and folder[0] != "." and folder[-1] not in ". "
