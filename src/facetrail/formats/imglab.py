"""dlib's imglab XML: whole pixels from 0, and boxes that include their last row and column."""

from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from facetrail.errors import FormatError
from facetrail.files import whole_file
from facetrail.formats.annotations import NO_POINTS, Annotations, Collector
from facetrail.formats.elements import read_elements
from facetrail.formats.folders import FrameImages, number_frames, person_folder, person_id_in
from facetrail.formats.rows import row_blocks
from facetrail.formats.skeleton import POINT_NAMES
from facetrail.result import Result
from facetrail.shape.markup import POINT_COUNT

_BOX = "  <box top='%d' left='%d' width='%d' height='%d'%s>\n   <label>%s</label>\n"
_PARTS = "".join(f"   <part name='{name}' x='%d' y='%d'/>\n" for name in POINT_NAMES)
_FIVE_POINT_MODEL = set(range(5))
_UNLABELLED = 10**9  # beyond the id of any `person_folder`


def write_imglab(result: Result, path: Path, images: FrameImages) -> None:
    """List the frames that have a face. A head without points is a box that dlib is told to ignore."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write("<?xml version='1.0' encoding='UTF-8'?>\n<dataset>\n<name>facetrail</name>\n<images>\n")
        for rows in row_blocks(result):
            for frame in np.unique(rows.frames[rows.has_face]).tolist():
                file.write(f" <image file={quoteattr(images.name(frame))}>\n")
                for row in range(*np.searchsorted(rows.frames, [frame, frame + 1])):
                    x, y, width, height = rows.boxes[row].tolist()
                    box = round(y), round(x), round(x + width) - round(x) + 1, round(y + height) - round(y) + 1
                    points = np.rint(rows.points[row]).ravel().tolist()
                    found = not np.isnan(points[0])
                    file.write(_BOX % (*box, "" if found else " ignore='1'", person_folder(rows.ids[row])))
                    file.write((_PARTS % tuple(points) if found else "") + "  </box>\n")
                file.write(" </image>\n")
        file.write("</images>\n</dataset>\n")


def read_imglab(path: Path) -> Annotations:
    """A box labelled `person_3` has the id 3, and one that is marked `ignore` is not scored."""
    faces, used_parts = Collector(path), set()
    names: list[str] = []
    points, face_id, has_identities = NO_POINTS.copy(), None, True
    for element in read_elements(path):
        match element.tag, element.parent and element.parent.tag:
            case "part", "box":
                if (part := element.whole_number("name")) >= POINT_COUNT:
                    raise FormatError(f"{element.place}: parts are named 0 to {POINT_COUNT - 1}, not {part}")
                points[part] = element.coordinate("x"), element.coordinate("y")
                used_parts.add(part)
            case "label", "box":
                face_id = person_id_in(element.text.strip())
            case "box", "image":
                left, top, width, height = map(element.coordinate, ("left", "top", "width", "height"))
                box, scored = (left, top, width - 1, height - 1), element.attributes.get("ignore", "0") == "0"
                faces.add(len(names), _UNLABELLED + len(faces) if face_id is None else face_id, points, box, scored)
                has_identities &= face_id is not None
                points, face_id = NO_POINTS.copy(), None
            case "image", _:
                names.append(element.required("file"))
    if used_parts == _FIVE_POINT_MODEL:
        raise FormatError(f"{path}: its faces have 5 parts, not {POINT_COUNT}")
    frames, photos = number_frames(path, names)
    marked = replace(faces.annotations(renumbered=frames), photos=photos)
    return marked if has_identities else marked.without_identities()
