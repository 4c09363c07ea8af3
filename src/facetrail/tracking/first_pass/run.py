"""The one pass that decodes every frame: Step 1, and the facts about each frame. It saves its place now and then."""

import json
import time
from array import array
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from facetrail.errors import InputError
from facetrail.networks.manifest import release
from facetrail.result import VideoInfo
from facetrail.runtime.threads import one_thread_each
from facetrail.settings import Progress, Settings
from facetrail.tracking.first_pass.boxes import check_boxes
from facetrail.tracking.first_pass.tracker import CrowdError, GenericTracker, TrackerState
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import FaceStore, Track
from facetrail.tracking.scratch import Scratch, scratch_for
from facetrail.video.ahead import read_ahead
from facetrail.video.cache import FrameCache, PassedFrames
from facetrail.video.source import Video

CHECKPOINT_SECONDS = 20.0
_HEAD_START = 200 << 20  # bytes that are decoded while the networks and the compiled code load
_FACTS = 5  # frame number, timestamp, width, height, pixel aspect


class FirstPass(NamedTuple):
    video: VideoInfo
    tracklets: list[Track]
    store: FaceStore
    frames: FrameCache


@dataclass
class _Place:
    """All that is needed to go on from a frame as if nothing had happened."""

    tracker: TrackerState = field(default_factory=TrackerState)
    facts: "array[float]" = field(default_factory=lambda: array("d"))
    faces: int = 0
    held: int = 0
    damage: str = ""


@contextmanager
def first_pass(video: Video, settings: Settings, models: GenericModels, progress: Progress) -> Iterator[FirstPass]:
    """Run Step 1, or resume it. Its faces and the video's frames can be read until the `with` block ends."""
    check_boxes(video, settings, progress)
    job = json.dumps([video.path, video.fingerprint, video.modified, asdict(settings), release()], default=str)
    with one_thread_each(), scratch_for(job) as scratch:
        found = _run(video, settings, models, scratch, progress)
        with closing(found.frames):
            yield found


def _run(video: Video, settings: Settings, models: GenericModels, scratch: Scratch, progress: Progress) -> FirstPass:
    place: _Place = scratch.restore() or _Place()
    store, facts = FaceStore(scratch.faces, place.faces), place.facts
    tracker = GenericTracker(models.fitter, models.appraise, store, settings.min_face, place.tracker)
    # A resumed pass decodes again the frames that were held for following faces backwards.
    start = facts[1 - _FACTS * place.held] if facts else settings.start
    expected, saved_at = _expected_frames(video, settings), time.monotonic()
    passed = PassedFrames(expected)

    decoding = read_ahead(video.frames(start, settings.end), head_start=_HEAD_START)
    with closing(decoding) as frames, _refusing_crowds(video):
        for frame in islice(frames, place.held):
            tracker.hold(frame)
            passed.add(frame)
        for frame in tracker.track(frames):
            passed.add(frame)
            facts.extend((frame.index, frame.timestamp, *frame.grid, frame.pixel_aspect))
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                scratch.save(_Place(place.tracker, facts, store.count, len(tracker.held), place.damage or video.damage))
                saved_at = time.monotonic()
            progress("Tracking", len(facts) // _FACTS, expected)
        tracklets = tracker.finish()
    damage = "; ".join(dict.fromkeys(filter(None, (place.damage, video.damage))))
    info = _describe(video, facts, place.tracker.cuts, damage)
    return FirstPass(info, tracklets, store, FrameCache(video.reader(info.timestamps, info.first_frame), passed))


@contextmanager
def _refusing_crowds(video: Video) -> Iterator[None]:
    try:
        yield
    except CrowdError as error:
        raise InputError(f"{video.path}: {error}; raise --min-face or crop the video") from error


def _describe(video: Video, facts: "array[float]", cuts: list[int], damage: str) -> VideoInfo:
    table = np.array(facts).reshape(-1, _FACTS)
    first = int(table[0, 0])
    return VideoInfo(
        path=video.path,
        fingerprint=video.fingerprint,
        fps=video.fps,
        first_frame=first,
        timestamps=table[:, 1].copy(),
        sizes=table[:, 2:4].astype(np.int32),
        pixel_aspects=table[:, 4].astype(np.float32),
        cuts=tuple(cuts),
        file_names=video.file_names[first : first + len(table)],
        damage=damage,
        rate_is_guessed=video.rate_is_guessed,
        modified=video.modified,
    )


def _expected_frames(video: Video, settings: Settings) -> int | None:
    ends = [end for end in (video.expected_frames, settings.end and settings.end * video.fps) if end]
    return max(round(min(ends) - (settings.start or 0) * video.fps), 1) if ends else None
