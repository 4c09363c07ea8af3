"""Measures that need pixels: at hand during tracking, blank once corrected, and redone by a refit."""

from dataclasses import replace

import numpy as np
import pytest

from facetrail import assess_quality, load_result, measure, refit, save_result, track
from facetrail.edits.kinds import Correct, Rename
from facetrail.measures import pixels
from facetrail.measures.kinds import CropMeasure
from facetrail.store import ResultFile
from facetrail.table import Column

LOOK = CropMeasure(
    name="look",
    version=1,
    columns=(Column("look", shape=(8, 8)), Column("crop_of")),
    title="Look",
    compute=lambda faces, _, crops: [crops.reshape(-1, 8, 16, 8, 16).mean((2, 4)), faces.frames],
)


@pytest.fixture(scope="module")
def tracked(duo_clip):
    return track(duo_clip.path, end=0.7)


@pytest.fixture
def stored(tracked, tmp_path):
    save_result(tracked, tmp_path / "r.facetrail")
    return tmp_path / "r.facetrail"


def test_tracking_gives_the_crops_that_a_second_decoding_does(register, monkeypatch, duo_clip, stored):
    register(LOOK)
    monkeypatch.setattr(pixels, "_BATCH", 5)
    assert np.isnan(load_result(stored).person(0).look).all()
    decoded = measure(stored)
    monkeypatch.delattr(pixels, "visit_faces")
    for one, other in zip(track(duo_clip.path, end=0.7).people, decoded.people, strict=True):
        assert one.crop_of.tolist() == other.crop_of.tolist() == one.frames.tolist()
        assert abs(one.look - other.look).mean() < 1 < one.look.std() / 20


def test_a_corrected_face_is_blank_until_a_refit(register, command, tracked, stored):
    register(LOOK)
    file, points = ResultFile(stored), tracked.points(0)[3] + (0, 1)
    file.edit([Correct(0, 3, points, hidden=range(36, 42)), Rename(1, "Eileen")])
    file.edit([Rename(1, "undone")])
    history = file.undo().head
    code, said, _ = command("measure", stored, "--add", "quality", "--add", "irises")
    assert (code, "1 corrected face, these are empty until" in said) == (0, True)
    head, (first, second) = file.read().head, load_result(stored).people
    assert (head.done, head.actions, head.revision) == (history.done, history.actions, history.revision)
    assert (first.points[3].tolist(), second.name) == (points.astype("f4").tolist(), "Eileen")
    for values in (first.quality, first.irises[:, 1, 0], first.crop_of):
        assert np.flatnonzero(np.isnan(values)).tolist() == [3]

    refitted = refit(stored)
    first = refitted.person(0)
    assert first.crop_of.tolist() == first.frames.tolist()
    assert np.isnan(first.irises[3, :, 0]).tolist() == [True, False]  # the right eye is hidden
    np.testing.assert_array_equal(refitted.person(1).quality, second.quality)
    afresh = assess_quality(refitted)
    np.testing.assert_allclose(first.quality, afresh.scores[afresh.person_ids == 0], atol=0.01)
    np.testing.assert_array_equal(measure(stored).person(0).quality, first.quality)

    assert np.isnan(file.edit([Correct(0, 3, points + 1)]).state.person(0).quality[3])
    assert file.undo().state.person(0).quality[3] == first.quality[3]


def test_a_refit_starts_from_the_stored_errors_and_keeps_what_was_hidden(tracked, tmp_path):
    first = tracked.person(0)
    visibility = np.where(np.arange(68) == 5, np.float32(0.25), first.visibility)
    people = (replace(first, visibility=visibility),)
    save_result(replace(tracked, people=people), tmp_path / "r")
    ResultFile(tmp_path / "r").edit([Correct(0, 3, first.points[3], pinned=(8,))])
    after = refit(tmp_path / "r").person(0)
    expected = visibility.copy()
    expected[3, 8] = 1  # whoever pinned the point saw it
    np.testing.assert_array_equal(after.visibility, expected)
    assert after.point_confidence[:, 5].max() <= 0.25
    assert (np.delete(after.errors >= first.errors, 8, 1)).all()
