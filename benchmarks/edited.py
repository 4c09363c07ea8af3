"""Cut test clips into one edited video with its truth: `python benchmarks/edited.py CLIPS OUT --rounds N`.

Each round has every two-second piece of every clip once, in a seeded random order. OUT gets `edited.mp4` and
`edited.npz`, in which each clip's people count as people of their own.
"""

import argparse
from pathlib import Path

import av
import numpy as np

PIECE = 50

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    pieces, people = [], 0
    for path in sorted(arguments.clips.glob("*.mp4")):
        with av.open(path) as file:
            pictures = [picture.to_ndarray() for picture in file.decode(video=0)]
        truth = dict(np.load(path.with_suffix(".npz")))
        cast = slice(people, people := people + truth["points"].shape[1])
        spans = (slice(first, first + PIECE) for first in range(0, len(pictures), PIECE))
        pieces += [(pictures[span], truth["points"][span], truth["scored"][span], cast) for span in spans]

    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(pieces)) for _ in range(arguments.rounds)])
    points = np.full((len(order), PIECE, people, 68, 2), np.nan, np.float32)
    scored = np.zeros(points.shape[:3], bool)
    arguments.out.mkdir(parents=True, exist_ok=True)
    with av.open(arguments.out / "edited.mp4", "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "superfast", "crf": "20"}, width=640, height=480)
        for place, piece in enumerate(order):
            pictures, its_points, its_scored, cast = pieces[piece]
            points[place, :, cast], scored[place, :, cast] = its_points, its_scored
            for picture in pictures:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
        file.mux(stream.encode(None))
    scored = scored.reshape(-1, people)
    np.savez(
        arguments.out / "edited.npz",
        points=points.reshape(-1, people, 68, 2),
        scored=scored,
        blink=np.zeros_like(scored),
    )
    print(f"{len(order) * PIECE} frames, {len(order) - 1} cuts, {people} people")
