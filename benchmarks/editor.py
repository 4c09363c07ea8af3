"""Time the editor in headless Chromium, from the key to the painted frame, and time `facetrail refit`.

usage: python benchmarks/editor.py [--browse RESULT] [--refit RESULT]

The targets are for a 10-minute 720p video and for a one-minute video. It works on copies of the results.
The refit is the whole process, with 1 frame in 50 corrected.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from facetrail.edits.kinds import Correct
from facetrail.store import ResultFile, load_result

FACETRAIL = [sys.executable, "-m", "facetrail"]
TIME_MOVES = """async ([frames, pause]) => {
    const { goTo } = await import("./page/player.js");
    const times = [];
    for (const frame of frames) {
        await new Promise((resolve) => setTimeout(resolve, pause));
        const began = performance.now();
        await goTo(frame);
        await new Promise(requestAnimationFrame);  // runs after the page's own drawing, which was asked for first
        times.push(performance.now() - began);
    }
    return times;
}"""


def time_browsing(stored: Path) -> None:
    frames = load_result(stored).video.frames
    middle, jumps = frames[len(frames) // 2], np.random.default_rng(0).choice(frames, 60).tolist()
    moves = {  # the first frame of each only takes the page there; a held key repeats about every 33 ms
        "step forwards": (list(range(middle, middle + 101)), 33),
        "step backwards": (list(range(middle - 100, middle - 201, -1)), 33),
        "jump": (jumps, 200),
    }
    command = [*FACETRAIL, "review", stored, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            began = time.perf_counter()
            page.goto(address)
            page.locator("#queue b").first.wait_for()
            print(f"{'open the page':15}{1000 * (time.perf_counter() - began):5.0f} ms ({len(frames):,} frames)")
            for name, asked in moves.items():
                middle_time, high, most = np.percentile(page.evaluate(TIME_MOVES, asked)[1:], [50, 95, 100])
                print(f"{name:15}{middle_time:5.0f} ms at the median, {high:.0f} at 95%, {most:.0f} at most")
        finally:
            server.kill()


def time_refit(stored: Path) -> None:
    person = load_result(stored).people[0]
    person = person.take(person.has_points)
    given = zip(person.frames[25::50].tolist(), person.points[25::50] + 1, strict=True)
    ResultFile(stored).edit([Correct(person.id, frame, points) for frame, points in given])
    times = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run([*FACETRAIL, "refit", stored], check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    print(f"{'refit':15}{np.median(times):5.1f} s at the median of 3 ({len(person.frames):,} faces)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--browse", type=Path, metavar="RESULT")
    parser.add_argument("--refit", type=Path, metavar="RESULT")
    arguments = parser.parse_args()
    for measure, stored in ((time_browsing, arguments.browse), (time_refit, arguments.refit)):
        if stored:
            with tempfile.TemporaryDirectory() as scratch:
                measure(Path(shutil.copy(stored, scratch)))


if __name__ == "__main__":
    main()
