"""COCO keypoints: pixels from 0, and a visibility of 2 for a point in view, 1 if hidden, and 0 if unknown."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from facetrail.confidence import in_picture
from facetrail.formats.cells import filled
from facetrail.formats.folders import FrameImages
from facetrail.formats.rows import row_blocks
from facetrail.formats.skeleton import EDGES, POINT_NAMES
from facetrail.result import Result
from facetrail.runtime.files import whole_file

_CATEGORY = {
    "id": 1,
    "name": "face",
    "supercategory": "person",
    "keypoints": POINT_NAMES,
    "skeleton": [[start + 1, end + 1] for start, end in EDGES],
}
_ANNOTATION = (
    b'{"id":%%d,"image_id":%%d,"category_id":1,"track_id":%%d,"iscrowd":0,"score":%b,"area":%%.3f,'
    b'"bbox":[%b,%b,%b,%b],"num_keypoints":%%d,"keypoints":[' + b",".join([b"%b,%b,%.1b"] * len(POINT_NAMES)) + b"]}"
)


def write_coco(result: Result, path: Path, images: FrameImages) -> None:
    """An image for each tracked frame, whose id counts from 1, and an annotation for each face."""
    listed = (
        json.dumps({"id": frame + 1, "file_name": images.name(frame), "width": int(width), "height": int(height)})
        for frame, (width, height) in zip(result.video.frames, result.video.sizes, strict=True)
    )
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write('{"info":{"description":"Tracked by facetrail"},"licenses":[]')
        _write_list(file, "categories", [json.dumps(_CATEGORY)])
        _write_list(file, "images", listed)
        _write_list(file, "annotations", _annotations(result))
        file.write("}\n")


def _write_list(file: TextIO, key: str, items: Iterable[str]) -> None:
    file.write(f',\n"{key}":[')
    file.writelines(f"{',' if index else ''}\n{item}" for index, item in enumerate(items))
    file.write("]")


def _annotations(result: Result) -> Iterator[str]:
    count = 0
    for rows in row_blocks(result):
        sizes = result.video.sizes[rows.frames - result.video.first_frame]
        in_view = in_picture(rows.points, sizes) & ~rows.hidden
        visibility = (1 + in_view) * rows.has_points[:, None]
        keypoints = np.dstack([np.nan_to_num(rows.points), visibility]).reshape(len(visibility), -1)
        faces = filled(_ANNOTATION, np.column_stack([rows.confidence, rows.boxes, keypoints])[rows.has_face])
        rest = np.column_stack([rows.frames + 1, rows.ids, rows.boxes[:, 2:].prod(1), np.count_nonzero(visibility, 1)])
        for face, others in zip(faces, rest[rows.has_face].tolist(), strict=True):
            count += 1
            yield (face % (count, *others)).decode()
