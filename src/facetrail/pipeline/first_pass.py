"""The one pass that decodes every frame: Step 1, and the facts about each frame."""

from array import array
from contextlib import closing

import numpy as np

from facetrail.faces import FaceStore, Track
from facetrail.generic.tracker import GenericTracker
from facetrail.pipeline.toolkit import Toolkit
from facetrail.result import VideoInfo
from facetrail.settings import Progress, Settings
from facetrail.video.ahead import read_ahead
from facetrail.video.frame import Frame
from facetrail.video.source import Video

_STAGE = "Tracking"


def run_first_pass(
    video: Video, settings: Settings, toolkit: Toolkit, store: FaceStore, progress: Progress
) -> tuple[VideoInfo, list[Track], list[Frame]]:
    """The facts about the video, its tracklets, and the last frames, which are still decoded."""
    tracker = GenericTracker(toolkit.fitter, toolkit.quality, store, settings.min_face)
    facts, expected = array("d"), _expected_frames(video, settings)
    with closing(read_ahead(video.frames(settings.start, settings.end))) as frames:
        for frame in frames:
            tracker.add(frame)
            facts.extend((frame.index, frame.timestamp, *frame.grid, frame.pixel_aspect))
            progress(_STAGE, len(facts) // 5, expected)
    table = np.array(facts).reshape(-1, 5)
    first = int(table[0, 0])
    info = VideoInfo(
        path=video.path,
        fingerprint=video.fingerprint,
        fps=video.fps,
        first_frame=first,
        timestamps=table[:, 1].copy(),
        sizes=table[:, 2:4].astype(np.int32),
        pixel_aspects=table[:, 4].astype(np.float32),
        cuts=tuple(tracker.state.cuts),
        file_names=video.file_names[first : first + len(table)],
        damage=video.damage,
    )
    return info, tracker.finish(), list(tracker.held)


def _expected_frames(video: Video, settings: Settings) -> int | None:
    ends = [end for end in (video.expected_frames, settings.end and settings.end * video.fps) if end]
    return max(round(min(ends) - (settings.start or 0) * video.fps), 1) if ends else None
