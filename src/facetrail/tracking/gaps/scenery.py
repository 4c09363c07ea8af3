"""Tell a person from what stood behind them: a search that has lost its face is apt to settle on the scenery."""

import cv2

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import Window
from facetrail.runtime.arrays import Pixels
from facetrail.tracking.observations import Track
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame

_REACH = 50  # frames, either way, in which to look for the person standing elsewhere
_SIZE, _SLACK = 24, 6  # pixels; the slack allows for a shaking camera
_ELSEWHERE = 1.2  # the separation at which two windows are clear of each other
_SAME_VIEW = 0.85  # the correlation above which a place has not changed


def is_scenery(frame: Frame, window: Window, track: Track, frames: FrameCache) -> bool:
    """Whether the window shows what it also shows in a nearby frame in which the person is somewhere else."""
    nearby = (frame.index + way * step for step in range(1, _REACH) for way in (-1, 1))
    elsewhere = next(
        (index for index in nearby if index in track and track[index].window.separation(window) > _ELSEWHERE), None
    )
    if elsewhere is None:
        return False
    then = frames.get(elsewhere, elsewhere - frame.index)
    return best_correlation(thumbnail_of(frame, window), then, window) > _SAME_VIEW


def thumbnail_of(frame: Frame, face: Window) -> Pixels:
    return frame.grey(face.scaled(FACE_WIDTH_IN_SIDES), _SIZE)


def best_correlation(thumbnail: Pixels, frame: Frame, face: Window) -> float:
    """Of a thumbnail with what a frame shows at a face's window, or a little beside it."""
    wider = _SIZE + 2 * _SLACK
    around = frame.grey(face.scaled(FACE_WIDTH_IN_SIDES * wider / _SIZE), wider)
    return float(cv2.matchTemplate(around, thumbnail, cv2.TM_CCOEFF_NORMED).max())
