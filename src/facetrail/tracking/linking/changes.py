"""Split a tracklet that changes person: a follower can slide onto a face that passes, or outlast a cut."""

from itertools import pairwise

import cv2
import numpy as np

from facetrail.networks.identity import CLARITY, WEIGHT, SamePersonMeasure, by_pose
from facetrail.runtime.arrays import Floats
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.linking.likeness import looks_in
from facetrail.tracking.observations import Track

_REACH = 3  # appraised frames on either side of a suspected change
_CLEAR = 0.5  # the clarity that both sides need; a hand before the face is no change of person
# The evidence between the two sides below which the tracklet is split: after a sudden change of the face, and without
# one. A face that only turns gives evidence against itself far more often than a follower slides onto another.
_CHANGED, _PLAINLY_CHANGED = -1.0, -3.5
_SUDDEN = 0.85  # correlation
_BATCH = 32


def split_at_changes(tracklet: Track, signatures: Floats, store: FaceStore, measure: SamePersonMeasure) -> list[Track]:
    """`signatures` are those of the tracklet's appraised frames."""
    frames, across = list(looks_in(tracklet)), np.full(len(signatures), np.inf)
    for start in range(1, len(frames), _BATCH):
        places = range(start, min(start + _BATCH, len(frames)))
        before = np.array([by_pose(signatures[max(at - _REACH, 0) : at]) for at in places])
        after = np.array([by_pose(signatures[at : at + _REACH]) for at in places])
        clarity = np.minimum(*(side[..., CLARITY].sum(1) / side[..., WEIGHT].sum(1) for side in (before, after)))
        across[places] = np.where(clarity > _CLEAR, measure.evidence(before, after, "video").diagonal(), np.inf)
    changes = [at for at, alike in enumerate(across) if _CHANGED > alike == min(across[max(at - 1, 0) : at + 2])]

    def sameness(frame: int) -> float:
        """The correlation of the face with the one in the frame before."""
        pair = [tracklet.get(frame - 1), tracklet.get(frame)]
        crops = [store.face(seen.slot).crop for seen in pair if seen and seen.has_points]
        return cv2.matchTemplate(crops[0], crops[1], cv2.TM_CCOEFF_NORMED).item() if len(crops) == 2 else -1

    likeliest = {at: min(range(frames[at - 1] + 1, frames[at] + 1), key=sameness) for at in changes}
    starts = [frame for at, frame in likeliest.items() if across[at] < _PLAINLY_CHANGED or sameness(frame) < _SUDDEN]
    spans = pairwise([min(tracklet), *starts, max(tracklet) + 1])
    return [{frame: tracklet[frame] for frame in range(*span) if frame in tracklet} for span in spans]
