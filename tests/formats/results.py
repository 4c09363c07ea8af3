"""Small results whose every number is known."""

from pathlib import Path

import numpy as np

from facetrail.geometry.plane import bounding_box
from facetrail.result import Person, Result, Step, VideoInfo


def face(left=100.0, top=50.0, size=80.0):
    """68 points, no two alike, that exactly fill a square."""
    unit = np.random.default_rng(68).uniform(0.05, 0.95, (68, 2))
    unit[[0, 16, 8, 19, 36, 45]] = [(0, 0.3), (1, 0.3), (0.5, 1), (0.3, 0), (0.25, 0.25), (0.75, 0.25)]
    return (unit * size + (left, top)).astype(np.float32)


def person(person_id, frames, box_only=(), name=""):
    """Somebody who moves right by a pixel and a quarter a frame, with people 100 pixels apart."""
    frames = np.array(frames, np.int64)
    points = face(20 + 100 * person_id) + (frames[:, None, None] % 100 * [1.25, 0]).astype(np.float32)
    boxes, lost = bounding_box(points), np.isin(frames, box_only)
    pose = np.tile(np.float32([-12.5, 30, 600, 0.1, -0.2, 0.003]), (len(frames), 1))
    point_confidence = np.tile(np.linspace(0.3, 0.97, 68, dtype=np.float32), (len(frames), 1))
    points[lost] = pose[lost] = point_confidence[lost] = np.nan
    confidence, steps = np.full(len(frames), 0.875, np.float32), np.where(lost, Step.NOSE, Step.GENERIC)
    columns = {"points": points, "point_confidence": point_confidence, "confidence": confidence, "pose": pose}
    return Person(person_id, name=name, frames=frames, boxes=boxes, steps=steps, **columns)


def result(*people, frames=6, first_frame=0, file_names=(), path=Path("/videos/clip.mp4")):
    timestamps = (first_frame + np.arange(frames)) / 25
    sizes, aspects = np.tile([320, 240], (frames, 1)), np.ones(frames, np.float32)
    return Result(VideoInfo(path, "", 25.0, first_frame, timestamps, sizes, aspects, file_names=file_names), people)


def two_people():
    """Frame 3 has nobody, and in frame 2 only the head of person 1 was followed."""
    return result(person(0, [0, 1, 2, 4, 5]), person(1, [1, 2, 4], box_only=[2]))
