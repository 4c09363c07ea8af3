"""The one pass that decodes every frame: Step 1, and the facts about each frame.

Workers track its spans side by side. The finished stretches are saved now and then, and a later run resumes from them.
"""

import json
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from facetrail.networks.manifest import release
from facetrail.result import VideoInfo
from facetrail.runtime.cores import affordable_processes
from facetrail.runtime.threads import one_thread_each
from facetrail.runtime.workers import Workers
from facetrail.settings import Progress, Settings
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.first_pass.boxes import check_boxes
from facetrail.tracking.first_pass.plan import Span, expected_frames, plan_spans
from facetrail.tracking.first_pass.stretches import OVERLAP, Assignment, SpanTracker, Stretch, joined_tracklets
from facetrail.tracking.first_pass.weeding import likely_faces
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Track
from facetrail.tracking.scratch import Scratch, scratch_for
from facetrail.video.cache import FrameCache, PassedFrames, VideoFrames
from facetrail.video.source import Video

CHECKPOINT_SECONDS = 20.0


class FirstPass(NamedTuple):
    video: VideoInfo
    tracklets: list[Track]
    store: FaceStore
    frames: FrameCache
    workers: Workers
    stretches: list[range]
    """Each frame is in one of them. The later steps share out their work by these too."""


@contextmanager
def first_pass(video: Video, settings: Settings, models: GenericModels, progress: Progress) -> Iterator[FirstPass]:
    """Run Step 1, or resume it. Its faces, the video's frames and the workers serve until the `with` block ends."""
    check_boxes(video, settings, progress)
    job = json.dumps([video.path, video.fingerprint, video.modified, asdict(settings), release()], default=str)
    spans = plan_spans(video, settings)
    with (
        one_thread_each(),
        scratch_for(job) as scratch,
        closing(FaceStore(scratch.folder)) as store,
        Workers(affordable_processes(len(spans)), preload="facetrail.pipeline") as workers,
    ):
        expected = expected_frames(video, settings)
        passed = PassedFrames(expected)
        work = SpanTracker(video, settings, models, store, passed if len(spans) == 1 else None)
        stretches = _Spans(work, workers, scratch, lambda done: progress("Tracking", done, expected)).track(spans)
        info, frame_bytes = _describe(video, stretches), max(stretch.frame_bytes for stretch in stretches)
        owned = [range(one.first + OVERLAP * (one is not stretches[0]), one.stop) for one in stretches]
        tracklets = likely_faces(joined_tracklets(stretches))
        del stretches, work
        frames = VideoFrames(video, info.timestamps, info.first_frame, frame_bytes, scratch.folder, passed.frames)
        del passed
        with closing(frames):
            yield FirstPass(info, tracklets, store, frames, workers, owned)


class _Spans:
    def __init__(self, work: SpanTracker, workers: Workers, scratch: Scratch, progress: Callable[[int], None]) -> None:
        self._work, self._workers, self._scratch, self._progress = work, workers, scratch, progress
        self._saved: list[int] = scratch.restore() or []
        """The slots in the store at which the finished stretches are, each pickled with its span."""
        self._stretches = defaultdict[Span, list[Stretch]](list)
        for span, stretch in map(pickle.loads, map(work.store.bytes_at, self._saved)):
            self._stretches[span].append(stretch)

    def track(self, spans: list[Span]) -> list[Stretch]:
        """All stretches, in order and with the video's own frame numbers.

        A seek only proposes a place. From where the overlap does not confirm it, or the video is damaged, the rest is
        decoded straight on, as a video without key frames is.
        """
        self._finish(spans, 0)
        joined: list[Stretch] = []
        for span, following in zip(spans, [*spans[1:], None], strict=True):
            own = self._stretches[span]
            is_sound = following is None or _is_sound(own, self._stretches[following])
            if not is_sound:
                rest = span._replace(next_start=None, first_frame=joined[-1].stop - OVERLAP if joined else None)
                self._finish([rest], sum(len(stretch.facts) - OVERLAP for stretch in joined))
                own = self._stretches[rest]
            for stretch in own:
                joined.append(stretch.numbered_after(joined[-1]) if joined else stretch)
            if not is_sound:
                break
        return joined

    def _finish(self, spans: list[Span], before: int) -> None:
        """Track what is left of the spans. The progress counts on from `before`, the number of frames ahead of them."""
        is_done = {span for span in spans if self._stretches[span] and self._stretches[span][-1].ends_span}
        assignments = [Assignment(span, len(self._stretches[span])) for span in spans if span not in is_done]
        counts, saved_at = [done * span.longest for span, done in assignments], time.monotonic()
        before += sum(len(stretch.facts) - OVERLAP for span in is_done for stretch in self._stretches[span])

        def hear(number: int, message: Stretch | int) -> None:
            nonlocal saved_at
            span = assignments[number].span
            if isinstance(message, int):
                counts[number] = max(message - OVERLAP * (span is not spans[0]), counts[number])
                self._progress(before + sum(counts))
                return
            earlier = self._stretches[span]
            if earlier and message.first <= earlier[-1].first:  # it is being done again, since its worker died
                return
            earlier.append(message)
            self._saved.append(self._work.store.add_bytes(pickle.dumps((span, message))))
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                self._scratch.save(self._saved)
                saved_at = time.monotonic()

        self._workers.run(self._work, assignments, hear)


def _is_sound(own: list[Stretch], following: list[Stretch]) -> bool:
    """Damage in the next span counts too, since it may come only from beginning there."""
    return bool(following) and following[0].follows(own[-1]) and not own[-1].damage and not following[-1].damage


def _describe(video: Video, stretches: list[Stretch]) -> VideoInfo:
    first = stretches[0].first
    facts = np.concatenate([stretches[0].facts, *(stretch.facts[OVERLAP:] for stretch in stretches[1:])])
    return VideoInfo(
        path=video.path,
        fingerprint=video.fingerprint,
        fps=video.fps,
        first_frame=first,
        timestamps=facts[:, 0].copy(),
        sizes=facts[:, 1:3].astype(np.int32),
        pixel_aspects=facts[:, 3].astype(np.float32),
        cuts=tuple(cut for stretch in stretches for cut in stretch.cuts),
        file_names=video.file_names[first : first + len(facts)],
        damage=stretches[-1].damage,
        rate_is_guessed=video.rate_is_guessed,
        modified=video.modified,
    )
