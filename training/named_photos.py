"""The public photos of which we know whom they show."""

import argparse
import csv
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from facetrail.geometry.crop import CROP_SIZE, face_window, window_of_box
from facetrail.geometry.plane import Window
from facetrail.networks.weights import WEIGHTS_FOLDER
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame


class Origin(IntEnum):
    LFW = 0
    CFP_FRONTAL = 1
    CFP_PROFILE = 2
    MUCT = 3
    """One sitting, seen by five cameras under several lights."""
    TURNED = 4
    """300W-LP: one photo, turned by steps to full profile."""
    CROWD = 5
    """Nameless people who share a photo."""


class NamedPhoto(NamedTuple):
    path: Path
    person: str
    origin: Origin
    is_held_out: bool
    place: Window | None
    """About where the face is. None if it fills the photo."""


def named_photos(public: Path) -> Iterator[NamedPhoto]:
    for number, folder in enumerate(sorted(public.glob("lfw/*"))):
        for path in sorted(folder.glob("*.jpg")):
            in_colour = public / "mtfl/lfw_5590" / path.name  # these copies of LFW are grey
            source = in_colour if in_colour.exists() else path
            yield NamedPhoto(source, folder.name, Origin.LFW, number % 10 == 0, Window(124.5 + 137j, 135 + 0j))
    for path in sorted(public.glob("cfp/*/*.jpg")):
        labels, person = path.with_suffix(".pts"), path.parent.name
        place = _around(np.loadtxt(labels, np.float32, skiprows=3, max_rows=68)) if labels.exists() else None
        origin = Origin.CFP_PROFILE if place else Origin.CFP_FRONTAL
        yield NamedPhoto(path, f"cfp {person}", origin, int(person) % 7 == 0, place)
    for labels in public.glob("muct/*.csv"):
        with labels.open(newline="") as file:
            for name, _, *numbers in list(csv.reader(file))[1:]:
                if (path := labels.with_name(f"{name}.jpg")).exists():
                    marked = np.array(numbers, np.float32).reshape(-1, 2)
                    window = _around(marked[marked.any(1)])
                    yield NamedPhoto(path, f"muct {name[1:4]}", Origin.MUCT, int(name[1:4]) % 4 == 0, window)
    views = sorted(public.glob("300w_lp/*_pts.mat"))
    faces = sorted({labels.name.rsplit("_", 2)[0] for labels in views})
    for labels in views:
        face, points = labels.name.rsplit("_", 2)[0], np.float32(loadmat(labels)["pts_2d"] - 1)
        path = labels.with_name(labels.name.replace("_pts.mat", ".jpg"))
        yield NamedPhoto(path, face, Origin.TURNED, faces.index(face) % 4 == 0, face_window(points))


def _around(points: Floats) -> Window:
    low = np.nanmin(points, 0)
    return window_of_box(np.r_[low, np.nanmax(points, 0) - low])


def shipped_fitter() -> GenericFitter:
    return load_models(Settings()).fitter


def fitted(frame: Frame, place: Window | None, fitter: GenericFitter) -> Face | None:
    """The face at about this place. It is known to be one, so the detector is not asked."""
    guess = place or Window(complex(frame.width / 2, 0.58 * frame.height), complex(frame.width))
    rough = fitter.landmarks(frame, guess)
    if rough.window.distance(guess) > 0.12:
        rough = fitter.landmarks(frame, rough.window)
    return (
        fitter.refine_in(
            frame.grey(rough.window, CROP_SIZE), rough.window, rough.points, visibility=rough.visibility
        ).face
        if rough.presence > 0
        else None
    )


def named_arguments(description: str, steps: int | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("public", type=Path)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FOLDER)
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    if steps:
        parser.add_argument("--steps", type=int, default=steps)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments


def stored(path: Path, record: np.dtype, records: Iterator[np.ndarray]) -> np.ndarray:
    """The records in a file. It is written if it is not there yet."""
    if not path.exists():
        with (draft := path.with_suffix(".draft")).open("wb") as file:
            file.writelines(one.tobytes() for one in records)
        draft.replace(path)
    return np.memmap(path, record, "r")
