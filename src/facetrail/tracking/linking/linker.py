"""Link tracklets into people, by how their best frames look and by where one ends and the next begins."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from facetrail.networks.identity import combine
from facetrail.networks.interfaces import SamePersonMeasure
from facetrail.runtime.arrays import Floats
from facetrail.runtime.threads import side_by_side
from facetrail.tracking.linking.clothes import dressed_alike, usual_colour
from facetrail.tracking.observations import FaceStore, Track

_VIEW_EVERY = 12  # frames; the best of each such stretch gives a signature, called a view
_AS_SURE = 1.15  # frames within this factor of the least expected error count as equally sure
_VIEWS_COMPARED = 4  # views on either side of a suspected change of person
_CHANGED_PERSON = 0.22  # a tracklet is split where the similarity of its two sides falls below this
_SURE_LEVELS = (0.8, 0.65)  # similarities at which pairs join first, before the measure's own threshold
_LONGEST_STEP = 75  # frames between two tracklets beyond which their nearness counts for nothing
_WELL_SEEN = 0.45  # the length of the summed views of two or three good frames
_CLOTHES_WORTH = 0.17  # added to the similarity of two who wear the same vivid colour
_NEARNESS_WORTH = (0.45, 0.2)  # added for starting where another ended: if seen badly, and if both were seen well


@dataclass(eq=False)
class _Group:
    track: Track
    views: Floats
    """(n, dimensions) signatures of its best frames, each scaled by 1 / expected error squared."""

    def __post_init__(self) -> None:
        self.total = self.views.sum(0)
        self.clothes = usual_colour([seen.appraisal.clothes for seen in self.track.values()])
        self.joined: _Group | None = None

    def root(self) -> "_Group":
        group = self
        while group.joined:
            group = group.joined
        return group

    def absorb(self, other: "_Group") -> bool:
        """Join unless both are in one frame: two faces there are two people."""
        if not self.track.keys().isdisjoint(other.track.keys()):
            return False
        if len(other.track) > len(self.track):
            self.track, other.track = other.track, self.track
        self.track.update(other.track)
        self.clothes = self.clothes or other.clothes
        self.total, other.joined = self.total + other.total, self
        return True


def link(tracklets: Sequence[Track], store: FaceStore, cuts: Sequence[int], measure: SamePersonMeasure) -> list[Track]:
    """The people. When in doubt, a person is left in two parts."""
    faceless = [track for track in tracklets if track and not any(seen.has_points for seen in track.values())]
    with_faces = (track for track in tracklets if any(seen.has_points for seen in track.values()))
    groups = [group for track in with_faces for group in _split_at_changes(track, store, measure)]
    steps = list(_steps(groups, cuts))
    for level in (*_SURE_LEVELS, measure.same_person):
        _join_by_look(groups, level)
        scored = [(_similarity(one.root(), other.root()) + nearness, one, other) for one, other, nearness in steps]
        for score, one, other in sorted(scored, key=lambda step: -step[0]):
            if score > level and one.root() is not other.root():
                one.root().absorb(other.root())
    _join_by_look(groups, measure.same_person)
    return [group.track for group in groups if not group.joined] + faceless


def track_signature(track: Track, store: FaceStore, measure: SamePersonMeasure) -> Floats | None:
    """The one signature of a person's best frames; None if no frame has points."""
    frames, views = _views(track, store, measure)
    return combine(views) if frames else None


def best_frame(track: Track, frames: Sequence[int]) -> int:
    """Of the frames with the surest points, the one of the best quality. An occluder's edges can raise quality."""
    limit = _AS_SURE * min(track[frame].expected_error for frame in frames)
    sure = (frame for frame in frames if track[frame].expected_error <= limit)
    return min(sure, key=lambda frame: (-track[frame].appraisal.quality, track[frame].expected_error, frame))


