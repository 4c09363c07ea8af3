"""Build Step 3's generic shape and appearance models from photos with `.pts` files."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facetrail.arrays import Floats
from facetrail.errors import InputError
from facetrail.files import whole_file
from facetrail.formats.pts import read_pts
from facetrail.personal.generic_bases import GenericBases
from facetrail.settings import SMALLEST_FACE, Progress, no_progress
from facetrail.shape.crop import CROP_SIZE, face_window, mirrored
from facetrail.video.frame import Frame
from facetrail.video.names import is_hidden, is_image
from facetrail.video.source import open_video

FEWEST_PHOTOS = 10
_MOST_PHOTOS = 10_000  # more would not change the models; an even sample is used


def train(folder: str | os.PathLike[str], output: str | os.PathLike[str], progress: Progress = no_progress) -> int:
    """Learn from every NAME.pts below `folder` that has a picture NAME beside it. Gives the number of photos used."""
    pairs = labelled_photos(Path(folder))
    if len(pairs) < FEWEST_PHOTOS:
        raise InputError(
            f"{folder}: needs at least {FEWEST_PHOTOS} pictures that each have a .pts file; found {len(pairs)}"
        )
    pairs, faces = pairs[:: len(pairs) // _MOST_PHOTOS + 1], []
    for done, (_, frame, points) in enumerate(read_labelled(pairs), 1):
        window = face_window(points)
        face = frame.grey(window, CROP_SIZE), window.to_crop(points, CROP_SIZE)
        faces += [face, mirrored(*face)]
        progress("Reading photos", done, len(pairs))
    with whole_file(Path(output)) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **GenericBases.learn(faces).arrays())
    return len(pairs)


def labelled_photos(folder: Path) -> list[tuple[Path, Path]]:
    """Each picture below the folder that has a `.pts` file, and that file."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    files = sorted(path for path in folder.rglob("*") if not is_hidden(path.name))
    labels = {path.with_suffix(""): path for path in files if path.suffix.lower() == ".pts"}
    return [(path, labels[path.with_suffix("")]) for path in files if is_image(path) and path.with_suffix("") in labels]


def read_labelled(pairs: list[tuple[Path, Path]]) -> Iterator[tuple[Path, Frame, Floats]]:
    for photo, labels in pairs:
        frame, points = next(iter(open_video(photo).frames())), read_pts(labels)
        if not (np.ptp(points, axis=0).min() >= SMALLEST_FACE and frame.holds(points).mean() > 0.5):
            raise InputError(f"{labels}: its points are missing, or do not span a face in {photo.name}")
        yield photo, frame, points
