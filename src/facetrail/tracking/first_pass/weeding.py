"""Of all that Step 1 has followed, keep what is likely to be a face."""

from collections import defaultdict

from facetrail.geometry.plane import ON_TARGET, Window
from facetrail.networks.calibration import CONVINCING
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING
from facetrail.tracking.observations import Observation, Track, runs_of

_PART = 1.4  # a candidate inside a face that is this many times its size is taken for a part of that face
_BLOCK = 150  # frames


def likely_faces(tracklets: list[Track]) -> list[Track]:
    """The tracklets that are likelier than not to show a face."""
    tracks = _without_parts([_without_loose_ends(track) for track in tracklets])
    runs = (run for track in _without_stragglers(tracks) for run in runs_of(track))
    return [run for run in runs if track_evidence(run) > 0]


def is_on(window: Window, face: Window) -> bool:
    """Whether a window shows this face, or a part of it: a mouth or an ear can pass for a small face."""
    return window.coincides(face) or (_PART * abs(window.side) < abs(face.side) and window.separation(face) < ON_TARGET)


def _without_parts(tracks: list[Track]) -> list[Track]:
    """Without the tracks that mostly lie on a surer face, as when an eye was found before the face around it."""
    kept: list[Track] = []
    by_block: dict[int, list[Track]] = defaultdict(list)  # the kept tracks in each block of frames
    for track in sorted(tracks, key=track_evidence, reverse=True):
        sample = list(track)[:: len(track) // 9 + 1]
        covered = (
            any(
                frame in other and is_on(track[frame].window, other[frame].window)
                for other in by_block[frame // _BLOCK]
            )
            for frame in sample
        )
        if 2 * sum(covered) <= len(sample):
            kept.append(track)
            for block in {frame // _BLOCK for frame in track}:
                by_block[block].append(track)
    return sorted(kept, key=min)


def _without_stragglers(tracks: list[Track]) -> list[Track]:
    """Without the frames in which a follower lags beside its face, while another is sure of that face.

    Two faces in one frame are two people, so a single such frame would keep one person's tracklets apart for good.
    """
    sure = defaultdict[int, list[Window]](list)
    for frame, seen in (item for track in tracks for item in track.items()):
        if seen.evidence > CONVINCING:
            sure[frame].append(seen.window)

    def straggles(frame: int, seen: Observation) -> bool:
        beside = (seen.window.coincides(other, ON_TARGET) for other in sure.get(frame, ()))
        return seen.evidence <= CONVINCING and any(beside)

    return [{frame: seen for frame, seen in track.items() if not straggles(frame, seen)} for track in tracks]


def _without_loose_ends(track: Track) -> Track:
    """The track without its ends: from where the networks first doubt the face, beyond its outermost sure looks."""
    looks = {frame: seen.evidence for frame, seen in track.items() if seen.was_judged}
    sure = [frame for frame in looks if looks[frame] > CONVINCING] or [max(looks, key=looks.__getitem__)]
    first, last, doubted = min(sure), max(sure), [frame for frame in looks if looks[frame] <= WORTH_FOLLOWING]
    start = max((frame + 1 for frame in doubted if frame < first), default=min(track))
    stop = min((frame for frame in doubted if frame > last), default=max(track) + 1)
    return {frame: track[frame] for frame in range(start, stop)}
