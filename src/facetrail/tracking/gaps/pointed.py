"""Faces that the user points at: learn a detector from the box alone, and follow the face both ways with it."""

from functools import partial

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, window_of_box
from facetrail.geometry.plane import ON_TARGET, Window
from facetrail.networks.calibration import CONVINCING
from facetrail.result import Step, VideoInfo
from facetrail.settings import UserBox
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING
from facetrail.tracking.gaps.head_tracking import head_window
from facetrail.tracking.gaps.order import gaps_of, search_gap
from facetrail.tracking.gaps.scenery import best_correlation, thumbnail_of
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Track, head_only
from facetrail.tracking.personal.detector.mixture import PersonDetector
from facetrail.tracking.personal.detector.training import train_from_boxes
from facetrail.tracking.personal.search import DETECTED, scenes_around, search_near
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame, grid_to_view, map_boxes

_ROUNDS = 2  # the second detector learns from what the first has found
_EXAMPLES = 8
_LIKE_THE_BOX = 0.75  # correlation


def pointed_window(box: UserBox, video: VideoInfo) -> Window:
    aspect = video.pixel_aspects[box.frame - video.first_frame]
    return window_of_box(map_boxes(grid_to_view, np.array(box[1:]), aspect))


def follow_pointed(
    first: int,
    window: Window,
    others: list[Track],
    video: VideoInfo,
    frames: FrameCache,
    store: FaceStore,
    models: GenericModels,
) -> Track:
    """The tracklet of a face that no other has in frame `first`. It has points only where the networks trust them.

    A detector that has seen one box fires on much else. So the generic networks must see some face there too, or the
    place must still look like the box.
    """
    pointed_at = thumbnail_of(frames.get(first), window)
    windows, track, mean_shape = {first: window}, Track(), models.bases.shape.mean

    def keep(frame: Frame, found: Window) -> bool:
        if any(frame.index in other and other[frame.index].window.coincides(found) for other in others):
            return False
        fit = models.fitter.fit_near(frame, found.to_frame(mean_shape, CROP_SIZE))
        if fit and fit.is_sound and fit.face.window.coincides(found):
            track[frame.index] = store.add(fit.face, Step.DETECTOR)
        elif fit or best_correlation(pointed_at, frame, found) > _LIKE_THE_BOX:
            track[frame.index] = head_only(found, Step.DETECTOR)
        else:
            return False
        windows[frame.index] = found
        return True

    def look(detector: PersonDetector, index: int, known: int) -> bool:
        frame = frames.get(index, index - known)
        hit = search_near(detector, frame, windows[known], abs(index - known))
        found = face_window(hit.points)
        return hit.score > DETECTED and 0.5 < abs(found.side / window.side) < 2 and keep(frame, found)

    def is_head_of(other: Track) -> bool:
        """A box drawn loosely on somebody's hair means that person, and no second one."""
        if first not in other or not head_window(other, first, store).coincides(window, ON_TARGET, size_ratio=2.5):
            return False
        rough, evidence = models.fitter.judge(frames.get(first), window)
        is_own_face = evidence > CONVINCING and not rough.window.coincides(other[first].window)
        return not is_own_face and track_evidence(other, video.shot_bounds) > CONVINCING

    if any(map(is_head_of, others)) or not keep(frames.get(first), window):
        return track
    for _ in range(_ROUNDS):
        examples = [(frames.get(index), windows[index]) for index in sorted(windows)[:: len(windows) // _EXAMPLES + 1]]
        detector = train_from_boxes(examples, mean_shape, scenes_around(examples))
        for gap in list(gaps_of(track, video)):
            search_gap(gap, partial(look, detector))
    return _without_lucky_fits(track)


def _without_lucky_fits(track: Track) -> Track:
    """Where most frames give no fit at all, one that the networks doubt is taken for chance, and keeps only its box."""
    if 2 * sum(seen.has_points for seen in track.values()) >= len(track):
        return track
    doubted = (frame for frame, seen in track.items() if seen.evidence <= WORTH_FOLLOWING)
    return track | {frame: head_only(track[frame].window, Step.DETECTOR) for frame in doubted}
