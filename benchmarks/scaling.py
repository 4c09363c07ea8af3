"""What ten times the frames, and ten times the faces, cost `track`: `python benchmarks/scaling.py`.

It makes its own 1080p videos from the demo's portraits, and needs ffmpeg to loop them. Memory is the largest process's.
"""

import argparse
import tempfile
from multiprocessing import get_context
from pathlib import Path

from commands import looped, time_command

FPS, LOOP_FRAMES = 25, 100


def film(path: Path, faces: int) -> None:
    import numpy as np

    from facetrail.demo.scene import backdrop, collins, hopper
    from facetrail.geometry.plane import Window
    from facetrail.video.writer import write_video

    wall, portraits = backdrop(1920, 1080), (hopper(), collins())
    with write_video(path, FPS) as writer:
        for frame in range(LOOP_FRAMES):
            image = wall.copy()
            for face in range(faces):
                sway = np.exp(2j * np.pi * (frame / LOOP_FRAMES + face / 7))
                centre = complex(200 + 380 * (face % 5), 130 + 265 * (face // 5)) + 25 * sway
                portraits[face % 2].draw(image, Window(complex(centre), complex(90 * np.exp(0.1j * sway.real))))
            writer.write(image, frame / FPS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=40, help="of the shorter videos")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as scratch:
        # In a process of its own: on Linux, a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(2) as pool:
            pool.starmap(film, [(Path(scratch, f"{faces}.mp4"), faces) for faces in (2, 20)])
        first = None
        for faces, length in ((2, seconds), (2, 10 * seconds), (20, seconds)):
            video = looped(Path(scratch, f"{faces}.mp4"), length, Path(scratch, f"{faces}_{length:.0f}.mp4"))
            time, memory = time_command("track VIDEO -o OUT", video)
            first = first or (time, memory)
            print(
                f"{faces:2} faces, {length * FPS:6.0f} frames: {time:6.1f} s ({time / first[0]:.1f}x),"
                f" {memory:.0f} MB ({memory / first[1]:.2f}x)",
                flush=True,
            )


if __name__ == "__main__":
    main()
