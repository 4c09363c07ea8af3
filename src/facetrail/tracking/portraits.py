"""A picture of each person in their best frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.result import VideoInfo
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import NO_SLOT, Track
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame

_SIZE, _MARGIN = 192, 1.45
AS_SURE = 1.15
"""Frames within this factor of the least expected error count as equally sure."""
_SURE_ENOUGH = 1.3  # times the least expected error


def portrait_of(frame: Frame, face: Window) -> bytes:
    """A JPEG."""
    image = frame.rgb(face.scaled(_MARGIN), _SIZE, black_outside=True)
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def best_portrait(track: Track, video: VideoInfo, store: FaceStore, frames: FrameCache) -> bytes:
    """One that Step 1 has taken, if that shows as much of the head as any; if not, the video is read again."""
    choice = _showing_most(track, video)
    best = best_frame(track, [frame for frame in choice if track[frame].appraisal.portrait != NO_SLOT] or choice)
    slot = track[best].appraisal.portrait
    return portrait_of(frames.get(best), track[best].window) if slot == NO_SLOT else store.bytes_at(slot)


def best_frame(track: Track, frames: Sequence[int]) -> int:
    """Of the frames with the surest points, the one of the best quality. An occluder's edges can raise quality."""
    limit = AS_SURE * min(track[frame].expected_error for frame in frames)
    sure = (frame for frame in frames if track[frame].expected_error <= limit)
    return min(sure, key=lambda frame: (-track[frame].appraisal.quality, track[frame].expected_error, frame))


def _showing_most(track: Track, video: VideoInfo) -> list[int]:
    """The frames with sure points; if possible, only those that have the whole head in the picture."""
    limit = _SURE_ENOUGH * min(seen.expected_error for seen in track.values())
    sure = np.array([frame for frame, seen in track.items() if seen.expected_error <= limit])
    centres, sides = np.array([track[frame].window for frame in sure.tolist()]).T
    rows = sure - video.first_frame
    width, height = video.sizes[rows, 0] * video.pixel_aspects[rows], video.sizes[rows, 1]
    room = np.min([centres.real, centres.imag, width - centres.real, height - centres.imag], 0)
    return list(sure[room > _MARGIN * abs(sides) / 2].tolist() or sure.tolist())
