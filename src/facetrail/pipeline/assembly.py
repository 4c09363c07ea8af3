"""From a person's track to their part of the result."""

import numpy as np

from facetrail.arrays import Floats
from facetrail.faces import NO_SLOT, FaceStore, Track, confidence_of
from facetrail.result import Person, VideoInfo
from facetrail.shape.crop import FACE_WIDTH_IN_SIDES
from facetrail.shape.geometry import as_points, bounding_box
from facetrail.shape.markup import POINT_COUNT
from facetrail.shape.pose import head_pose
from facetrail.temporal import solve_over_time
from facetrail.video.frame import view_to_grid


def assemble_person(
    person_id: int, track: Track, portrait: bytes, store: FaceStore, video: VideoInfo, raw: bool
) -> Person:
    frames = np.array(sorted(track), np.int32)
    sightings = [track[frame] for frame in frames.tolist()]
    slots = np.array([sighting.slot for sighting in sightings])
    sizes, aspects = (facts[frames - video.first_frame] for facts in (video.sizes, video.pixel_aspects))
    points = np.full((len(frames), POINT_COUNT, 2), np.nan, np.float32)
    point_confidence = np.full((len(frames), POINT_COUNT), np.nan, np.float32)
    pose = np.full((len(frames), 6), np.nan, np.float32)

    fitted = np.flatnonzero(slots != NO_SLOT)
    follows = (np.diff(frames[fitted], prepend=-2) == 1) & ~np.isin(frames[fitted], video.cuts)
    for span, solved, errors in solve_over_time(store, slots[fitted], follows & (not raw)):
        rows = fitted[span]
        points[rows] = view_to_grid(solved, aspects[rows])
        inside = ((points[rows] > -0.5) & (points[rows] < sizes[rows, None] - 0.5)).all(-1)
        point_confidence[rows] = confidence_of(errors) * inside
        pose[rows] = head_pose(points[rows], sizes[rows], aspects[rows])

    head_boxes = bounding_box(view_to_grid(_corners(track, frames), aspects))
    return Person(
        id=person_id,
        frames=frames,
        points=points,
        point_confidence=point_confidence,
        confidence=np.nan_to_num(point_confidence.mean(1)),
        pose=pose,
        boxes=np.where(slots[:, None] == NO_SLOT, head_boxes, bounding_box(points)),
        steps=np.array([sighting.step for sighting in sightings], np.uint8),
        portrait=portrait,
    )


def _corners(track: Track, frames: np.ndarray) -> Floats:
    centres, sides = np.array([track[frame].window for frame in frames.tolist()]).T
    return as_points(centres[:, None] + FACE_WIDTH_IN_SIDES * abs(sides[:, None]) * np.array([-0.5 - 0.5j, 0.5 + 0.5j]))
