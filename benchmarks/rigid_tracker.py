"""The baselines of Chrysos et al., Figure 4: dlib's landmark model in the box of a rigid tracker, or of a detector.

dlib's correlation tracker follows each person from their true first box and, as in the paper, is never started again.
With --detect, dlib's detector finds one face in each frame instead; where it finds none, its last box is kept.
Needs dlib and its shape_predictor_68_face_landmarks.dat.

usage: python benchmarks/rigid_tracker.py TRUTH OUT_DIR [--detect] [--model FILE]

TRUTH has NAME.npz or another annotation file beside each video NAME.mp4, or is laid out as 300-VW.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import dlib
import numpy as np

from facetrail.evaluation.videos import find_videos
from facetrail.formats.annotations import Annotations
from facetrail.formats.openface import POINT_COLUMNS
from facetrail.geometry.plane import bounding_box, box_centre
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.files import whole_file
from facetrail.video.names import is_video
from facetrail.video.source import open_video


def first_box(points: Floats) -> dlib.drectangle:
    """A square of the true box's area, since the landmark model was trained on a detector's squares."""
    box = bounding_box(points)
    centre, half = box_centre(box), np.sqrt(box[2:].prod()) / 2
    return dlib.drectangle(*(centre - half), *(centre + half))


def tracked_boxes(video: Path, truth: Annotations) -> Iterator[tuple[Pixels, dict[int, dlib.rectangle]]]:
    """Each frame, and the box of every person who has appeared so far."""
    trackers = {}
    for frame in open_video(video).frames():
        image = frame.image()
        for tracker in trackers.values():
            tracker.update(image)
        for row in np.flatnonzero((truth.frames == frame.index) & truth.scored):
            if truth.ids[row] not in trackers:
                trackers[truth.ids[row]] = dlib.correlation_tracker()
                trackers[truth.ids[row]].start_track(image, first_box(truth.points[row]))
        yield image, {person: dlib.rectangle(tracker.get_position()) for person, tracker in trackers.items()}


def detected_boxes(video: Path) -> Iterator[tuple[Pixels, dict[int, dlib.rectangle]]]:
    detector, boxes = dlib.get_frontal_face_detector(), {}
    for frame in open_video(video).frames():
        if found := detector(image := frame.image()):
            boxes = {0: max(found, key=dlib.rectangle.area)}
        yield image, boxes


def fitted_rows(
    frames: Iterator[tuple[Pixels, dict[int, dlib.rectangle]]], model: dlib.shape_predictor
) -> Iterator[list[int]]:
    for number, (image, boxes) in enumerate(frames, 1):
        for person, box in boxes.items():
            parts = model(image, box).parts()
            yield [number, person, 1, *(part.x for part in parts), *(part.y for part in parts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("truth", type=Path)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--detect", action="store_true")
    parser.add_argument("--model", default="/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
    arguments = parser.parse_args()
    model = dlib.shape_predictor(arguments.model)
    header = ",".join(["frame", "face_id", "success", *POINT_COLUMNS])
    for name, source in find_videos(arguments.truth).items():
        stem = arguments.truth / name
        beside = [path for path in stem.parent.iterdir() if path.stem == stem.name]
        for video in list(filter(is_video, [*stem.glob("vid.*"), *beside]))[:1]:
            frames = detected_boxes(video) if arguments.detect else tracked_boxes(video, source.read())
            with whole_file(arguments.out_dir / f"{name}.csv") as draft:
                np.savetxt(draft, list(fitted_rows(frames, model)), "%d", ",", header=header, comments="")
            print(name, flush=True)


if __name__ == "__main__":
    main()
