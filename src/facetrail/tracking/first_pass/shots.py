"""Find the cuts between shots."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Pixels
from facetrail.video.frame import Frame

THUMBNAIL_SIZE = 32
_LEAST_JUMP = 0.3  # the change that makes a cut, as 1 - correlation of thumbnails, which ignores the light
_SUSPECT_JUMP = 0.1  # a change that is a cut only if no face looks the same after it
_LONGEST_JOLT = 5  # cells of the thumbnail by which the camera may move between two frames
_TIMES_USUAL = 4  # a shaking camera differs a lot in every frame; a cut stands out from the frames before it
_MEMORY = 0.3  # the weight of the last frame in what is usual


class ShotWatcher:
    """Give it each frame in turn."""

    def __init__(self) -> None:
        self.thumbnail: Pixels = np.zeros((0, 0), np.uint8)
        self._grid = (0, 0)
        self._usual_jump = self._usual_unexplained = 0.0
        self.may_be_cut = False
        """Whether the last frame could be a cut between like shots. It is one if no face came through it."""

    def is_cut(self, frame: Frame) -> bool:
        """Whether the frame begins a new shot. A change of resolution counts as one; the first frame does not."""
        before, resized = self.thumbnail, frame.grid != self._grid
        self.thumbnail, self._grid = frame.thumbnail(THUMBNAIL_SIZE), frame.grid
        if not before.size:
            return False
        visible = cv2.norm(before, self.thumbnail, cv2.NORM_L1) > 3 * before.size
        jump = 1 - cv2.matchTemplate(before, self.thumbnail, cv2.TM_CCOEFF_NORMED).item() if visible else 0.0
        unexplained = min(jump, _jump_beyond_a_jolt(before, self.thumbnail)) if jump > _SUSPECT_JUMP else jump
        is_sudden = jump > _TIMES_USUAL * self._usual_jump
        stands_out = is_sudden or unexplained > max(_TIMES_USUAL * self._usual_unexplained, _LEAST_JUMP)
        self.may_be_cut = stands_out and unexplained > _SUSPECT_JUMP
        self._usual_jump += _MEMORY * (jump - self._usual_jump)
        self._usual_unexplained += _MEMORY * (unexplained - self._usual_unexplained)
        return (is_sudden and unexplained > _LEAST_JUMP) or resized


def _jump_beyond_a_jolt(before: Pixels, after: Pixels) -> float:
    """If the camera only moved, the middle of one thumbnail is somewhere in the other."""
    middle = before[_LONGEST_JOLT:-_LONGEST_JOLT, _LONGEST_JOLT:-_LONGEST_JOLT]
    return 1.25 * float(1 - cv2.matchTemplate(after, middle, cv2.TM_CCOEFF_NORMED).max())
