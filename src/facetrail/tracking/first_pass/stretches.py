"""Step 1 over one stretch of a video, and the joining of stretches.

Each stretch shares its first few frames with the one before. They show the shot watcher how the camera moves, and both
stretches track the last of them, the seam, so that a face which both have there is one tracklet.
"""

import zlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats
from facetrail.runtime.cores import usable_cores
from facetrail.runtime.threads import one_thread_each
from facetrail.runtime.worker_process import Tell
from facetrail.settings import Settings
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.first_pass.plan import Span
from facetrail.tracking.first_pass.tracker import CrowdError, GenericTracker
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Track
from facetrail.video.ahead import in_bursts, read_ahead
from facetrail.video.base import SAME_TIME, NoFramesError
from facetrail.video.cache import PassedFrames
from facetrail.video.frame import Frame
from facetrail.video.source import Video

OVERLAP = 5  # frames
_TELL_EVERY = 5  # frames; from a worker, each message costs two switches of process
_HEAD_START = 200 << 20  # bytes that are decoded while the networks and the compiled code load


@dataclass(frozen=True)
class Stretch:
    first: int
    """The number of its first frame."""
    facts: Floats
    """(frames, 4) timestamp, width, height and pixel aspect."""
    cuts: list[int]
    tracklets: list[Track]
    seams: tuple[int, int]
    """Checksums of the frames at which it joins the stretches before and after it."""
    frame_bytes: int
    ends_span: bool
    damage: str

    @property
    def stop(self) -> int:
        return self.first + len(self.facts)

    def follows(self, earlier: Stretch) -> bool:
        """Whether seeking gave the very frames that decoding straight on does."""
        return self.seams[0] == earlier.seams[1] and np.array_equal(self.facts[:OVERLAP], earlier.facts[-OVERLAP:])

    def numbered_after(self, earlier: Stretch) -> Stretch:
        shift = earlier.stop - OVERLAP - self.first
        tracklets = [{frame + shift: seen for frame, seen in track.items()} for track in self.tracklets]
        return replace(self, first=self.first + shift, cuts=[cut + shift for cut in self.cuts], tracklets=tracklets)


class Assignment(NamedTuple):
    span: Span
    done: int
    """How many of its stretches an interrupted run has finished."""


@dataclass(frozen=True)
class SpanTracker:
    """Call it with an `Assignment`. It tells each finished `Stretch`, and in between how many frames are done."""

    video: Video
    settings: Settings
    models: GenericModels
    store: FaceStore
    passed: PassedFrames | None

    def __call__(self, assignment: Assignment, tell: Tell) -> None:
        span, done = assignment
        decoded = self._frames_of(span)
        ahead = read_ahead(decoded, head_start=_HEAD_START) if usable_cores() > 1 else in_bursts(decoded)
        with one_thread_each(), closing(ahead) as frames:
            count = 0

            def counted(frames: Iterable[Frame]) -> Iterator[Frame]:
                nonlocal count
                for frame in frames:
                    yield frame
                    count += 1
                    if self.passed or count % _TELL_EVERY == 0:
                        tell(count)

            recent = deque(islice(frames, done * span.longest), OVERLAP)
            is_first, count = span.start == self.settings.start and not done, done * span.longest
            following = next(frames, None)
            while following:
                own = counted(chain([following], islice(frames, span.longest - 1)))
                stretch = self._track(chain(list(recent), own), recent, is_first, span.next_start is None)
                following, is_first = next(frames, None), False
                tell(stretch if following else replace(stretch, ends_span=True, damage=self.video.damage))

    def _frames_of(self, span: Span) -> Generator[Frame]:
        beyond = 0
        # If a span's first frames cannot be read, it has no stretches, and the span before it goes on in its place.
        excused = suppress(NoFramesError) if span.first_frame is not None else nullcontext()
        with excused, closing(self.video.frames(span.start, self.settings.end, span.first_frame)) as frames:
            for frame in frames:
                if self.passed:
                    self.passed.add(frame)
                yield frame
                beyond += span.next_start is not None and frame.timestamp > span.next_start - SAME_TIME
                if beyond == OVERLAP:
                    return

    def _track(self, frames: Iterator[Frame], recent: deque[Frame], is_first: bool, is_last: bool) -> Stretch:
        """`recent` is left with the last frames."""
        tracker = GenericTracker(self.models, self.store, self.settings.min_face)
        facts, seam, frame_bytes = [], 0, 0
        try:
            for number, frame in enumerate(frames, 1):
                if is_first or number >= OVERLAP:
                    tracker.add(frame)
                else:
                    tracker.watch(frame)
                facts.append((frame.timestamp, *frame.grid, frame.pixel_aspect))
                seam, frame_bytes = _checksum(frame) if number == OVERLAP else seam, max(frame_bytes, frame.nbytes)
                recent.append(frame)
            tracklets = tracker.finish(is_mid_shot=not is_last)
        except CrowdError as error:
            raise InputError(f"{self.video.path}: {error}; raise --min-face or crop the video") from error
        first, seams = recent[-1].index + 1 - len(facts), (seam, _checksum(recent[-1]))
        return Stretch(first, np.array(facts), tracker.cuts, tracklets, seams, frame_bytes, False, "")


def _checksum(frame: Frame) -> int:
    return zlib.crc32(frame.planes[0][::4].tobytes())


def joined_tracklets(stretches: Iterable[Stretch]) -> list[Track]:
    """Of stretches that are numbered one after the other."""
    tracklets: list[Track] = []
    running: list[Track] = []
    for stretch in stretches:
        seam, reaching = stretch.first + OVERLAP - 1, []
        for track in stretch.tracklets:
            here = [one for one in running if seam in track and one[seam].window.coincides(track[seam].window)]
            if here:
                earlier = min(here, key=lambda one: one[seam].window.distance(track[seam].window))
                running = [one for one in running if one is not earlier]
                earlier.update(track | {seam: earlier[seam]})
            else:
                tracklets.append(earlier := dict(track))
            reaching += [earlier] * (stretch.stop - 1 in earlier)
        running = reaching
    return tracklets
