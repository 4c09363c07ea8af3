"""The frames most worth correcting: doubtful ones, each unlike those that are corrected or come before it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from facetrail.edits.kinds import SAME_FACE
from facetrail.edits.state import EditState
from facetrail.geometry.plane import box_overlap
from facetrail.geometry.shape_model import align_to
from facetrail.refitting.completion import mean_face
from facetrail.refitting.lessons import attitudes
from facetrail.runtime.arrays import Floats, Integers, Mask

_CANDIDATES = 1000
_FRAMES_A_LOOK = 25
_SHORTEST, _LONGEST = 12, 200
_REACH = 8.0  # frames over which a correction mends its neighbours
_SHARE_BY_LIKENESS = 0.3  # of a frame's doubt, that a correction far away but alike in pose and expression removes
_LEAST_DOUBT = 0.02
_GAP_FRAMES = 10  # missing frames beside a face that count towards the worth of looking there
_VARIETY = ("turned head", "tilted head", "mouth", "eyes")


class Look(NamedTuple):
    frame: int
    reason: str


def frames_worth_a_look(state: EditState, person: int) -> list[Look]:
    """Best first. Each is the frame whose correction would remove the most doubt that the earlier ones leave."""
    track = state.track(person)
    all_frames, confidence = track.frames, state.confidence(person)
    fitted = np.isfinite(confidence)
    if not fitted.any():
        return [Look(state.best_frame(person), "no points")]
    frames, doubt, counts = _candidates(all_frames[fitted], 1 + _LEAST_DOUBT - confidence[fitted])
    faces = state.person(person, frames)
    attitude, typical = attitudes(faces.points, faces.pose), np.median(doubt)
    gaps = _gap_edges(state, person, all_frames[fitted])
    need = np.r_[counts * doubt**2, np.full(len(gaps), typical**2 * _GAP_FRAMES)]
    places = np.r_[frames, gaps]

    cover = np.exp(-abs(places[:, None] - places) / _REACH, dtype=np.float32)
    alike = np.exp(-sum((column[:, None] - column) ** 2 for column in attitude.T.astype(np.float32)) / 2)
    cover[: len(frames), : len(frames)] = np.maximum(cover[: len(frames), : len(frames)], _SHARE_BY_LIKENESS * alike)
    corrected = np.array(sorted(track.corrections), np.int64)
    covered = cover[np.minimum(np.searchsorted(frames, corrected), len(frames) - 1)].max(0, initial=0)
    open_places = ~np.isin(places, corrected)
    looks = []
    if not len(corrected):  # the steady offsets and the person's looks are best learnt from a clear, typical frame
        first = _most_typical(faces.points, doubt)
        covered, open_places[first] = cover[first], False
        looks.append(Look(int(frames[first]), "clear view"))
    length = min(max(len(all_frames) // _FRAMES_A_LOOK, _SHORTEST), _LONGEST)
    for best in islice(_by_gain(cover, covered, need.astype(np.float32), open_places), length - len(looks)):
        reason = "face missing" if best >= len(frames) else _reason(doubt[best] / typical, attitude, best)
        looks.append(Look(int(places[best]), reason))
    return looks


def _by_gain(cover: Floats, covered: Floats, need: Floats, open_places: Mask) -> Iterator[int]:
    """The open rows of `cover`, each the one that meets most of the need that is left.

    A gain only falls as more is covered, so only the row that leads has to be reckoned again.
    """
    gains = np.where(open_places, np.maximum(cover - covered, 0) @ need, -1)
    while gains[best := int(gains.argmax())] >= 0:
        gains[best] = np.maximum(cover[best] - covered, 0) @ need
        if gains.argmax() == best:
            covered, gains[best] = np.maximum(covered, cover[best]), -1
            yield best


def _candidates(frames: Integers, doubt: Floats) -> tuple[Integers, Floats, Integers]:
    """The most doubtful frame of each stretch, its doubt, and the stretch's length."""
    stretches = np.array_split(np.arange(len(frames)), min(len(frames), _CANDIDATES))
    worst = np.array([stretch[doubt[stretch].argmax()] for stretch in stretches])
    return frames[worst], doubt[worst], np.array([len(stretch) for stretch in stretches])


def _most_typical(points: Floats, doubt: Floats) -> int:
    """By shape, which shows a covered or blurred face even where the fit was sure of itself."""
    shapes = align_to(points, mean_face())
    oddity = ((shapes - np.median(shapes, 0)) ** 2).sum((1, 2))
    return int(np.where(doubt <= np.median(doubt), oddity, np.inf).argmin())


def _gap_edges(state: EditState, person: int, fitted: Integers) -> Integers:
    """The frames without points that are next to a face, unless a cut, an edit or another's face explains that."""
    track, video = state.tracks[person], state.tracked.video
    walls = [video.frames.start, video.frames.stop, *video.cuts, *track.splits]
    after, before = np.setdiff1d(fitted + 1, [*fitted, *walls]), np.setdiff1d(fitted, [*(fitted + 1), *walls]) - 1
    edges, places = np.r_[after, before], state.boxes_at(person, np.r_[after - 1, before + 1])
    explained = np.zeros(len(edges), bool)
    for span in track.absent:
        explained |= (edges >= span.start) & (edges < span.stop)
    for other in (*(state.tracks[one] for one in state.ids if one != person), *state.deleted):
        explained |= box_overlap(state.boxes_of(other, edges), places) > SAME_FACE
    edges = np.unique(edges[~explained])
    return edges[:: len(edges) // _LONGEST + 1]


def _reason(doubt_ratio: float, attitude: Floats, row: int) -> str:
    unusual = abs(attitude[row] - np.median(attitude, 0))
    if doubt_ratio > 1.5:
        return "doubtful fit"
    return _VARIETY[unusual.argmax()] if unusual.max() > 0.7 else "typical view"
