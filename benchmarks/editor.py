"""Time the editor in headless Chromium, from the key to the painted frame. It works on copies of the results.

usage: python benchmarks/editor.py RESULT...

Give a short video's result and a long one's; the targets are for ten minutes of 720p. One frame in 50 is corrected
first, as after a day's work. Opening runs from the command's start until the page shows its queue.
"""

import argparse
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from corrections import FACETRAIL, corrected_copy_of
from playwright.sync_api import Browser, sync_playwright

from facetrail.store import load_result

TIME_EACH = """async ([action, frames, pause]) => {
    const { goTo } = await import("./page/player.js");
    const { saveFace } = await import("./page/points.js");
    const { ALL_POINTS, editableFace } = await import("./page/session.js");
    const times = [];
    for (const frame of frames) {
        if (action === "save") await goTo(frame);
        await new Promise((resolve) => setTimeout(resolve, pause));
        const began = performance.now();
        await (action === "save" ? saveFace({ ...editableFace(), pinned: ALL_POINTS }) : goTo(frame));
        await new Promise(requestAnimationFrame);  // runs after the page's own drawing, which was asked for first
        times.push(performance.now() - began);
    }
    return times;
}"""
HELD_KEY = 33  # ms between its repeats
STEPS, JUMPS, SAVES = 120, 40, 10


def time_editor(stored: Path, browser: Browser) -> None:
    result = load_result(stored)
    frames, person = result.video.frames, result.people[0]
    middle, random = len(frames) // 2, np.random.default_rng(0)
    actions = {  # the first frame of each only takes the page there
        "step": ("go", list(frames[middle:][:STEPS]), HELD_KEY),
        "step back": ("go", list(frames[2 * middle // 3 :: -1][:STEPS]), HELD_KEY),
        "jump": ("go", random.choice(frames, JUMPS + 1).tolist(), 200),
        "save an edit": ("save", random.choice(person.frames[person.has_points], SAVES + 1).tolist(), 200),
    }
    print(f"{f'{stored.name}, {len(frames):,} frames':36}{'median':>8}{'95%':>6}{'most':>6}")
    with browser.new_page() as page:
        began = time.perf_counter()
        with subprocess.Popen([*FACETRAIL, "review", stored, "--no-browser"], stdout=subprocess.PIPE) as server:
            try:
                page.goto(re.search(r"http://\S+", server.stdout.readline().decode())[0])
                page.locator("#queue b").first.wait_for()
                print(f"  {'open':34}{1000 * (time.perf_counter() - began):8.0f}{'':12} ms")
                for name, asked in actions.items():
                    median, high, most = np.percentile(page.evaluate(TIME_EACH, asked)[1:], [50, 95, 100])
                    print(f"  {name:34}{median:8.0f}{high:6.0f}{most:6.0f} ms", flush=True)
            finally:
                server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULT")
    results = parser.parse_args().results
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for stored in results:
            with corrected_copy_of(stored) as copy:
                time_editor(copy, browser)


if __name__ == "__main__":
    main()
