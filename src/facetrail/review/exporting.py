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
    "clips": ("Clips for a data set (MP4)", "A steady close-up with sound for each unbroken appearance, and a list."),
    "roster": ("Roster of the named people", "Photos of each, with which `track --roster` names them in other videos."),
    "events": ("Events (CSV)", "A row for each blink, action-unit episode, time on screen and doubtful stretch."),
    "elan": ("Events for ELAN (.eaf)", "The same events in tiers for each person, linked to the video."),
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
    "min_seconds": ("number", "Shortest clip, in seconds; if empty, 1"),
    "min_size": ("number", "Least width of the face, in pixels"),
    "max_yaw": ("number", "Most degrees of turn to either side"),
    "margin": ("number", "Room on each side, in widths of the face or mouth; if empty, 0.45"),
    "fps": ("number", "Frames a second; if empty, the video's"),
    "sample_rate": ("number", "Samples of sound a second"),
}


def describe_exporting(folder: Path) -> dict[str, Any]:
    options = [
        {"name": name, "kind": kind, "text": text, "formats": ONLY_FOR[name], "choices": CHOICES.get(name)}
        for name, (kind, text) in _OPTIONS.items()
    ]
    formats = [{"name": name, "title": _FORMATS[name][0], "text": _FORMATS[name][1]} for name in FORMATS]
    return {"formats": formats, "options": options, "folder": str(folder)}
