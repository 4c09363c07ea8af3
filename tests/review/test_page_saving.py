"""In each browser: an edit goes where the user meant it, and is never lost."""

import numpy as np
import pytest

from facetrail import load_result
from facetrail.edits.kinds import Absent, Correct, Split
from facetrail.store import ResultFile
from tests.review.browsers import until
from tests.review.running import running_editor


def corrections(stored, person=0):
    return ResultFile(stored).read().state.tracks[person].corrections


def moved(points, number, by):
    return points + np.outer(np.arange(68) == number, by)


def test_an_edit_waits_out_a_restart_of_the_server(open_tab, stored, tracked):
    nose = tracked.points(0)[0, 30]
    with running_editor(stored) as first:
        tab = open_tab(first)
    tab.drag(nose, nose + 3)
    tab.sees("dialog[open]", "Your last change is not saved")
    tab.press("Esc", "Esc", "Esc")
    tab.sees("dialog[open]", "Your last change is not saved")
    assert tab.text("#save-state") == "Not saved"
    with running_editor(stored) as second:
        tab.answer("Try again")
        tab.saved("correction of frame 1")
        np.testing.assert_allclose(load_result(stored).points(0)[0, 30], nose + 3, atol=0.4)
        assert first != second == tab.browser.current_url
        tab.reload()
        tab.browser.get(first)
        assert "Open the one that facetrail review printed" in tab.text("p")


def test_edits_of_different_points_merge_and_go_with_the_face(tab, stored, tracked):
    face = tracked.points(0)[20]
    tab.go_to(20)
    tab.grab(face[30])
    ResultFile(stored).edit([Correct(0, 20, moved(face, 8, (0, 4)), pinned=(8,)), Split(0, 15)])
    tab.sees("#people", "Person 2")
    tab.drop(face[30] + 3)
    tab.saved("correction of frame 21 of Person 2")
    after = load_result(stored)
    np.testing.assert_allclose((after.points(2)[20] - face)[[8, 30]], [(0, 4), (3, 3)], atol=0.4)
    assert after.person(0).frames.tolist() == list(range(15))


def test_a_real_conflict_is_shown_and_either_side_can_be_kept(tab, stored, tracked):
    for frame, button, kept in ((0, "Keep mine", (3, 3)), (1, "Keep theirs", (-3, 0))):
        face = tracked.points(0)[frame]
        tab.go_to(frame)
        tab.grab(face[30])
        ResultFile(stored).edit([Correct(0, frame, moved(moved(face, 30, (-3, 0)), 8, (0, 4)), pinned=(8, 30))])
        tab.drop(face[30] + 3)
        tab.find("dialog[open] canvas")
        tab.press("Enter", "Esc")
        tab.answer(button)
        tab.saved(f"correction of frame {frame + 1}")
        np.testing.assert_allclose((load_result(stored).points(0)[frame] - face)[[8, 30]], [(0, 4), kept], atol=0.4)

    tab.click("delete")
    tab.find("dialog[open]")
    ResultFile(stored).edit([Absent(0, 30, 40)])
    tab.answer("Delete")
    tab.sees("dialog[open]", "absence in frames 31 to 40 of Person 0")
    tab.answer("Keep theirs")
    tab.saved("absence")


@pytest.mark.parametrize("way", ["Enter", "x", "d", "drag"])
def test_an_edit_stops_playback_and_goes_to_the_frame_on_screen(tab, stored, tracked, way):
    tab.press("e")
    tab.hold_back("faces/25")  # so that playback sticks, with the next frame on its way
    tab.go_to(seen := 24)
    tab.press("Space")
    until(lambda: tab.run("page.isOnItsWay()", module="player"))
    if way == "drag":
        tab.drag(tracked.points(0)[seen, 30], tracked.points(0)[seen, 30] + 3)
    else:
        tab.press(way)
    tab.let_go()
    tab.saved(f"frame {seen + 1} of")
    assert not tab.run("page.session.playing")
    assert way == "Enter" or tab.frame == seen


def test_the_keys_come_back_from_the_frame_box_and_a_closed_menu(tab, stored):
    number = tab.find("#frame-number")
    number.click()
    tab.click("forward")
    until(lambda: number.get_property("value") == "2")
    tab.type_frame(1999)
    tab.click("absent")
    tab.sees("#toast", "numbered from 1 to 40")
    tab.is_at(39)
    tab.hold_back("frames/25")
    tab.type_frame(25)
    tab.click("absent")
    tab.let_go()
    tab.saved("absence in frame 26")
    assert len(load_result(stored).person(0).frames) == 39

    tab.run("document.getElementById('speed').focus()")  # as a click leaves it when nothing is chosen
    tab.press("→", "→")
    tab.is_at(27)
    assert tab.find("#speed").get_property("value") == "1"


def test_what_follows_an_undo_at_once_waits_for_it(tab, stored, tracked):
    nose = tracked.points(0)[0, 30]
    tab.drag(nose, nose + 4)
    tab.saved("correction of frame 1")
    tab.hold_back("undo")
    tab.press("Ctrl+z", "Ctrl+y")
    tab.let_go()
    tab.sees("#toast", "Redone")
    tab.saved("correction of frame 1")
    tab.hold_back("undo")
    tab.press("Ctrl+z", "d")
    tab.let_go()
    until(lambda: ResultFile(stored).read().head.revision == 5)
    np.testing.assert_allclose(corrections(stored)[0].points, moved(tracked.points(0)[0], 30, (0.25, 0)), atol=0.01)
