"""The editor, end to end in headless Chromium."""

import csv
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from facetrail import Step, load_result
from facetrail.store import ResultFile
from tests.review.running import running_editor

PATIENCE = 60_000  # ms; the first refit on a machine compiles its inner loops
expect.set_options(timeout=PATIENCE)
RENAME_AFTER_THE_DRAG = """async () => {
    const { save } = await import("./page/saving.js");
    addEventListener("pointerup", () => save("edits", { edit: { kind: "rename", person: 0, name: "Unseen" } }));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Tab:
    def __init__(self, page):
        self.page, self.press = page, page.keyboard.press

    def on_screen(self, x, y):
        return self.page.evaluate(
            """async (point) => {
                const [x, y] = (await import("./page/viewport.js")).toScreen(point);
                const { left, top } = document.getElementById("picture").getBoundingClientRect();
                return [left + x, top + y];
            }""",
            [float(x), float(y)],
        )

    def drag(self, start, end, release=True):
        """Between two places in the picture."""
        start, end = self.on_screen(*start), self.on_screen(*end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if release:
            self.page.mouse.up()

    def go_to(self, frame):
        self.page.fill("#frame-number", str(frame + 1))
        self.press("Enter")
        self.sees("#frame-time", f"0:{frame / 25:05.2f}")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def saved(self, last_edit):
        self.page.locator(f"[data-command=undo][title*='{last_edit}']").wait_for()
        expect(self.page.locator("#save-state")).to_have_text("Saved")

    def click(self, name):
        self.page.locator("aside").get_by_role("button", name=name).click()

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name).click()


@pytest.fixture
def open_tab(browser):
    context, faults, addresses = browser.new_context(viewport={"width": 1100, "height": 700}), [], []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda sent: sent.url.startswith(tuple(addresses)) or faults.append(sent.url))

    def open_tab(address):
        addresses.append(address)
        tab = Tab(context.new_page())
        tab.page.goto(address)
        tab.sees("#frame-time", "of 40")
        return tab

    yield open_tab
    context.close()
    assert not faults


def test_drag_kill_restart_undo_refit_and_export(open_tab, stored, tracked):
    before, name = tracked.points(0), '=1+1 <img src=x> "Grace"'
    chin = before[12, 8] + (0, 5)
    with running_editor(stored) as address:
        tab = open_tab(address)
        tab.go_to(12)
        tab.drag(before[12, 8], chin)
        tab.saved("correction of frame 13")
        tab.press("F2")
        tab.page.get_by_label("Name").fill(name)
        tab.press("Enter")
        tab.saved("naming")
        tab.press("Control+z")
        tab.saved("correction of frame 13")
    tab.drag(before[12, 30], before[12, 30] + 3)
    tab.sees("#dialog", "Your last change is not saved")
    tab.page.close()

    dragged = load_result(stored).points(0)[12]
    np.testing.assert_allclose(dragged[8], chin, atol=0.3)
    assert 0.2 < (dragged - before[12])[7, 1] < 5  # the model moved the neighbour
    with running_editor(stored) as address:
        tab = open_tab(address)
        tab.sees("#people", "1 corrected")
        tab.press("Control+Shift+z")
        tab.sees("#people", name)
        tab.press("r")
        tab.sees("#changes", "Points moved")
        tab.press("Control+e")
        tab.confirm("Export")
        tab.sees("#dialog", "Wrote")
    with (stored.parent / "exports" / "duo.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file, skipinitialspace=True) if row["face_id"] == "0"]
    chins = np.array([float(row["y_8"]) for row in rows])
    assert chins[12] == pytest.approx(dragged[8, 1], abs=6e-4)
    assert np.abs(chins - before[:, 8, 1] - 5).max() < 1.5
    assert f"'{name}" in rows[0].values()


def test_the_tools_and_two_tabs(open_tab, stored, tracked):
    before = tracked.points(0)
    with running_editor(stored) as address:
        tab = open_tab(address)
        tab.press("m")
        tab.drag(before[0, 1:3].mean(0), before[0, 1:3].mean(0) - (4, 0))
        tab.saved("frame 1")
        for key in ("Escape", "e", "Shift+w", "d", "h", "ArrowRight"):
            tab.press(key)
        tab.sees("#frame-time", "0:00.04")
        tab.saved("frame 1")
        person = load_result(stored).person(0)
        np.testing.assert_allclose((person.points - before)[0, [0, 16, 17]], [(-3.75, -2), (-4, 0), (0, 0)], atol=0.3)
        assert person.point_confidence[0, :2].tolist() == [0, 1]

        tab.page.select_option("#queue-mode", "every")
        tab.sees("#queue-count", "1 of 5 done")
        tab.press("n")
        tab.sees("#frame-time", "0:00.32")
        tab.press("Enter")
        tab.sees("#frame-time", "0:00.64")
        tab.saved("frame 9")
        assert ResultFile(stored).read().state.tracks[0].corrections[8].pinned.all()

        tab.press("i")
        tab.press("Space")
        tab.sees("#frame-time", "0:01.56")
        for key in "ox0b":
            tab.press(key)
        tab.saved("absence in frames 17 to 40")
        tab.drag(before[39].min(0), before[39].max(0))
        tab.confirm("Add face")
        tab.saved("correction of frame 40")
        person = load_result(stored).person(0)
        assert (person.frames.tolist(), person.steps[-1]) == ([*range(16), 39], Step.CORRECTED)
        assert np.abs(person.points[-1] - before[39]).mean() < 2

        tab.click("Split here")
        tab.sees("#people [aria-current=true]", "Person 2")
        tab.click("Merge")
        tab.confirm("Merge")
        tab.saved("merge of person 2 into person 0")

        other = open_tab(address)
        other.drag(before[0, 30], before[0, 30] + 4, release=False)
        tab.press("ArrowDown")
        tab.click("Delete")
        tab.confirm("Delete")
        tab.saved("deletion of person 1")
        other.page.evaluate(RENAME_AFTER_THE_DRAG)
        other.page.mouse.up()
        other.sees("#dialog", "changed elsewhere")
        np.testing.assert_allclose(load_result(stored).points(0)[0, 30], before[0, 30], atol=1e-3)
        other.confirm("Save mine")
        other.sees("#dialog", "The latest edit is: correction of frame 1")  # the change behind it asks too
        other.confirm("Drop mine")
        tab.saved("correction of frame 1")
        tab.press("?")
        tab.sees("#dialog", "Accept the face")
    result = load_result(stored)
    assert [person.name for person in result.people] == [""]
    np.testing.assert_allclose(result.points(0)[0, 30], before[0, 30] + 4, atol=0.3)
