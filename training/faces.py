"""The faces from which the landmark networks learn, as upright colour crops in one file.

Only the stills, CFP and 300W-LP come with points. The other faces are model-labelled, by Google's Face Mesh; so is
every depth.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import LinearNDInterpolator
from scipy.io import loadmat

from facetrail.formats.pts import read_pts
from facetrail.geometry.crop import face_window, window_of_box
from facetrail.geometry.markup import LOWER_LIDS, MIRRORED, POINT_COUNT, UPPER_LIDS, eye_span
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.cache import load_google_networks
from facetrail.networks.head import HeadModel
from facetrail.networks.mapping import MeshMapping
from facetrail.networks.mesh import Mesh, MeshNetwork, mesh_window
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame
from training.photos import HELD_OUT_EVERY, box_of, boxes_by_photo, read_rgb
from training.profiles import ProfileCompleter

SIZE, MARGIN, DEPTH_SIZE = 216, 1.5, 54
_AGREEMENT = 0.055  # eye spans, between the mesh's answers for a face and for its mirror image
_BEHIND = 0.12  # sides of the crop by which the background lies behind the outline of the face


class Kind(IntEnum):
    STILL = 0
    INFANT = 1
    """InfAnFace was labelled by other people, with slightly other habits."""
    PROFILE = 2
    TURNED = 3
    MESHED = 4
    EYES_CLOSED = 5
    MASKED = 6
    BOX_ONLY = 7
    NO_FACE = 8


RECORD = np.dtype(
    [
        ("image", np.uint8, (SIZE, SIZE, 4)),  # the fourth channel is 0 beyond the photo
        ("depth", np.float32, (DEPTH_SIZE, DEPTH_SIZE)),  # in pixels, away from the camera; NaN if not known
        ("points", np.float32, (POINT_COUNT, 2)),
        ("given", bool, POINT_COUNT),  # by the data set, and not by a model
        ("kind", np.uint8),
        ("width", np.float32),  # of the face's window, in the photo's pixels
        ("held_out", bool),
    ]
)


@dataclass
class Source:
    frame: Frame
    window: Window
    kind: Kind
    held_out: bool
    points: Floats = field(default_factory=lambda: np.full((POINT_COUNT, 2), np.nan, np.float32))
    mesh: Mesh | None = None
    given: NDArray[np.bool_] | bool = False

    def record(self) -> NDArray[np.void]:
        window = self.window.scaled(MARGIN)
        corners = window.to_crop(np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.frame.grid - 0.5, SIZE)
        inside = cv2.fillConvexPoly(np.zeros((SIZE, SIZE), np.uint8), corners.round().astype(np.int32), 255)
        image = np.dstack([self.frame.rgb(window, SIZE), inside])
        depth = _depth_map(self.mesh, window) if self.mesh else np.nan
        facts = self.given, self.kind, abs(self.window.side), self.held_out
        return np.array((image, depth, window.to_crop(self.points, SIZE), *facts), RECORD)


def stored(path: Path, sources: Iterator[Source]) -> NDArray[np.void]:
    """The records in a file. It is written from the sources if it is not there yet."""
    if not path.exists():
        with (draft := path.with_suffix(".draft")).open("wb") as file:
            file.writelines(source.record().tobytes() for source in sources)
        draft.replace(path)
    return np.memmap(path, RECORD, "r")


def labelled_faces(stills: Path, public: Path, head: HeadModel) -> Iterator[Source]:
    mesher, adults = Mesher(), []
    for number, labels in enumerate(sorted(stills.rglob("*.pts"))):
        frame, points = Frame.from_rgb(read_rgb(labels.with_suffix(".jpg"))), read_pts(labels)
        mesh, kind = mesher.network.fit(frame, mesh_window(points)), Kind("infanface" in labels.parts)
        adults += [(mesh.vertices, points)] * (kind == Kind.STILL)
        yield Source(frame, face_window(points), kind, _is_held_out(number), points, mesh, given=True)
    mesher.mapping = MeshMapping.learn(*map(np.array, zip(*adults, strict=True)))
    yield from chain(_turned_faces(public, head), _portraits(public, mesher), _faces_in_scenes(public, mesher))


class Mesher:
    """Labels a face with the mesh, where it and its mirror image give the same answer."""

    mapping: MeshMapping

    def __init__(self) -> None:
        self.network = MeshNetwork(load_google_networks())

    def label(self, frame: Frame, guess: Window, kind: Kind, held_out: bool) -> Source | None:
        mesh = self.network.fit(frame, guess.scaled(1.15), least_presence=-4)
        window = mesh and mesh.window()
        mesh = mesh and self.network.fit(frame, window, least_presence=-2 if kind == Kind.MASKED else 3)
        if not mesh:
            return None
        points, other = (
            self.mapping(mesh.vertices),
            self.mapping(self.network.fit(frame, window, flipped=True).vertices),
        )
        other = window.to_frame(window.to_crop(other, 1)[MIRRORED] * np.float32([-1, 1]), 1)
        disagreement = np.linalg.norm(points - other, axis=1).mean() / eye_span(points)
        if disagreement > _AGREEMENT * (2 if kind == Kind.MASKED else 1) or not face_window(points).coincides(guess):
            return None
        points = (points + other) / 2
        if kind == Kind.EYES_CLOSED:  # the mapping has seen too few closed eyes to close them
            points[UPPER_LIDS] += 0.8 * (points[LOWER_LIDS] - points[UPPER_LIDS])
        return Source(frame, face_window(points), kind, held_out, points, mesh)


def _turned_faces(public: Path, head: HeadModel) -> Iterator[Source]:
    views = {path: np.float32(loadmat(path)["pts_2d"] - 1) for path in sorted(public.glob("300w_lp/*_pts.mat"))}
    for path, points in views.items():
        frame = Frame.from_rgb(read_rgb(path.with_name(path.name.replace("_pts.mat", ".jpg"))))
        yield Source(frame, face_window(points), Kind.TURNED, False, points)
    complete = ProfileCompleter(head, np.array(list(views.values())))
    for labels in sorted(public.glob("cfp/*/*.pts")):
        marked = np.loadtxt(labels, np.float32, skiprows=3, max_rows=POINT_COUNT) - 1
        frame, points = Frame.from_rgb(read_rgb(labels.with_suffix(".jpg"))), complete(marked)
        held_out = _is_held_out(int(labels.parent.name))
        yield Source(frame, face_window(points), Kind.PROFILE, held_out, points, given=np.isfinite(marked[:, 0]))


def _portraits(public: Path, mesher: Mesher) -> Iterator[Source]:
    """MUCT's many skin tones and ages, MTFL's turned faces and glasses, closed eyes, and strong expressions."""
    places: list[tuple[Path, Window | float, Kind]] = []
    with (public / "muct/muct76-opencv.csv").open(newline="") as file:
        for name, _, *numbers in list(csv.reader(file))[1::2]:
            marked = np.array(numbers, np.float32).reshape(-1, 2)
            marked = marked[marked.any(1)]
            box = np.r_[marked.min(0), np.ptp(marked, axis=0)]
            places.append((public / f"muct/{name}.jpg", window_of_box(box), Kind.MESHED))
    with (public / "mtfl/labels.csv").open(newline="") as file:
        for number, (name, *numbers, _, _, glasses, pose) in enumerate(list(csv.reader(file))[1:]):
            if pose != "3" or glasses == "1" or number % 8 == 0:
                five = as_complex(np.array(numbers, np.float32).reshape(2, 5).T)
                side = -3.3j * complex(five[3:].mean() - five[:2].mean())
                places.append((public / "mtfl" / name, Window(complex(five[[0, 1, 3, 4]].mean()), side), Kind.MESHED))
    places += [(path, 0.95, Kind.EYES_CLOSED) for path in sorted(public.glob("closed_eyes/*.jpg"))]
    places += [(path, 0.75, Kind.MESHED) for path in sorted(public.glob("expressions/*peak.png"))]
    for number, (path, place, kind) in enumerate(places):
        if path.exists():
            frame = Frame.from_rgb(read_rgb(path))
            whole = Window(complex(frame.width, frame.height) / 2, complex(frame.width))
            guess = place if isinstance(place, Window) else whole.scaled(place)
            yield from filter(None, [mesher.label(frame, guess, kind, _is_held_out(number))])


def _faces_in_scenes(public: Path, mesher: Mesher) -> Iterator[Source]:
    """Those that the mesh cannot label still show what a face looks like."""
    for folder in ("wider", "masks"):
        for number, (path, rows) in enumerate(boxes_by_photo(public / folder).items()):
            rows = [row for row in rows if box_of(row)[2:].min() >= 20 and row.get("occlusion") != "2"]
            frame, held_out = rows and Frame.from_rgb(read_rgb(path)), _is_held_out(number)
            for row in rows[: 4 if folder == "wider" else 8]:
                window, mask = window_of_box(box_of(row)).scaled(0.9), row.get("mask", "without_mask")
                kind = Kind.MESHED if mask == "without_mask" else Kind.MASKED
                if mask != "mask_weared_incorrect":
                    is_clear = kind == Kind.MASKED or (row.get("occlusion", "0") == "0" and float(row["w"]) >= 30)
                    labelled = is_clear and mesher.label(frame, window, kind, held_out)
                    yield labelled or Source(frame, window, kind if kind == Kind.MASKED else Kind.BOX_ONLY, held_out)


def _is_held_out(number: int) -> bool:
    return number % HELD_OUT_EVERY == 0


def _depth_map(mesh: Mesh, window: Window) -> Floats:
    """The mesh's surface, which falls away around the face to a flat background."""
    places = window.to_crop(mesh.vertices[:, :2], DEPTH_SIZE)
    depths = (mesh.vertices[:, 2] - np.median(mesh.vertices[:, 2])) * SIZE / abs(window.side)
    rim = cv2.convexHull(places, returnPoints=False).ravel()
    ring = as_points(as_complex(places).mean() + 1.25 * (as_complex(places[rim]) - as_complex(places).mean()))
    behind = float(depths[rim].max()) + _BEHIND * SIZE
    surface = LinearNDInterpolator(np.r_[places, ring], np.r_[depths, np.full(len(ring), behind)], behind)
    return surface(*np.meshgrid(np.arange(DEPTH_SIZE), np.arange(DEPTH_SIZE)))
