"""Cut test clips into one edited video with its truth: `python benchmarks/edited.py CLIPS OUT --rounds N`.

Each round has every two-second piece of every clip once, in a seeded random order. OUT gets `edited.mp4` and
`edited.npz`, in which each clip's people count as people of their own. With `--people N`, CLIPS is a folder of photos
with `.pts` files: each of N photos is a person, and is filmed at a new size, place, roll and light in every round.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from facetrail.formats.pts import read_pts
from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import as_complex, as_points

WIDTH, HEIGHT = 640, 480
Piece = tuple[Iterator[av.VideoFrame], np.ndarray, np.ndarray, slice]


def pieces_of_clips(folder: Path, length: int, rounds: int, random: np.random.Generator) -> list[Piece]:
    pieces, people = [], 0
    for path in sorted(folder.glob("*.mp4")):
        with av.open(path) as file:
            pictures = [picture.to_ndarray() for picture in file.decode(video=0)]
        truth = dict(np.load(path.with_suffix(".npz")))
        cast = slice(people, people := people + truth["points"].shape[1])
        spans = (slice(first, first + length) for first in range(0, len(pictures) - length + 1, length))
        pieces += [(pictures[span], truth["points"][span], truth["scored"][span], cast) for span in spans]
    order = (pieces[piece] for _ in range(rounds) for piece in random.permutation(len(pieces)))
    return [((av.VideoFrame.from_ndarray(one, "yuv420p") for one in pictures), *truth) for pictures, *truth in order]


def filmed_photo(labels: Path, person: int, length: int, random: np.random.Generator) -> Piece:
    points = read_pts(labels)
    face, drift = face_window(points), np.linspace(0, 1, length)
    turns = random.uniform(70, 220) / face.side * np.exp(1j * random.normal(0, 0.12) + 0.05 * drift)
    middles = complex(*random.uniform((200, 170), (440, 310))) + complex(*random.normal(0, 8, 2)) * drift
    shifts, light = middles - turns * face.centre, np.diag(random.uniform(0.6, 1.15) * random.normal(1, 0.04, 3))

    def pictures() -> Iterator[av.VideoFrame]:
        photo = cv2.transform(cv2.imread(str(labels.with_suffix(".jpg"))), light)
        for turn, shift in zip(turns, shifts, strict=True):
            to_frame = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
            image = cv2.warpAffine(photo, to_frame, (WIDTH, HEIGHT), borderValue=(70, 70, 70))
            yield av.VideoFrame.from_ndarray(image, "bgr24")

    moved = as_points(turns[:, None] * as_complex(points) + shifts[:, None])
    return pictures(), moved[:, None], np.ones((length, 1), bool), slice(person, person + 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--people", type=int)
    parser.add_argument("--frames", type=int, default=50, help="in a shot")
    arguments = parser.parse_args()
    random, length = np.random.default_rng(0), arguments.frames
    if arguments.people:
        photos = random.permutation(sorted(arguments.clips.glob("*.pts")))[: arguments.people]
        order = (person for _ in range(arguments.rounds) for person in random.permutation(len(photos)))
        pieces = [filmed_photo(photos[person], person, length, random) for person in order]
    else:
        pieces = pieces_of_clips(arguments.clips, length, arguments.rounds, random)

    people = max(cast.stop for *_, cast in pieces)
    points = np.full((len(pieces), length, people, 68, 2), np.nan, np.float32)
    scored = np.zeros(points.shape[:3], bool)
    arguments.out.mkdir(parents=True, exist_ok=True)
    with av.open(arguments.out / "edited.mp4", "w") as file:
        stream = file.add_stream("libx264", 25, {"preset": "superfast", "crf": "20"}, width=WIDTH, height=HEIGHT)
        for place, (pictures, its_points, its_scored, cast) in enumerate(pieces):
            points[place, :, cast], scored[place, :, cast] = its_points, its_scored
            for picture in pictures:
                file.mux(stream.encode(picture))
        file.mux(stream.encode(None))
    scored = scored.reshape(-1, people)
    np.savez(
        arguments.out / "edited.npz",
        points=points.reshape(-1, people, 68, 2),
        scored=scored,
        blink=np.zeros_like(scored),
    )
    print(f"{len(pieces) * length} frames, {len(pieces) - 1} cuts, {people} people")
