"""In each browser: the editor's tools, and what it shows."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facetrail import Step, load_result, save_result, track
from facetrail.edits.kinds import Rename
from facetrail.result import LikelyMerge
from facetrail.store import ResultFile
from tests.review.browsers import until
from tests.support.clips import film, sway


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [row for row in csv.DictReader(file, skipinitialspace=True) if row["face_id"] == "0"]


def test_a_drag_is_refitted_and_exported_even_across_reloads(tab, stored, tracked):
    before, name = tracked.points(0), '=1+1 <img src=x> "Gr\u00adace" \U0001faea'
    tab.go_to(12)
    tab.drag(before[12, 8], before[12, 8] + (0, 5))
    tab.saved("correction of frame 13")
    dragged = load_result(stored).points(0)[12] - before[12]
    np.testing.assert_allclose(dragged[8], (0, 5), atol=0.4)
    assert 0.2 < dragged[7, 1] < 5  # the model moved the neighbour
    tab.press("Esc", "e", "h", "F2")
    tab.fill("dialog[open] input", name * 10)
    tab.answer("Save")
    tab.sees("dialog[open]", "at most 200 characters")
    assert tab.find("dialog input").get_property("value") == name * 10
    tab.fill("dialog input", name)
    tab.answer("Save")
    tab.sees("#people", name)

    tab.hold_back("status")
    tab.click("refit", times=2)
    until(lambda: tab.run("page.session.job"))
    assert "running" not in tab.text("#toast")
    tab.reload()
    assert tab.frame == 12
    tab.sees("#toast", "Refitted from 1 correction")
    tab.sees("#changes", "Points moved")

    tab.press("Ctrl+e")
    tab.choose("dialog[open] [name=format]", "pts")
    tab.find("[name=frames]").click()
    tab.choose("[name=format]", "csv")
    tab.fill("[name=folder]", "tables")
    tab.answer("Export")
    tab.answer("OK")
    rows = rows_of(table := stored.parent / "tables" / "duo.csv")
    assert np.abs([float(row["y_8"]) for row in rows] - before[:, 8, 1] - 5).max() < 1.5
    assert f"'{name}" in rows[0].values()
    assert [float(rows[12][f"confidence_{point}"]) for point in (0, 8)] == [0, 1]

    table.write_text("my own notes")
    tab.press("Ctrl+e")
    tab.answer("Export")
    tab.answer("Replace")
    tab.answer("OK")
    assert len(rows_of(table)) == 40


def test_points_and_people_are_edited(tab, stored, tracked):
    before = tracked.points(0)
    tab.press("m")
    tab.drag(before[0, 1:3].mean(0), before[0, 1:3].mean(0) - (4, 0))
    tab.press("Esc", "e", "Shift+w", "d", "h", "→")
    tab.is_at(1)
    tab.saved("frame 1")
    person = load_result(stored).person(0)
    np.testing.assert_allclose((person.points - before)[0, [0, 16, 17]], [(-3.75, -2), (-4, 0), (0, 0)], atol=0.4)
    assert person.point_confidence[0, :2].tolist() == [0, 1]
    tab.press("h", "h")
    tab.saved("reset of frame 2")

    tab.go_to(16)
    tab.press("i", "End", "o", "x", "0", "b")
    tab.saved("absence in frames 17 to 40")
    tab.drag(before[39].min(0), before[39].max(0))
    tab.answer("Add face")
    tab.saved("correction of frame 40")
    person = load_result(stored).person(0)
    assert (person.frames.tolist(), person.steps[-1]) == ([*range(16), 39], Step.CORRECTED)
    assert np.abs(person.points[-1] - before[39]).mean() < 2

    tab.click("split", times=2)
    tab.saved("split at frame 40")
    assert tab.text("#toast") == "From frame 40 on, this is now Person 2."
    ResultFile(stored).edit([Rename(0, "Grace"), Rename(1, "Eileen")])
    tab.sees("#people", "Eileen")
    tab.click("merge")
    tab.choose("dialog[open] select", "1")
    tab.answer("Merge")
    tab.sees("#toast", "Person 2 and Eileen each have a face")
    tab.press("End")
    tab.find("[data-command=merge]").click()
    tab.answer("Merge")
    tab.saved("merge of Person 2 into Grace")
    tab.press("↓")
    tab.click("delete")
    tab.sees("dialog[open]", "export --format facetrail")
    tab.answer("Delete")
    tab.saved("deletion of Eileen")


def test_the_queue_keeps_its_place_and_its_count(tab):
    queued = until(lambda: tab.run("page.session.queue.map((look) => look.frame)"))
    tab.go_to(queued[-2])
    tab.press("n")
    tab.is_at(queued[0])
    tab.press("Enter")
    tab.is_at(queued[1])
    tab.press("x")
    tab.sees("#queue-count", "2 of 12 done")
    tab.saved("absence")
    tab.reload()
    tab.sees("#queue-count", "2 of 12 done")
    tab.press("n")
    tab.is_at(queued[2])
    tab.go_to(1)
    tab.choose("#queue-mode", "every")
    tab.press("n")
    tab.is_at(next(frame for frame in (8, 16, 24) if frame not in queued[:2]))


def test_the_view_stays_on_an_eye_and_keeps_its_zoom_where_the_face_is_missing(tab, tracked):
    eye, scale = tracked.points(1)[:, 36:42].mean(1), "page.session.view.scale"
    tab.press("↓")
    tab.go_to(12)
    wide = tab.run(scale)
    tab.wheel(eye[12], -500)
    until(lambda: tab.run(scale) > 1.5 * wide)
    place = tab.on_screen(eye[12])
    tab.go_to(10)
    np.testing.assert_allclose(tab.on_screen(eye[10]), place, atol=4)
    zoomed = tab.run(scale)
    tab.press("←", "-", "←")
    tab.is_at(8)
    assert tab.run(scale) == pytest.approx(0.8 * zoomed)
    tab.go_to(10)
    assert tab.run(scale) == pytest.approx(0.8 * zoomed, rel=0.01)


def test_in_a_low_window_nothing_covers_the_picture_and_help_begins_at_its_top(tab):
    tab.press("p")
    tab.sees("#toast", "start of the queue")
    picture, tools, toast = (tab.find(part).rect for part in ("#picture", "#tools", "#toast"))
    assert tools["y"] + tools["height"] <= picture["y"] + 1
    assert toast["y"] >= picture["y"] + picture["height"] - 1
    assert picture["height"] > 300
    tab.press("?")
    tab.sees("dialog[open]", "Press N")
    assert tab.find("dialog").get_property("scrollTop") == 0
    assert all(words in tab.text("dialog") for words in ("Merge", "Split", "Delete", "Pinned by you", "Doubtful"))


def test_points_that_the_model_takes_for_hidden_are_not_pinned_by_accepting(edit, tracked, tmp_path):
    person = tracked.person(0)
    covered = replace(person, visibility=np.tile(np.float32(np.arange(68) >= 5) * 0.6 + 0.2, (40, 1)))
    save_result(replace(tracked, people=(covered,)), tmp_path / "r")
    tab = edit(tmp_path / "r")
    tab.sees("#face-facts", "Hidden5")
    tab.choose("#plotted", "eye_opening")
    assert len(until(lambda: tab.run("page.session.plot"))["series"]) == 2
    tab.press("e", "h", "Enter")
    tab.saved("correction of frame 1")
    correction = ResultFile(tmp_path / "r").read().state.tracks[0].corrections[0]
    assert np.flatnonzero(correction.hidden).tolist() == np.flatnonzero(~correction.pinned).tolist() == [1, 2, 3, 4]


def test_a_broken_picture_is_named(edit, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for index, image in enumerate(film(sway(3))):
        Image.fromarray(image).save(folder / f"{index}.png")
    (folder / "1.png").write_text("not a picture")
    save_result(track(folder), tmp_path / "r")
    tab = edit(tmp_path / "r")
    assert tab.find("#damage").is_displayed()
    assert not tab.find("[data-command=sound]").is_displayed()
    tab.press("→")
    tab.sees("#hint", "1.png: is not a picture")


def test_playback_has_sound_that_stops_with_it(edit, solo_clip, tmp_path):
    save_result(track(solo_clip.path), tmp_path / "r")
    tab = edit(tmp_path / "r")
    sound = tab.find("#sound")
    tab.choose("#speed", "0.25")
    tab.press("Space")
    until(lambda: sound.get_property("currentTime") > 0.1)
    tab.press("Space")
    until(lambda: sound.get_property("paused"))
    assert sound.get_property("duration") == pytest.approx(1.2, abs=0.05)
    assert tab.frame > 0


def test_a_likely_merge_shows_both_portraits_and_takes_one_click(edit, tracked, tmp_path):
    first, other = tracked.people
    people = first.take(slice(25)), other, replace(first.take(slice(30, None)), id=2)
    save_result(replace(tracked, people=people, likely_merges=(LikelyMerge(2, 0, 0.7),)), tmp_path / "a.facetrail")
    tab = edit(tmp_path / "a.facetrail")
    tab.sees("#suggestions", "Merge")
    until(
        lambda: tab.run("[...document.querySelectorAll('#likely img')].filter((one) => one.naturalWidth).length == 2")
    )
    tab.find("#likely button").click()
    tab.saved("merge of Person 2 into Person 0")
    assert not tab.find("#suggestions").is_displayed()
    assert len(load_result(tmp_path / "a.facetrail").person(0).frames) == 35
