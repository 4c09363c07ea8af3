"""Time `quality`, `nose`, `render` and `report` as whole commands, on a small and a large input, with peak memory.

usage: python benchmarks/pictures.py VIDEO [--minutes 4]

The inputs are VIDEO looped by ffmpeg to ten seconds and to some minutes. `quality` and `render` start from a tracked
result. The large input of `report` is a synthetic result of one hour.
"""

import argparse
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from exports import make_result
from speed import measure

SMALL_SECONDS = 10
HOUR_FPS = 30


def facetrail(*arguments: object) -> tuple[float, float]:
    return measure([sys.executable, "-m", "facetrail", *map(str, arguments)])


def tracked_loop(video: Path, seconds: float, folder: Path) -> tuple[Path, Path]:
    """The looped video, and its result."""
    loop = folder / f"{seconds:.0f}{video.suffix}"
    options = ["-v", "error", "-stream_loop", "-1", "-i", video, "-t", str(seconds), "-c", "copy"]
    subprocess.run(["ffmpeg", *options, loop], check=True)
    facetrail("track", loop, "-o", folder)
    return loop, loop.with_suffix(".facetrail")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--minutes", type=float, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, hour = Path(scratch), Path(scratch, "hour.facetrail")
        # In a process of its own: on Linux, a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(make_result, (hour, 3600 * HOUR_FPS, HOUR_FPS, 1))
        small_video, small = tracked_loop(arguments.video, SMALL_SECONDS, folder)
        large_video, large = tracked_loop(arguments.video, 60 * arguments.minutes, folder)
        inputs = {
            "quality": (small, large),
            "nose": (small_video, large_video),
            "render": (small, large),
            "report": (small, hour),
        }
        print(f"| Command | {SMALL_SECONDS} s | {arguments.minutes:g} min (`report`: 1 h) |\n|---|--:|--:|")
        for command, (one, other) in inputs.items():
            if command in ("quality", "nose"):
                facetrail(command, one, "-o", folder)  # compile first
            runs = (facetrail(command, source, "-o", folder) for source in (one, other))
            cells = " | ".join(f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in runs)
            print(f"| `{command}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
