import shutil
from dataclasses import replace

import numpy as np
import pytest

from facetrail import Step, load_result, save_result
from facetrail.edits.kinds import Absent, Correct, Merge, Rename, Split
from facetrail.formats.readers import read_annotations
from facetrail.geometry.markup import eye_span
from facetrail.refitting import refit
from facetrail.refitting.missed import face_in_box
from facetrail.store import ResultFile
from facetrail.store.footage import open_footage
from tests.edits.builders import assert_same
from tests.support.annotations import ljson_text, write_pts
from tests.support.capped import capped_python
from tests.support.clips import hopper, misfit


def give(folder, faces):
    for frame, points in faces.items():
        write_pts(points, folder / f"{frame + 1:06}.pts")
    return folder


def lowered_chin(points):
    return points + np.outer(np.isin(np.arange(68), [7, 8, 9]), [0, 5]).astype(np.float32)


def distances(these, those):
    return np.linalg.norm(these - those, axis=-1)


def jitter(points):
    return np.linalg.norm(np.diff(points, 3, axis=0), axis=-1).mean()


def test_corrections_stay_and_carry_to_their_own_person(tracked, stored, tmp_path, command):
    before = tracked.points(1)
    folder = give(tmp_path / "given", {frame: lowered_chin(before[frame]) for frame in (14, 30)})
    command("export", stored)
    outcome = command("refit", stored, "--corrections", folder)
    assert "Person 1: 30 faces refitted from 2 corrections" in outcome.out
    after = load_result(stored)
    table = read_annotations(stored.with_suffix(".csv"))
    np.testing.assert_allclose(table.points[table.ids == 1], after.person(1).points, atol=6e-4)
    np.testing.assert_allclose(after.points(1)[[14, 30]], lowered_chin(before[[14, 30]]), atol=6e-4)
    assert np.abs((after.points(1) - before)[10:, 8, 1] - 5).max() < 1
    assert distances(after.points(1), before)[10:, 17:].mean() < 0.5
    assert jitter(after.points(1)[10:]) < 1.1 * jitter(before[10:])
    np.testing.assert_array_equal(after.points(0), tracked.points(0))

    assert_same(refit(stored, folder), after)
    assert ResultFile(stored).read().head.actions == 1
    assert_same(save_result(tracked, stored), after)
    ResultFile(stored).undo()
    assert_same(refit(stored), tracked)


def test_the_video_mends_what_no_offset_can(tracked, tmp_path):
    """The tracked points wander, and are right again at each correction."""
    person = tracked.person(0)
    wander = (2.5 * np.sin(np.pi * person.frames / 10)[:, None, None]).astype(np.float32)
    save_result(replace(tracked, people=(replace(person, points=person.points + wander),)), tmp_path / "r")
    ResultFile(tmp_path / "r").edit([Correct(0, frame, person.points[frame]) for frame in (10, 30)])
    assert distances(refit(tmp_path / "r").points(0), person.points).mean() < 0.4 * distances(wander * [1, 1], 0).mean()


def test_a_correction_may_give_only_some_points(tracked, stored, tmp_path):
    before, folder = tracked.points(0), tmp_path / "given"
    folder.mkdir()
    for point, move in ((30, (3, 0)), (8, (0, 4))):  # the second file adds to the first
        some = np.full((68, 2), np.nan)
        some[point] = before[5, point] + move
        (folder / "000006.ljson").write_text(ljson_text(some, 2).replace("nan", "null"))
        moves = refit(stored, folder).points(0) - before
    np.testing.assert_allclose(moves[5, [30, 8]], [(3, 0), (0, 4)], atol=6e-4)
    assert np.abs(moves[:, [30, 8]] - [(3, 0), (0, 4)]).max() < 1.2
    assert distances(moves[:, 36:48], 0).mean() < 0.6


def test_guessed_and_hidden_points_do_not_outvote_a_pinned_one(tracked, stored):
    before = tracked.points(0)
    others = [Correct(0, frame, before[frame], pinned=(30,)) for frame in (0, 10, 30)]
    hidden = Correct(0, 39, before[39], hidden=(7, 8, 9))
    ResultFile(stored).edit([*others, hidden, Correct(0, 20, lowered_chin(before[20]), pinned=(7, 8, 9))])
    after = refit(stored).person(0)
    assert (after.points - before)[:30, 8, 1].min() > 3.5
    assert after.point_confidence[39, 8] == 0


