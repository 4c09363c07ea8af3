"""Faces as the same-person measure meets them: fitted by the shipped networks, and in part troubled as in video."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facetrail.geometry.crop import window_of_box
from facetrail.geometry.plane import Window
from facetrail.networks.face_embedding import INPUT_SIZE, head_crop
from facetrail.networks.identity import FEATURES, Views, describe
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.linking.attire import ATTIRE_SHAPE, attire_of
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame
from training.camera import filmed
from training.named_photos import NamedPhoto, Origin, fitted
from training.occluders import occluded
from training.photos import box_of, boxes_by_photo, read_rgb
from training.trouble import troubled

LESSON = np.dtype([("gradients", np.float16, FEATURES), ("person", np.int32), ("origin", np.uint8)])
VIEW = np.dtype(
    [
        ("crop", np.uint8, (INPUT_SIZE, INPUT_SIZE, 3)),
        ("gradients", np.float16, FEATURES),
        *((name, np.float32) for name in ("turn", "side", "error")),
        *((name, np.int32) for name in ("person", "photo", "origin")),
        ("is_troubled", bool),
    ]
)
OUTFIT = np.dtype([("attire", np.float32, ATTIRE_SHAPE), *((name, np.int32) for name in ("person", "origin", "light"))])
_CROWD_PHOTOS, _IN_A_CROWD, _LEAST_WIDTH = 90, 4, 28


def lessons(photos: list[NamedPhoto], fitter: GenericFitter) -> Iterator[NDArray[np.void]]:
    """Gradient features to learn from. Every other photo gives a troubled copy too."""
    random, numbers, last = np.random.default_rng(0), dict[str, int](), None
    for photo in photos:
        if face := fitted(Frame.from_rgb(read_rgb(photo.path)), photo.place, fitter):
            (crop, points), person = face.aligned(), numbers.setdefault(photo.person, len(numbers))
            yield np.array((describe(crop, points), person, photo.origin), LESSON)
            if last is not None and random.random() < 0.5:
                loose = points + random.normal(0, 0.6, points.shape).astype(np.float32)
                yield np.array((describe(troubled(crop, last, random), loose), person, photo.origin), LESSON)
            last = np.roll(crop, len(crop) // 2, 0)


def trials(photos: list[NamedPhoto], public: Path, fitter: GenericFitter) -> Iterator[NDArray[np.void]]:
    """Views to calibrate on. In a crowd, where each face is a stranger to the others, `person` numbers the photo."""
    random, numbers = np.random.default_rng(0), dict[str, int]()
    for number, photo in enumerate(photos):
        frame = Frame.from_rgb(read_rgb(photo.path))
        if face := fitted(frame, photo.place, fitter):
            labels = numbers.setdefault(photo.person, len(numbers)), number, photo.origin
            yield _view(frame, face, *labels, False)
            frame, window = _in_trouble(frame, face, random)
            yield _view(frame, fitted(frame, window, fitter) if random.random() < 0.9 else None, *labels, True, window)
    for number, (path, windows) in enumerate(_crowds(public), len(numbers)):
        frame = Frame.from_rgb(read_rgb(path))
        for window in windows:
            yield _view(frame, fitted(frame, window, fitter), number, number, Origin.CROWD, False, window)


def outfits(photos: list[NamedPhoto], public: Path) -> Iterator[NDArray[np.void]]:
    """The hair and clothes of MUCT's people, who alone are seen again in the same, and of crowds."""
    numbers = dict[str, int]()
    sitters = [(one.path, [one.place], one.person, one.origin) for one in photos if one.origin == Origin.MUCT]
    crowds = [(path, windows, str(path), Origin.CROWD) for path, windows in _crowds(public)]
    for path, windows, name, origin in sitters + crowds:
        frame, person = Frame.from_rgb(read_rgb(path)), numbers.setdefault(name, len(numbers))
        light, scale = (ord(path.name[4]), 0.9) if origin == Origin.MUCT else (0, 1)  # MUCT names its lights q to z
        for window in windows:
            yield np.array((attire_of(frame, window.scaled(scale)), person, origin, light), OUTFIT)


def _crowds(public: Path) -> Iterator[tuple[Path, list[Window]]]:
    """Teams, families and masked people: strangers in one light, who are often dressed alike."""
    for folder, every in (("wider", 12), ("masks", 2)):
        photos = (
            (path, [window_of_box(box).scaled(0.9) for box in map(box_of, rows) if box[2:].min() >= _LEAST_WIDTH])
            for path, rows in boxes_by_photo(public / folder).items()
        )
        crowds = [(path, windows[:_IN_A_CROWD]) for path, windows in photos if len(windows) > 1]
        yield from islice(crowds[::every], _CROWD_PHOTOS * (2 if folder == "wider" else 1))


def _in_trouble(frame: Frame, face: Face, random: Generator) -> tuple[Frame, Window]:
    around, size = face.window.scaled(1.8), round(1.8 * np.exp(random.uniform(np.log(30), np.log(128))))
    image = frame.rgb(around, size, black_outside=True)
    if random.random() < 0.35:
        scenery = np.ascontiguousarray(np.roll(image, size // 2, (0, 1)).swapaxes(0, 1))
        image, _ = occluded(image, around.to_crop(face.points, size), scenery, random)
    window = face.window.within(around, size)
    loose = Window(window.centre + window.side * complex(*random.normal(0, 0.03, 2)), window.side)
    return Frame.from_rgb(filmed(image, random, most_shrink=1.5)), loose


def _view(
    frame: Frame, face: Face | None, person: int, photo: int, origin: int, is_troubled: bool, head: Window | None = None
) -> NDArray[np.void]:
    """Without a `face`, there is only the `head`."""
    window, error = (face.window, face.expected_error) if face else (head, np.inf)
    view = Views.of([np.zeros(0)], [face and face.aligned()], [abs(window.side)], [error])
    measured = head_crop(frame, window), *(part[0] for part in view[1:])
    return np.array((*measured, person, photo, origin, is_troubled), VIEW)
