"""Time the commands that read a video or a real result, by the command line and from Python, on two sizes of input.

usage: python benchmarks/commands.py VIDEO [--minutes 2]

The inputs are VIDEO looped by ffmpeg to ten seconds and to some minutes. The time from Python is that of the call, in a
process that has made the same call on the small input before.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from speed import measure

SMALL_SECONDS = 10
WORK = {
    "track VIDEO -o OUT": "track(video)",
    "nose VIDEO -o OUT": "follow_nose(video)",
    "quality RESULT -o OUT": "assess_quality(load_result(result))",
    "render RESULT -o OUT/a.mp4": "render(load_result(result), out / 'a.mp4')",
    "report RESULT -o OUT/a.html": "write_report(load_result(result), out / 'a.html')",
    "summarize RESULT -o OUT": "summarize(result)",
    "export RESULT --format events -o OUT": "export(result, 'events', out)",
    "export RESULT --format clips -o OUT": "export(result, 'clips', out)",
    "measure RESULT": "measure(result)",
}
CALL = """
import sys, tempfile, time
from pathlib import Path
from facetrail import *
for video in map(Path, sys.argv[2:]):
    with tempfile.TemporaryDirectory() as folder:
        result, out, began = video.with_suffix(".facetrail"), Path(folder), time.perf_counter()
        eval(sys.argv[1])
        print(time.perf_counter() - began)
"""


def looped(video: Path, seconds: float, path: Path) -> Path:
    options = ["-v", "error", "-stream_loop", "-1", "-i", video, "-t", str(seconds), "-c", "copy"]
    subprocess.run(["ffmpeg", *options, path], check=True)
    return path


def time_command(words: str, video: Path) -> tuple[float, float]:
    """`track` leaves its result beside the video, for the others."""
    with tempfile.TemporaryDirectory() as out:
        paths = {"VIDEO": str(video), "RESULT": str(video.with_suffix(".facetrail"))}
        folder = str(video.parent) if words.startswith("track") else out
        arguments = [paths.get(word, word.replace("OUT", folder)) for word in words.split()]
        return measure([sys.executable, "-m", "facetrail", *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--minutes", type=float, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            looped(arguments.video, seconds, Path(scratch, f"{seconds:.0f}{arguments.video.suffix}"))
            for seconds in (SMALL_SECONDS, 60 * arguments.minutes)
        )
        print(f"| Work | {SMALL_SECONDS} s: command | Python | {arguments.minutes:g} min: command | Python |")
        for words, call in WORK.items():
            commands = [time_command(words, video) for video in (small, large)]
            calls = subprocess.check_output([sys.executable, "-c", CALL, call, small, small, large]).split()[1:]
            cells = (
                f"{s:.1f} s, {mb:.0f} MB | {float(api):.1f} s" for (s, mb), api in zip(commands, calls, strict=True)
            )
            print(f"| `{words}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
