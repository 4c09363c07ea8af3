"""The photos from which behaviour is learnt, with what their data sets and the landmarker say of each."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetrail.formats.pts import read_pts
from facetrail.geometry.crop import face_window, window_of_box
from facetrail.geometry.plane import Window, as_complex
from facetrail.measures.facs import UNITS
from facetrail.networks.mesh import Mesh
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame
from training.behaviour.landmarker import BLENDSHAPE_COUNT, IRISES, SURFACE_COUNT, VERTEX_COUNT, Labels
from training.faces import MARGIN, SIZE, Kind, Source
from training.mapping import MeshMapping
from training.photos import read_rgb

Labeller = Callable[[Frame, Window], Labels | None]


class Origin(IntEnum):
    STILLS = 0
    MUCT = 1
    MTFL = 2
    CLOSED_EYES = 3
    EXPRESSIONS = 4


FACTS = np.dtype(
    [
        ("origin", np.uint8),
        ("person", np.int32),  # within the origin
        ("shot", np.int32),  # shared by MUCT's five simultaneous photos, and by a neutral face and its peak
        ("camera", np.uint8),  # of MUCT; people look at camera 0
        ("smile", np.float32),  # NaN where the data set does not say
        ("units", np.float32, len(UNITS)),
        ("vertices", np.float32, (VERTEX_COUNT, 3)),  # in the upright colour crop
        ("blendshapes", np.float32, BLENDSHAPE_COUNT),
    ]
)


@dataclass
class Listed:
    path: Path
    origin: Origin
    place: Window | float
    """About where the face is, or the share of the photo's width that it fills."""
    person: int
    shot: int = 0
    camera: int = 0
    smile: float = np.nan
    units: Floats | float = np.nan


def labelled_photos(stills: Path, public: Path, label: Labeller) -> Iterator[tuple[NDArray[np.void], NDArray[np.void]]]:
    """For each face, its `FACTS` and its record as in `training.faces`."""
    meshes, marks = [], []
    for number, path in enumerate(sorted(stills.rglob("*.pts"))):
        frame, points = Frame.from_rgb(read_rgb(path.with_suffix(".jpg"))), read_pts(path)
        if labels := label(frame, face_window(points)):
            meshes.append(labels.vertices[:SURFACE_COUNT])
            marks.append(points)
            yield _records(Listed(path, Origin.STILLS, 1, number), frame, points, labels)
    points_of = MeshMapping.learn(np.array(meshes), np.array(marks))
    for listed in chain(_expressions(public), _closed_eyes(public), _muct(public), _mtfl(public)):
        frame = Frame.from_rgb(read_rgb(listed.path))
        whole = Window(complex(frame.width, frame.height) / 2, complex(frame.width))
        if labels := label(frame, listed.place if isinstance(listed.place, Window) else whole.scaled(listed.place)):
            yield _records(listed, frame, points_of(labels.vertices[:SURFACE_COUNT]), labels)


def _records(listed: Listed, frame: Frame, points: Floats, labels: Labels) -> tuple[NDArray[np.void], NDArray[np.void]]:
    window, (vertices, blendshapes) = face_window(points), labels
    wide = window.scaled(MARGIN)
    in_crop = np.c_[wide.to_crop(vertices[:, :2], SIZE), vertices[:, 2] * SIZE / abs(wide.side)]
    facts = listed.origin, listed.person, listed.shot, listed.camera, listed.smile, listed.units, in_crop, blendshapes
    mesh = Mesh(vertices[:SURFACE_COUNT], vertices[IRISES, :2], 0)
    return np.array(facts, FACTS), Source(frame, window, Kind.MESHED, False, points, mesh).record()


def _rows(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file))[1:]


def _expressions(public: Path) -> Iterator[Listed]:
    for name, *units in _rows(public / "expressions/units.csv"):
        person, sequence = int(name[1:4]), int(name[5:8])
        path, shot = public / f"expressions/{name}.png", 1000 * person + sequence
        yield Listed(path, Origin.EXPRESSIONS, 0.75, person, shot, units=np.float32(units))


def _closed_eyes(public: Path) -> Iterator[Listed]:
    for number, path in enumerate(sorted(public.glob("closed_eyes/*.jpg"))):
        yield Listed(path, Origin.CLOSED_EYES, 0.95, number)


def _muct(public: Path) -> Iterator[Listed]:
    for name, _, *numbers in _rows(public / "muct/muct76-opencv.csv"):
        if name[1].isdigit() and name[4] not in "sv":  # not the mirrored copies, nor anybody's third lighting
            marked = np.array(numbers, np.float32).reshape(-1, 2)
            marked, person = marked[marked.any(1)], int(name[1:4])
            window = window_of_box(np.r_[marked.min(0), np.ptp(marked, axis=0)]).scaled(0.92)
            shot, camera = 1000 * person + ord(name[4]), "abcde".index(name[5])
            yield Listed(public / f"muct/{name}.jpg", Origin.MUCT, window, person, shot, camera)


def _mtfl(public: Path) -> Iterator[Listed]:
    for number, (name, *numbers, _, smile, _, _) in enumerate(_rows(public / "mtfl/labels.csv")):
        five = as_complex(np.array(numbers, np.float32).reshape(2, 5).T)
        window = Window(complex(five[[0, 1, 3, 4]].mean()), -3.3j * complex(five[3:].mean() - five[:2].mean()))
        if number % 3 or not name.startswith("lfw"):  # its photos from LFW are much alike
            yield Listed(public / "mtfl" / name, Origin.MTFL, window, number, smile=smile == "1")
