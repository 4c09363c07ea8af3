"""dlib's imglab XML: whole pixels from 0, and boxes that include their last row and column."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import NO_POINTS, Annotations, Collector
from facetrail.formats.elements import read_elements
from facetrail.formats.folders import NO_NAMES, FrameImages, FrameNames, number_frames, person_folder, person_id_in
from facetrail.formats.rows import Rows, row_blocks
from facetrail.formats.skeleton import POINT_NAMES
from facetrail.geometry.markup import POINT_COUNT
from facetrail.result import Result
from facetrail.runtime.files import whole_file

_HEADER = "<?xml version='1.0' encoding='UTF-8'?>\n<dataset>\n<name>facetrail</name>\n<images>\n"
_BOX = "  <box top='%d' left='%d' width='%d' height='%d'%s>\n   <label>%s</label>\n"
_PARTS = "".join(f"   <part name='{name}' x='%d' y='%d'/>\n" for name in POINT_NAMES)
_FIVE_POINT_MODEL = set(range(5))
_UNLABELLED = 10**9  # beyond the id of any `person_folder`


def write_imglab(result: Result, path: Path, images: FrameImages) -> None:
    """List the frames that have a face. A head without points is a box that dlib is told to ignore."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(_HEADER)
        for rows in row_blocks(result):
            for frame, boxes in groupby(_boxes(rows), itemgetter(0)):
                listed = "".join(box for _, box in boxes)
                file.write(f" <image file={quoteattr(images.name(frame))}>\n{listed} </image>\n")
        file.write("</images>\n</dataset>\n")


def _boxes(rows: Rows) -> Iterator[tuple[int, str]]:
    """Each face's frame and element."""
    here = rows.has_face
    corners = rows.boxes[here].astype(np.float64)
    first, last = np.rint(corners[:, :2]), np.rint(corners[:, :2] + corners[:, 2:])
    boxes = np.column_stack([first[:, ::-1], last - first + 1]).tolist()
    points = np.rint(np.nan_to_num(rows.points[here])).astype(np.int64).reshape(-1, NO_POINTS.size).tolist()
    for frame, face_id, found, box, parts in zip(
        rows.frames[here].tolist(), rows.ids[here], rows.has_points[here], boxes, points, strict=True
    ):
        opening = _BOX % (*box, "" if found else " ignore='1'", person_folder(face_id))
        yield frame, opening + (_PARTS % tuple(parts) if found else "") + "  </box>\n"


def read_imglab(path: Path, frame_names: FrameNames = NO_NAMES) -> Annotations:
    """A box labelled `person_3` has the id 3, and one that is marked `ignore` is not scored."""
    faces, used_parts = Collector(path), set()
    names: list[str] = []
    points, face_id, has_identities = None, None, True
    for element in read_elements(path):
        match element.tag, element.parent and element.parent.tag:
            case "part", "box":
                if (part := element.whole_number("name")) >= POINT_COUNT:
                    raise FormatError(f"{element}: parts are named 0 to {POINT_COUNT - 1}, not {part}")
                points = NO_POINTS.copy() if points is None else points
                points[part] = element.coordinate("x"), element.coordinate("y")
                used_parts.add(part)
            case "label", "box":
                face_id = person_id_in(element.text.strip())
            case "box", "image":
                left, top, width, height = map(element.coordinate, ("left", "top", "width", "height"))
                box, scored = (left, top, width - 1, height - 1), element.attributes.get("ignore", "0") == "0"
                faces.add(len(names), _UNLABELLED + len(faces) if face_id is None else face_id, points, box, scored)
                has_identities &= face_id is not None
                points = face_id = None
            case "image", _:
                names.append(element.required("file"))
    if used_parts == _FIVE_POINT_MODEL:
        raise FormatError(f"{path}: its faces have 5 parts, not {POINT_COUNT}")
    frames, photos = number_frames(path, names, frame_names)
    marked = replace(faces.annotations(renumbered=frames), photos=photos)
    return marked if has_identities else marked.without_identities()
