"""Time every text and array export of a one-hour result, as whole commands, and measure their peak memory.

usage: python benchmarks/exports.py [--minutes 60] [--fps 30] [--people 1]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

EXPORTS = ["csv", "csv --point-confidence --points-3d", "pts", "ljson", "dlib", "cvat", "coco", "mot", "pickle", "npz"]


def make_result(path: Path, frames: int, fps: float, people: int) -> None:
    """Faces that wander about a 720p frame, and are lost for one second in every minute."""
    import numpy as np

    from facetrail.networks.weights import load_weights
    from facetrail.result import Person, Result, VideoInfo
    from facetrail.shape.geometry import bounding_box
    from facetrail.store import save_result

    dice, times = np.random.default_rng(0), np.arange(frames) / fps
    seen = np.flatnonzero(times % 60 < 59)
    cast = []
    for person in range(people):
        middle = (640, 360) + 200 * np.sin(times[seen, None, None] * (0.3, 0.7) + person)
        points = np.float32(middle + load_weights("head")["mean"][:, :2] + dice.normal(size=(len(seen), 68, 2)))
        confidence = dice.random((len(seen), 68), np.float32)
        pose = np.float32(dice.normal((0, 0, 800, 0, 0, 0), 0.2, (len(seen), 6)))
        steps = np.ones(len(seen), np.int64)
        cast.append(Person(person, seen, points, confidence, confidence.mean(1), pose, bounding_box(points), steps))
    sizes, aspects = np.tile([1280, 720], (frames, 1)), np.ones(frames, np.float32)
    save_result(Result(VideoInfo(path.with_suffix(".mp4"), "", fps, 0, times, sizes, aspects), tuple(cast)), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--fps", type=float, default=30)
    parser.add_argument("--people", type=int, default=1)
    arguments = parser.parse_args()
    frames = round(arguments.minutes * 60 * arguments.fps)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "hour.facetrail")
        # In a process of its own: on Linux, a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(make_result, (result, frames, arguments.fps, arguments.people))
        print(f"{frames} frames, people: {arguments.people}, result file: {result.stat().st_size / 1e6:.0f} MB\n")
        print("| Export | Seconds | CPU seconds | Peak MB | Written MB |\n|---|--:|--:|--:|--:|")
        for export in EXPORTS:
            with tempfile.TemporaryDirectory(dir=scratch) as out:
                command = [sys.executable, "-m", "facetrail", "export", result, "-o", out, "--format", *export.split()]
                start = time.perf_counter()
                _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
                seconds = time.perf_counter() - start
                if status:
                    sys.exit(f"{export} failed")
                written = sum(path.stat().st_size for path in Path(out).rglob("*") if path.is_file())
            cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            print(f"| `{export}` | {seconds:.1f} | {cpu:.1f} | {peak / 1e6:.0f} | {written / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    main()
