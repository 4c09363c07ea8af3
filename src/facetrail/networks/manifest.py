"""The list of weight files, and the versions by which results, checkpoints and collections tell releases apart."""

import hashlib
import zipfile
from importlib.metadata import version
from pathlib import Path

from facetrail.networks.weights import WEIGHTS_FOLDER

OUR_WEIGHTS = {
    "bases": "facetrail train",
    "calibration": "python -m training.calibration",
    "detector": "python -m training.detector",
    "embedding": "python -m training.embedding",
    "eye": "python -m training.behaviour",
    "head": "python -m training.head",
    "identity": "python -m training.identity",
    "landmarks": "python -m training.landmarks",
    "mapping": "python -m training.mapping",
    "lower_face": "python -m training.behaviour",
    "nose_detector": "python -m training.nose_quality",
    "nose_pose": "python -m training.nose_quality",
    "nose_tracker": "python -m training.nose_tracker",
    "quality": "python -m training.nose_quality",
    "refiner": "python -m training.refiner",
    "screen": "python -m training.screen",
    "upper_face": "python -m training.behaviour",
}
"""Each `weights/NAME.npz` that ships in the package, and the command that rebuilds it."""

WHEEL_NAME = "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl"
WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
GOOGLE_WEIGHTS = {
    "face_mesh": "mediapipe/modules/face_landmark/face_landmark_with_attention.tflite",
}
"""The networks that are fetched on first use, and their places in Google's wheel."""

_DIGITS = 12


def release() -> dict[str, str]:
    """The version of "facetrail", and a hash of each weight file's content under that file's name."""
    ours = {name: content_hash(WEIGHTS_FOLDER / f"{name}.npz") for name in OUR_WEIGHTS}
    return {"facetrail": version("facetrail"), **ours, **dict.fromkeys(GOOGLE_WEIGHTS, WHEEL_SHA256[:_DIGITS])}


def content_hash(npz: Path) -> str:
    """A hash of the checksums that an .npz file lists for its arrays, so the arrays themselves need not be read."""
    with zipfile.ZipFile(npz) as archive:
        arrays = sorted((array.filename, array.file_size, array.CRC) for array in archive.infolist())
    return hashlib.sha256(repr(arrays).encode()).hexdigest()[:_DIGITS]
