"""Cut a video into spans that can be decoded apart. Their bounds depend on the video alone, never on the machine."""

from itertools import pairwise
from typing import NamedTuple

from facetrail.settings import Settings
from facetrail.video.source import Video

SHORTEST, LONGEST = 200, 1500
"""Frames of a stretch. Each begins with a full search for faces, so shorter ones cost more."""
_FEWEST_SPANS = 3  # a video too short for so many does not repay the start of a process
_SHARE_OF_THE_REST = 1 / 8  # spans get shorter towards the end, so that all workers finish at about the same time


class Span(NamedTuple):
    start: float | None
    """Seconds. Each span but the first begins at a key frame."""
    next_start: float | None
    first_frame: int | None
    """The number to give its first frame. None has the frames before it counted."""
    longest: int
    """A longer span is tracked in several stretches, one after the other."""


def expected_frames(video: Video, settings: Settings) -> int | None:
    ends = [end for end in (video.expected_frames, settings.end and settings.end * video.fps) if end]
    return max(round(min(ends) - (settings.start or 0) * video.fps), 1) if ends else None


def plan_spans(video: Video, settings: Settings) -> list[Span]:
    rest, starts = expected_frames(video, settings) or 0, [settings.start or 0.0]
    end = starts[0] + rest / video.fps
    if rest >= _FEWEST_SPANS * SHORTEST:
        with video.entrances() as entrance_after:
            while True:
                length = min(max(_SHARE_OF_THE_REST * (end - starts[-1]) * video.fps, SHORTEST), LONGEST)
                start = entrance_after(starts[-1] + length / video.fps)
                if start is None or (end - start) * video.fps < SHORTEST / 2:
                    break
                starts.append(start)
    bounds = pairwise([settings.start, *starts[1:], None])
    return [Span(start, stop, 0 if number else None, 2 * LONGEST) for number, (start, stop) in enumerate(bounds)]
