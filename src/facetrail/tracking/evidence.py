"""Whether a track shows a face, judged by all its frames together."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from facetrail.tracking.observations import Track, runs_of

_LUCK = 0.55  # log-odds that chance can add to a single look, for each factor of e in the frames searched


def track_evidence(track: Track, shot_bounds: Sequence[int] = ()) -> float:
    """The log-odds of a face. For a photo they are those of its one look.

    A look is the networks' log-odds in one frame.
    Looks at one thing are not independent, so they are averaged and not summed. The more frames a shot has, the
    likelier it is that some patch passes for a face in one of them. So what luck could give is taken off, which
    matters less the more looks agree. `shot_bounds` are the first frame, the cuts and the end; without them nothing
    is taken off.
    """
    looks = [seen.evidence for seen in track.values() if seen.was_judged]
    if not looks:
        return -math.inf
    shot = bisect_right(shot_bounds, min(track))
    searched = shot_bounds[shot] - shot_bounds[shot - 1] if shot_bounds else 1
    # Each unbroken run exists only because one look was good, so only its further looks count against luck.
    confirming = max(len(looks) - len(runs_of(track)), 0)
    return sum(looks) / len(looks) - math.log(searched) * _LUCK / math.sqrt(1 + confirming)
