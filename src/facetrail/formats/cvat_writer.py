"""Writing CVAT for video 1.1: a skeleton track for each person, with frames and pixels from 0."""

import json
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from facetrail.formats.cells import filled
from facetrail.formats.skeleton import EDGES, POINT_NAMES
from facetrail.networks.weights import load_weights
from facetrail.result import Person, Result
from facetrail.runtime.files import whole_file

_LABEL = "face"
_NEXT_FRAME = 1.5  # periods within which the next frame follows, if there is one
_META = """<?xml version="1.0" encoding="utf-8"?>
<annotations>
<version>1.1</version>
<meta>
<task>
<size>{count}</size>
<mode>interpolation</mode>
<start_frame>0</start_frame>
<stop_frame>{last}</stop_frame>
<labels>
<label><name>{label}</name><type>skeleton</type><attributes></attributes><svg>{svg}</svg></label>
{sublabels}</labels>
<original_size><width>{width}</width><height>{height}</height></original_size>
</task>
</meta>
"""
_SUBLABEL = "<label><name>{}</name><type>points</type><attributes></attributes><parent>{}</parent></label>\n"
# CVAT takes a point's frame from its skeleton, but Datumaro knows no skeletons and needs it on the point.
_POINT = '<points label="{}" frame="#" outside="0" occluded="%.1b" keyframe="1" points="%b,%b"/>\n'
_SKELETON = (
    '<skeleton frame="#" outside="0" keyframe="1" z_order="0">\n'
    + "".join(map(_POINT.format, POINT_NAMES))
    + "</skeleton>\n"
).encode()
_BATCH = 256


def write_cvat(result: Result, path: Path) -> None:
    count, (width, height) = _known_frames(result), result.video.sizes[0]
    sublabels = "".join(_SUBLABEL.format(name, _LABEL) for name in POINT_NAMES)
    meta = _META.format(
        count=count, last=count - 1, label=_LABEL, svg=escape(_svg()), sublabels=sublabels, width=width, height=height
    )
    with whole_file(path) as draft, draft.open("wb") as file:
        file.write(meta.encode())
        for person in result.people:
            if person.has_points.any():  # CVAT cannot load an empty track
                file.write(f'<track id="{person.id}" label="{_LABEL}" source="auto">\n'.encode())
                file.writelines(_skeletons(person, count))
                file.write(b"</track>\n")
        file.write(b"</annotations>\n")


def write_cvat_labels(path: Path) -> None:
    """The skeleton that the CVAT task must have, as its "Raw" label editor takes it."""
    sublabels = [{"name": name, "type": "points", "attributes": []} for name in POINT_NAMES]
    label = {"name": _LABEL, "type": "skeleton", "attributes": [], "sublabels": sublabels, "svg": _svg()}
    with whole_file(path) as draft:
        draft.write_text(json.dumps([label]) + "\n", encoding="utf-8")


def _known_frames(result: Result) -> int:
    """The tracked frames, and one more if `end` cut them short. CVAT refuses a keyframe beyond the video's last."""
    video, end = result.video, result.settings.get("end")
    stopped_early = end is not None and video.timestamps[-1] + _NEXT_FRAME / video.fps >= end
    return video.frames.stop + bool(stopped_early)


def _skeletons(person: Person, frame_count: int) -> Iterator[bytes]:
    rows = np.flatnonzero(person.has_points)
    steps = np.diff(person.frames[rows], append=frame_count)
    for start in range(0, len(rows), _BATCH):
        faces = person.take(rows[batch := slice(start, start + _BATCH)])
        skeletons = filled(_SKELETON, np.dstack([faces.hidden, faces.points]))
        for frame, step, skeleton in zip(faces.frames.tolist(), steps[batch].tolist(), skeletons, strict=True):
            yield skeleton.replace(b"#", b"%d" % frame)
            if step > 1:  # or CVAT would interpolate across the gap
                yield skeleton.replace(b"#", b"%d" % (frame + 1)).replace(b'outside="0"', b'outside="1"')


def _svg() -> str:
    """The mean face in CVAT's 100 x 100 drawing."""
    shape = load_weights("head")["mean"][:, :2].astype(np.float64)
    nodes = (50 + (shape - (shape.min(0) + shape.max(0)) / 2) * 90 / np.ptp(shape, axis=0).max()).round(2)
    lines = [
        f'<line x1="{nodes[start, 0]}" y1="{nodes[start, 1]}" x2="{nodes[end, 0]}" y2="{nodes[end, 1]}" '
        f'data-type="edge" data-node-from="{start + 1}" data-node-to="{end + 1}"></line>'
        for start, end in EDGES
    ]
    circles = [
        f'<circle r="0.75" cx="{x}" cy="{y}" data-type="element node" data-element-id="{number}" '
        f'data-node-id="{number}" data-label-name="{name}"></circle>'
        for number, (name, (x, y)) in enumerate(zip(POINT_NAMES, nodes, strict=True), 1)
    ]
    return "".join(lines + circles)