def _views(track: Track, store: FaceStore, measure: SamePersonMeasure) -> tuple[list[int], Floats]:
    """The best frame of every stretch, and its weighted signature."""
    stretches = groupby(
        sorted(frame for frame, seen in track.items() if seen.has_points), lambda frame: frame // _VIEW_EVERY
    )
    frames = [best_frame(track, list(stretch)) for _, stretch in stretches]
    best = [track[frame] for frame in frames]
    return frames, np.array(
        side_by_side(lambda seen: measure.signature(*store.face(seen.slot).aligned()) / seen.expected_error**2, best)
    )


def _split_at_changes(tracklet: Track, store: FaceStore, measure: SamePersonMeasure) -> Iterator[_Group]:
    """A follower can slide onto a face that passes in front, or outlast a cut between two like shots."""
    frames, views = _views(tracklet, store, measure)
    reach = _VIEWS_COMPARED
    across = np.ones(len(views))
    for at in range(1, len(views)):
        sides = views[max(at - reach, 0) : at], views[at : at + reach]
        if min(np.linalg.norm(side.sum(0)) for side in sides) > _WELL_SEEN:
            across[at] = combine(sides[0]) @ combine(sides[1])
    changes = [
        at
        for at, alike in enumerate(across)
        if alike < _CHANGED_PERSON and alike == min(across[max(at - 2, 0) : at + 3])
    ]

    def jump(frame: int) -> float:
        pair = [tracklet.get(frame - 1), tracklet.get(frame)]
        crops = [store.face(seen.slot).crop.astype(int) for seen in pair if seen and seen.has_points]
        return float(np.abs(crops[0] - crops[1]).mean()) if len(crops) == 2 else np.inf

    starts = [
        min(tracklet),
        *(max(range(frames[at - 1] + 1, frames[at] + 1), key=jump) for at in changes),
        max(tracklet) + 1,
    ]
    for (first, stop), part in zip(pairwise(starts), np.split(views, changes), strict=True):
        yield _Group({frame: tracklet[frame] for frame in range(first, stop) if frame in tracklet}, part)


def _steps(groups: list[_Group], cuts: Sequence[int]) -> Iterator[tuple[_Group, _Group, float]]:
    """Pairs in which one begins soon after and near the end of the other, and what that adds to their similarity."""
    starts = sorted(((min(group.track), group) for group in groups), key=lambda start: start[0])
    first_frames = [first for first, _ in starts]
    for group in groups:
        last = max(group.track)
        for first, later in starts[bisect_right(first_frames, last) : bisect_right(first_frames, last + _LONGEST_STEP)]:
            if bisect_right(cuts, last) == bisect_right(cuts, first):
                here, there, gap = group.track[last].window, later.track[first].window, first - last
                apart = here.separation(there) + 2 * abs(np.log(abs(there.side / here.side)))
                reach = 0.7 + 0.25 * gap**0.5
                seen = min(np.linalg.norm(group.total), np.linalg.norm(later.total))
                worth = float(np.interp(seen, (_WELL_SEEN / 2, 2 * _WELL_SEEN), _NEARNESS_WORTH))
                yield group, later, worth * float(np.exp(-((apart / reach) ** 2))) / (1 + gap / _LONGEST_STEP)


def _join_by_look(groups: list[_Group], level: float) -> None:
    """Give each group, the best seen first, to the most similar earlier one, if their similarity is above `level`."""
    waiting = sorted((group for group in groups if not group.joined), key=lambda group: -np.linalg.norm(group.total))
    people: list[_Group] = []
    looks = np.empty((len(waiting), *(waiting[0].total.shape if waiting else ())), np.float32)
    clothes = np.empty(len(waiting), complex)
    for group in waiting:
        alike = looks[: len(people)] @ combine(group.total[None])
        alike += _CLOTHES_WORTH * dressed_alike(clothes[: len(people)], group.clothes)
        candidates = np.flatnonzero(alike > level)
        for index in candidates[np.argsort(-alike[candidates], kind="stable")].tolist():
            if people[index].absorb(group):
                break
        else:
            index = len(people)
            people.append(group)
        looks[index], clothes[index] = combine(people[index].total[None]), people[index].clothes


def _similarity(one: _Group, other: _Group) -> float:
    return float(combine(one.total[None]) @ combine(other.total[None]))
