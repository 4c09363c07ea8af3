"""Time the editor in a headless browser, from the key to the painted frame. It works on copies of the results.

usage: python benchmarks/editor.py RESULT... [--browser chromium|firefox]

Give a short video's result and a long one's; the targets are for ten minutes of 720p. One frame in 50 is corrected
first, as after a day's work. Opening runs from the command's start until the page shows its queue.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from corrections import FACETRAIL, corrected_copy_of
from selenium.webdriver.remote.webdriver import WebDriver

from facetrail.store import load_result

sys.path.append(str(Path(__file__).parents[1]))
from tests.review.browsers import PROGRAMS, Tab, resize, start_browser

TIME_EACH = """(async (action, frames, pause) => {
    const { goTo } = await import(`${location.href}page/player.js`);
    const { saveFace } = await import(`${location.href}page/points.js`);
    const { ALL_POINTS, editableFace } = await import(`${location.href}page/session.js`);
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
})(...given)"""
HELD_KEY = 33  # ms between its repeats
STEPS, JUMPS, SAVES = 120, 40, 10


def time_editor(stored: Path, browser: WebDriver) -> None:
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
    began = time.perf_counter()
    with subprocess.Popen([*FACETRAIL, "review", stored, "--no-browser"], stdout=subprocess.PIPE) as server:
        try:
            tab = Tab(browser, re.search(r"http://\S+", server.stdout.readline().decode())[0])
            tab.find("#queue b")
            print(f"  {'open':34}{1000 * (time.perf_counter() - began):8.0f}{'':12} ms")
            for name, asked in actions.items():
                median, high, most = np.percentile(tab.run(TIME_EACH, *asked)[1:], [50, 95, 100])
                print(f"  {name:34}{median:8.0f}{high:6.0f}{most:6.0f} ms", flush=True)
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULT")
    parser.add_argument("--browser", choices=PROGRAMS, default="chromium")
    arguments = parser.parse_args()
    with start_browser(arguments.browser) as browser:
        resize(browser, 1280, 720)
        for stored in arguments.results:
            with corrected_copy_of(stored) as copy:
                time_editor(copy, browser)


if __name__ == "__main__":
    main()
