"""Build Step 3's generic shape and appearance models from photos with `.pts` files."""

import os
from pathlib import Path

import numpy as np

from facetrail.errors import InputError
from facetrail.formats.folders import FRAMES_FOLDER, PTS_FOLDER, person_id_in
from facetrail.formats.pts import read_pts
from facetrail.geometry.crop import CROP_SIZE, face_window, mirrored
from facetrail.outputs import check_output_folder
from facetrail.outputs.coverage import Coverage, path_key
from facetrail.outputs.place import Place
from facetrail.runtime.arrays import Floats
from facetrail.settings import SMALLEST_FACE, Progress, no_progress
from facetrail.tracking.personal.generic_bases import GenericBases
from facetrail.video.frame import Frame
from facetrail.video.names import is_hidden, is_image
from facetrail.video.source import open_video

FEWEST_PHOTOS = 10
_MOST_PHOTOS = 10_000  # more would not change the models; an even sample is used


def train(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    progress: Progress = no_progress,
    *,
    overwrite: bool = False,
) -> int:
    """Learn from the `labelled_photos` below `folder`. Gives the number of faces used."""
    pairs = labelled_photos(Path(folder))
    if len(pairs) < FEWEST_PHOTOS:
        raise InputError(
            f"{folder}: needs at least {FEWEST_PHOTOS} pictures that each have a .pts file; found {len(pairs)}"
        )
    check_output_folder(Path(output).parent)
    place = Place(output, Coverage(path_key(folder)), overwrite)
    pairs, faces = pairs[:: len(pairs) // _MOST_PHOTOS + 1], []
    for done, pair in enumerate(pairs, 1):
        frame, points = _read_labelled(*pair)
        window = face_window(points)
        face = frame.grey(window, CROP_SIZE), window.to_crop(points, CROP_SIZE)
        faces += [face, mirrored(*face)]
        progress("Reading photos", done, len(pairs))
    with place.draft() as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **GenericBases.learn(faces).arrays())
    return len(pairs)


def labelled_photos(folder: Path) -> list[tuple[Path, Path]]:
    """Each `.pts` file below the folder that has a picture, as (picture, file).

    The picture has the same name, and lies beside it or, as `export --frames` leaves it, in `frames` beside `annot`.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    files = [path for path in folder.rglob("*") if not any(map(is_hidden, path.relative_to(folder).parts))]
    pictures = {path.with_suffix(""): path for path in sorted(files) if is_image(path)}
    pairs = []
    for labels in (path for path in files if path.suffix.lower() == ".pts"):
        if picture := pictures.get(labels.with_suffix("")) or pictures.get(_frames_folder(labels) / labels.stem):
            pairs.append((picture, labels))
    return sorted(pairs)


def _frames_folder(labels: Path) -> Path:
    folder = labels.parent if person_id_in(labels.parent.name) is None else labels.parent.parent
    return folder.with_name(FRAMES_FOLDER) if folder.name == PTS_FOLDER else folder


def _read_labelled(photo: Path, labels: Path) -> tuple[Frame, Floats]:
    frame, points = next(iter(open_video(photo).frames())), read_pts(labels)
    if not (np.ptp(points, axis=0).min() >= SMALLEST_FACE and frame.holds(points).mean() >= 0.5):
        raise InputError(f"{labels}: its points are missing, or do not span a face in {photo.name}")
    return frame, points
