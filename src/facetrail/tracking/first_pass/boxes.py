"""Checking the boxes that a user gives, before any face is tracked."""

from collections import defaultdict

import numpy as np

from facetrail.errors import InputError
from facetrail.geometry.plane import box_centre
from facetrail.settings import SMALLEST_FACE, Progress, Settings, UserBox
from facetrail.video.source import Video


def check_boxes(
    video: Video, settings: Settings, progress: Progress, smallest: float = SMALLEST_FACE, largest: float = 4
) -> None:
    """A box's sides lie between `smallest` pixels and `largest` times the picture's longer side.

    This decodes up to the last box: a header may be wrong about the number of frames, and their size may change.
    """
    if not settings.boxes:
        return
    waiting = defaultdict(list)
    for box in settings.boxes:
        if min(box.width, box.height) < smallest:
            raise _refusal(video, box, f"must be at least {smallest} pixels a side")
        waiting[box.frame].append(box)
    earliest, latest = min(waiting), max(waiting)
    for frame in video.frames(settings.start, settings.end):
        if frame.index > earliest and earliest in waiting:
            raise _refusal(
                video, waiting[earliest][0], f"is outside the tracked frames, which begin at {frame.index + 1}"
            )
        for box in waiting.pop(frame.index, ()):
            _check_place(video, box, largest, *frame.grid)
        if not waiting:
            return
        progress("Checking the boxes", frame.index + 1, latest + 1)
    raise _refusal(video, waiting[latest][0], f"is outside the tracked frames, which end at {frame.index + 1}")


def _check_place(video: Video, box: UserBox, largest: float, width: int, height: int) -> None:
    x, y = box_centre(np.array(box[1:]))
    if not (0 <= x < width and 0 <= y < height):
        raise _refusal(video, box, f"has its middle outside the picture, which is {width}x{height}")
    if max(box.width, box.height) > largest * max(width, height):
        raise _refusal(video, box, "must be about as large as what it points at")


def _refusal(video: Video, box: UserBox, fault: str) -> InputError:
    return InputError(f"{video.path}: the box in frame {box.frame + 1} {fault}")
