"""Time every export and `evaluate`, as whole commands, on a short and a long synthetic result, with their peak memory.

usage: python benchmarks/exports.py [--minutes 60] [--people 1]

What decodes the video or reads XML takes minutes for an hour, and so is timed on the short result alone.
"""

import argparse
import contextlib
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from speed import measure

FPS, SHORT_SECONDS = 30, 10
RESULT = "clip.facetrail"
EXPORTS = ["csv", "csv --point-confidence --points-3d", "pts", "ljson", "dlib", "cvat", "coco", "mot", "pickle", "npz"]
SHORT_EXPORTS = ["crops", "mot --frames"]
# Each export goes into a folder of its own name.
EVALUATIONS = [("npz", RESULT), ("pts", "csv")]
SHORT_EVALUATIONS = [("cvat", "dlib")]


def make_result(path: Path, frames: int, fps: float, people: int, filmed: bool = False) -> None:
    """Faces that wander about a 720p frame, and are lost for one second in every minute."""
    import numpy as np

    from facetrail.networks.weights import load_weights
    from facetrail.result import Person, Result, VideoInfo
    from facetrail.shape.geometry import bounding_box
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
        cast.append(Person(person, seen, points, confidence, confidence.mean(1), pose, bounding_box(points), steps))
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


def time_commands(seconds: float, people: int, short: bool) -> dict[str, tuple[float, float]]:
    commands = {
        f"export --format {export}": ["export", RESULT, "-o", export, "--format", *export.split()]
        for export in EXPORTS + SHORT_EXPORTS * short
    }
    for truth, prediction in EVALUATIONS + SHORT_EVALUATIONS * short:
        commands[f"evaluate {truth} {prediction}"] = ["evaluate", truth, prediction]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        # In a process of its own: on Linux, a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(make_result, (Path(scratch, RESULT), round(seconds * FPS), FPS, people, short))
        return {name: measure([sys.executable, "-m", "facetrail", *words]) for name, words in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--people", type=int, default=1)
    arguments = parser.parse_args()
    short = time_commands(SHORT_SECONDS, arguments.people, short=True)
    long = time_commands(60 * arguments.minutes, arguments.people, short=False)
    print(f"| `facetrail` | {SHORT_SECONDS} s | {arguments.minutes:g} minutes |\n|---|--:|--:|")
    for name in short:
        cells = ("{:.1f} s, {:.0f} MB".format(*run[name]) if name in run else "" for run in (short, long))
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