class TestMissedFaces:
    @pytest.fixture
    def file(self, tracked, tmp_path):
        """Hopper is lost from frame 10 on."""
        save_result(replace(tracked, people=(tracked.person(0).take(slice(10)), tracked.person(1))), tmp_path / "r")
        return ResultFile(tmp_path / "r")

    def test_a_box_gives_points_that_spread_up_to_an_absence(self, tracked, file, duo_clip):
        with open_footage(tracked).reader(tracked.video.timestamps, 0) as reader:
            points, found = face_in_box(reader.frame(20), tracked.person(0).boxes[20] + [-12, -25, 24, 35])
            assert (found, face_in_box(reader.frame(20), np.array([230, 5, 50, 50]))[1]) == (True, False)
        file.edit([Absent(0, 35, 40), Correct(0, 20, points, pinned=())])
        person = refit(file.path).person(0)
        assert person.frames.tolist() == list(range(35))
        assert misfit(person.points, hopper(), duo_clip.cast[hopper()][:35]).max() < 0.06
        assert file.undo().state.result().person(0).frames.tolist() == list(range(10))

    def test_a_file_for_a_missed_frame_goes_to_who_was_there(self, tracked, file, tmp_path):
        after = refit(file.path, give(tmp_path / "given", {25: tracked.points(0)[25]}))
        assert [len(person.frames) for person in after.people] == [40, 30]
        assert (distances(after.points(0), tracked.points(0)).mean(1) / eye_span(tracked.points(0))).max() < 0.04

    def test_a_face_tracked_in_the_wrong_place_is_brought_back(self, tracked, tmp_path):
        person = tracked.person(0)
        astray = person.points + np.float32(35) * ((person.frames >= 15) & (person.frames < 30))[:, None, None]
        save_result(replace(tracked, people=(replace(person, points=astray),)), tmp_path / "r")
        ResultFile(tmp_path / "r").edit([Correct(0, 20, person.points[20])])
        assert distances(refit(tmp_path / "r").points(0), person.points).mean(1).max() < 2


def test_people_can_be_split_and_merged_under_a_refit(tracked, stored):
    file = ResultFile(stored)
    file.edit([Correct(0, 5, lowered_chin(tracked.points(0)[5]))])
    refitted = refit(stored)
    file.edit([Split(0, 20)])
    np.testing.assert_array_equal(load_result(stored).points(2)[20:], refitted.points(0)[20:])
    np.testing.assert_array_equal(refit(stored).points(2)[20:], tracked.points(0)[20:])
    file.edit([Merge(2, 0)])
    np.testing.assert_array_equal(refit(stored).points(0), refitted.points(0))


def test_an_edit_made_during_a_refit_stays(tracked, stored):
    ResultFile(stored).edit([Correct(0, 5, tracked.points(0)[5])])
    late = [Rename(0, "Grace"), Correct(0, 9, tracked.points(0)[9] + 1)]
    person = refit(stored, progress=lambda *_: late and ResultFile(stored).edit([late.pop()])).person(0)
    assert (person.name, np.flatnonzero(person.steps == Step.CORRECTED).tolist()) == ("Grace", [5, 9])
    np.testing.assert_array_equal(person.points[9], tracked.points(0)[9] + 1)


def test_corrections_can_come_from_another_result(tracked, stored, tmp_path):
    other = shutil.copy(stored, tmp_path / "other.facetrail")
    ResultFile(other).edit([Correct(1, 15, lowered_chin(tracked.points(1)[15]), pinned=(8,), hidden=(0,))])
    person = refit(stored, other).person(1)
    assert (person.points[5, 8, 1], person.point_confidence[5, 0]) == (tracked.points(1)[15, 8, 1] + 5, 0)


def test_bad_corrections_change_nothing(tracked, stored, tmp_path, command):
    before = stored.read_bytes()
    outcome = command(
        "refit", stored, "--corrections", give(tmp_path / "g", dict.fromkeys((3, 40), tracked.points(0)[3]))
    )
    assert (outcome.code, stored.read_bytes()) == (1, before)
    assert "frame 41 is not among the tracked frames, 1 to 40" in outcome.err


def test_a_moved_video_is_asked_for_and_then_remembered(tracked, tmp_path, duo_clip, solo_clip, command):
    path = tmp_path / "r.facetrail"
    save_result(replace(tracked, video=replace(tracked.video, path=tmp_path / "gone.mp4")), path)
    assert "--video PATH" in command("refit", path).err
    assert "the video has changed" in command("refit", path, "--video", solo_clip.path).err
    assert command("refit", path, "--video", duo_clip.path).code == 0
    assert load_result(path).video.path == duo_clip.path


_REFIT_ON_A_FILLING_DISK = """
import resource, sys
from facetrail import FacetrailError, refit
for stage in sys.argv[2:]:
    def fill(now, *_):
        if now == stage:
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))
    try:
        refit(sys.argv[1], progress=fill)
    except FacetrailError as error:
        print(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
"""


def test_a_refit_that_fills_the_disk_leaves_the_earlier_one(tracked, stored, tmp_path):
    ResultFile(stored).edit([Correct(0, 5, lowered_chin(tracked.points(0)[5]))])
    refit(stored)
    before = ResultFile(stored).edit([Correct(0, 25, tracked.points(0)[25] + 1)]).state.result()
    stages, scratch = ("Reading the video", "Saving"), tmp_path / "scratch"
    outcome = capped_python(_REFIT_ON_A_FILLING_DISK, stored, *stages, env={"FACETRAIL_SCRATCH": scratch})
    while_reading, while_saving = outcome.out.splitlines()
    assert "cannot hold the scratch files" in while_reading
    assert while_saving.startswith(f"{stored}: cannot be written: the disk refused more")
    assert_same(load_result(stored), before)
    assert list(scratch.glob("*/*/*")) == []
