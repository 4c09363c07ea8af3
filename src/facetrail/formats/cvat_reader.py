"""Reading CVAT 1.1 XML, for video and for images: frames and pixels from 0."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations, Collector
from facetrail.formats.elements import Element, read_elements
from facetrail.formats.folders import NO_NAMES, FrameNames, frames_by_name, number_frames
from facetrail.formats.text import coordinate, is_whole_number, quoted, whole_number
from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Floats

_VIDEO_FRAME = re.compile(r"frame_(\d{1,9})(\.\w+)?")


def read_cvat(path: Path, frame_names: FrameNames = NO_NAMES) -> Annotations:
    """The skeletons and point sets that have 68 points or, if there are none, the boxes."""
    reader = _Reader(path)
    for element in read_elements(path):
        reader.add(element)
    return reader.annotations(frame_names)


class _Skeleton:
    """A skeleton's points in each of its frames. CVAT lists them by frame, and its older versions by point."""

    def __init__(self) -> None:
        self.labels: dict[str, int] = {}
        self._frames: dict[int, Floats] = defaultdict(lambda: np.full((POINT_COUNT + 1, 3), np.nan, np.float32))

    def add(self, frame: int, label: str, point: tuple[float, float, bool] | None) -> None:
        if label not in self.labels:
            self.labels[label] = int(label) if is_whole_number(label) else -1
        if point and 0 <= (number := self.labels[label]) <= POINT_COUNT:
            self._frames[frame][number] = point

    def faces(self) -> dict[int, Floats] | None:
        """Each frame's (68, 3) x, y and hidden; None unless they are named 0 to 67, or 1 to 68 as CVAT suggests."""
        numbers = sorted(self.labels.values())
        for first in (0, 1):
            if numbers == list(range(first, first + POINT_COUNT)):
                return {frame: points[first : first + POINT_COUNT] for frame, points in self._frames.items()}
        return None


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._faces, self._boxes, self._skeleton = Collector(path), Collector(path), _Skeleton()
        self._images: list[str] = []
        self._tracks = self._frame_count = 0
        self._not_a_face = ""
        self._open: tuple[Element | None, int] = None, 0

    def add(self, element: Element) -> None:
        parent = element.parent
        if parent is None:
            return
        match element.tag, parent.tag, parent.depth:
            case "points", "skeleton", _:
                frame = len(self._images) if _in_image(parent) else self._frame_of(parent)
                self._add_point(element, frame, element.required("label"), (element, parent))
            case "points", "track", 2:
                self._add_point(element, element.whole_number("frame"), parent.required("label"), (element,))
            case "points", "track" | "image", 1 if _shown(element):
                if len(points := _points(element)) == POINT_COUNT:
                    self._faces.add(
                        *self._key(element, parent), points, hidden=np.full(POINT_COUNT, _occluded(element))
                    )
                else:
                    self._not_a_face = f"{element}: a shape has {len(points)} points, not {POINT_COUNT}"
            case "box", "track" | "image", 1 if _shown(element):
                left, top, right, bottom = map(element.coordinate, ("xtl", "ytl", "xbr", "ybr"))
                self._boxes.add(*self._key(element, parent), box=(left, top, right - left, bottom - top))
            case "skeleton", "image", 1:
                self._end_skeleton(element, len(self._faces))
            case "track", _, 0:
                self._end_skeleton(element, element.whole_number("id"))
                self._tracks += 1
            case "image", _, 0:
                self._images.append(element.required("name"))
            case "stop_frame", _, _:
                self._frame_count = whole_number(element.text, element) + 1
            case "project", "meta", _:
                raise FormatError(f"{self._path}: it holds a whole CVAT project; export one task")

    def annotations(self, frame_names: FrameNames) -> Annotations:
        found = self._faces if len(self._faces) else self._boxes
        if not len(found) and self._not_a_face:
            raise FormatError(self._not_a_face)
        if not self._images:
            return found.annotations(self._frame_count)
        if self._tracks:
            raise FormatError(f"{self._path}: it has both tracks and images")
        from_video = [int(match[1]) for name in self._images if (match := _VIDEO_FRAME.fullmatch(name))]
        whole_video = len(from_video) == len(self._images) and not frames_by_name(self._path, self._images, frame_names)
        frames, photos = (from_video, ()) if whole_video else number_frames(self._path, self._images, frame_names)
        return replace(found.annotations(renumbered=frames), photos=photos).without_identities()

    def _key(self, shape: Element, owner: Element) -> tuple[int, int]:
        """The frame and the id of a shape."""
        if owner.tag == "image":
            return len(self._images), len(self._faces) + len(self._boxes)
        return shape.whole_number("frame"), owner.whole_number("id")

    def _frame_of(self, skeleton: Element) -> int:
        """Read once for all its points."""
        if self._open[0] is not skeleton:
            self._open = skeleton, skeleton.whole_number("frame")
        return self._open[1]

    def _add_point(self, element: Element, frame: int, label: str, shapes: tuple[Element, ...]) -> None:
        """`shapes` are the point and its skeleton, either of which may be marked."""
        shown = all(map(_shown, shapes))
        self._skeleton.add(frame, label, (*_points(element)[0], any(map(_occluded, shapes))) if shown else None)

    def _end_skeleton(self, element: Element, face_id: int) -> None:
        faces, count = self._skeleton.faces(), len(self._skeleton.labels)
        for frame, points in (faces or {}).items():
            self._faces.add(frame, face_id, points[:, :2], hidden=points[:, 2] == 1)
        if faces is None and count:
            self._not_a_face = f"{element}: a skeleton has {count} points, not 68 named 0 to 67 or 1 to 68"
        self._skeleton = _Skeleton()


def _in_image(shape: Element) -> bool:
    return shape.parent is not None and shape.parent.tag == "image"


def _shown(shape: Element) -> bool:
    return shape.attributes.get("outside") != "1"


def _occluded(shape: Element) -> bool:
    return shape.attributes.get("occluded") == "1"


def _points(shape: Element) -> list[tuple[float, float]]:
    points = []
    for pair in (text := shape.required("points")).split(";"):
        if len(cells := pair.split(",")) != 2:
            raise FormatError(f"{shape}: expected points as x,y;x,y, not {quoted(text)}")
        points.append((coordinate(cells[0], shape), coordinate(cells[1], shape)))
    return points
