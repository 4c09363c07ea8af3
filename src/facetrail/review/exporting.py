"""What the export dialog offers."""

from pathlib import Path
from typing import Any

from facetrail.exports.options import CHOICES, FORMATS, ONLY_FOR

_FORMATS = {
    "csv": ("Table (CSV)", "A row for each face, with OpenFace's columns. For R, Excel, SPSS and the like."),
    "pts": ("Point files (.pts)", "A text file of 68 points for each frame, as in 300-VW."),
    "ljson": ("Landmark files (LJSON)", "A file for each frame, for Menpo and landmarker.io."),
    "dlib": ("dlib training set (XML)", "Boxes and points, for imglab and dlib's shape predictor."),
    "cvat": ("CVAT annotations (XML)", "Tracks of skeletons, with the labels that the CVAT task needs."),
    "coco": ("COCO keypoints (JSON)", "Boxes and points, for training detectors and landmark networks."),
    "mot": ("MOTChallenge boxes (text)", "A box and an id for each face, without points."),
    "pickle": ("Lip-reading landmarks (pickle)", "Each person's points in every frame, for lip-reading pipelines."),
    "npz": ("NumPy arrays (.npz)", "Every number of the result, for Python."),
    "crops": ("Face or mouth videos (MP4)", "An aligned close-up video of each person."),
    "facetrail": ("facetrail result, to share", "A copy without your paths, the undo history or deleted people."),
}
_OPTIONS = {
    "frames": ("checkbox", "Write the frames too, as images"),
    "image_format": ("text", "Type of the images"),
    "point_confidence": ("checkbox", "Each point's confidence, which is 0 where it is hidden"),
    "points_3d": ("checkbox", "Points in 3D, in millimetres from the camera"),
    "irises": ("checkbox", "Iris centres; this reads the video again"),
    "ljson_version": ("number", "LJSON version; landmarker.io needs 2"),
    "region": ("text", "Region"),
    "size": ("number", "Side in pixels; if empty, 224 for a face and 96 for a mouth"),
}


def describe_exporting(folder: Path) -> dict[str, Any]:
    options = [
        {"name": name, "kind": kind, "text": text, "formats": ONLY_FOR[name], "choices": CHOICES.get(name)}
        for name, (kind, text) in _OPTIONS.items()
    ]
    formats = [{"name": name, "title": _FORMATS[name][0], "text": _FORMATS[name][1]} for name in FORMATS]
    return {"formats": formats, "options": options, "folder": str(folder)}
