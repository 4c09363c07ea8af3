"""Time every export and `evaluate`, as whole commands, on a short and a long synthetic result, with their peak memory.

usage: python benchmarks/exports.py [--minutes 60] [--people 1] [--all-readers]

The CSV's extra columns, and exports that decode the video, are timed on the short result alone. So is scoring from XML
or from a file for each frame, unless --all-readers is given, which takes over a minute more.
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from speed import measure

FPS, SHORT_SECONDS = 30, 10
RESULT = "clip.facetrail"
EXPORTS = ["csv", "pts", "ljson", "dlib", "cvat", "coco", "mot", "pickle", "npz"]
EXTRA_EXPORTS = ["csv --point-confidence --points-3d"]
VIDEO_EXPORTS = ["crops", "mot --frames"]
# Each export goes into a folder of its own name.
EVALUATIONS = [("npz", RESULT), ("npz", "csv")]
SLOW_EVALUATIONS = [(truth, RESULT) for truth in ("pts", "cvat")]


def make_result(path: Path, frames: int, fps: float, people: int, filmed: bool = False) -> None:
    """Faces that wander about a 720p frame, and are lost for one second in every minute."""
    import numpy as np

    from facetrail.geometry.plane import bounding_box
    from facetrail.networks.weights import load_weights
    from facetrail.result import Person, Result, VideoInfo
    from facetrail.store import save_result

    video = path.with_suffix(".mp4")
    dice, times = np.random.default_rng(0), np.arange(frames) / fps
    seen = np.flatnonzero(times % 60 < 59)
    cast = []
    for person in range(people):
        middle = (640, 360) + 200 * np.sin(times[seen, None, None] * (0.3, 0.7) + person)
        points = np.float32(middle + load_weights("head")["mean"][:, :2] + dice.normal(size=(len(seen), 68, 2)))
        confidence = dice.random((len(seen), 68), np.float32)
        pose = np.float32(dice.normal((0, 0, 800, 0, 0, 0), 0.2, (len(seen), 6)))
        steps = np.ones(len(seen), np.int64)
        columns = {"points": points, "point_confidence": confidence, "confidence": confidence.mean(1), "pose": pose}
        cast.append(Person(person, frames=seen, boxes=bounding_box(points), steps=steps, **columns))
    sizes, aspects = np.tile([1280, 720], (frames, 1)), np.ones(frames, np.float32)
    fingerprint = make_video(video, frames, fps) if filmed else ""
    save_result(Result(VideoInfo(video, fingerprint, fps, 0, times, sizes, aspects), tuple(cast)), path)


def make_video(path: Path, frames: int, fps: float) -> str:
    """A pan across a smooth pattern. Gives the video's fingerprint."""
    import cv2
    import numpy as np

    from facetrail.video.source import open_video
    from facetrail.video.writer import write_video

    scene = cv2.resize(np.random.default_rng(0).integers(256, size=(45, 100, 3), dtype=np.uint8), (1280 + frames, 720))
    with write_video(path, fps) as writer:
        for frame in range(frames):
            writer.write(scene[:, frame : frame + 1280], frame / fps)
    return open_video(path).fingerprint


def time_commands(
    seconds: float, people: int, exports: list[str], evaluations: list[tuple[str, str]]
) -> dict[str, tuple[float, float]]:
    figures, facetrail = {}, [sys.executable, "-m", "facetrail"]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        # In a process of its own: on Linux, a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            filmed = any(export in VIDEO_EXPORTS for export in exports)
            pool.apply(make_result, (Path(scratch, RESULT), round(seconds * FPS), FPS, people, filmed))
        for export in exports:
            words = ["export", RESULT, "-o", export, "--format", *export.split()]
            figures[f"export --format {export}"] = measure([*facetrail, *words])
            if not any(export in pair for pair in evaluations):
                shutil.rmtree(export)  # or the disk would still be busy with it during the next
        for pair in evaluations:
            figures[f"evaluate {' '.join(pair)}"] = measure([*facetrail, "evaluate", *pair, "--overwrite"])
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--people", type=int, default=1)
    parser.add_argument("--all-readers", action="store_true")
    arguments = parser.parse_args()
    short = time_commands(
        SHORT_SECONDS, arguments.people, EXPORTS + EXTRA_EXPORTS + VIDEO_EXPORTS, EVALUATIONS + SLOW_EVALUATIONS
    )
    evaluations = EVALUATIONS + SLOW_EVALUATIONS * arguments.all_readers
    long = time_commands(60 * arguments.minutes, arguments.people, EXPORTS, evaluations)
    print(f"| `facetrail` | {SHORT_SECONDS} s | {arguments.minutes:g} minutes |\n|---|--:|--:|")
    for name in short:
        cells = ("{:.1f} s, {:.0f} MB".format(*run[name]) if name in run else "" for run in (short, long))
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
