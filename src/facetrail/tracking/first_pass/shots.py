"""Decide whether each frame follows from the one before. Where it does not, a new shot begins."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import Frame

THUMBNAIL_SIZE = 32
# A jump is 1 - the correlation of two thumbnails, which ignores the light.
_SLIGHT_JUMP = 0.04  # up to here, a frame follows from the last without further proof
_SUSPECT_JUMP = 0.1  # a change that is a cut only if no face looks the same after it
_LARGE_JUMP = 0.3
_LONGEST_JOLT = 5  # cells of the thumbnail by which the camera may move between two frames
_TIMES_USUAL = 4  # a shaking camera differs a lot in every frame; a cut stands out from the frames before it
_MEMORY = 0.3  # the weight of the last frame in what is usual
_LONG_STEP = 0.4  # seconds between two frames, in which one person can take another's place
# `shared_detail` is below the first for unrelated photos, and above the second for all but the most blurred video.
_UNRELATED, _RELATED = 0.42, 0.65
_SKETCH_SIZE, _PATCH, _PATCH_STEP, _REACH = 64, 16, 12, 4  # pixels
_BLACK, _FLAT = 28, 0.7  # grey levels: of the bars around a picture, and of the detail in an empty patch
_WINDOW = cv2.createHanningWindow((_SKETCH_SIZE, _SKETCH_SIZE), cv2.CV_32F)


class ShotWatcher:
    """Give it each frame in turn."""

    def __init__(self) -> None:
        self.thumbnail: Pixels = np.zeros((0, 0), np.uint8)
        self._sketch, self._grid, self._timestamp = self.thumbnail, (0, 0), 0.0
        self._usual_jump = self._usual_unexplained = 0.0
        self._has_flowed = False  # whether the last frame followed from the one before it
        self.may_be_cut = False
        """Whether the last frame could be a cut between like shots. It is one if no face came through it."""

    def is_cut(self, frame: Frame) -> bool:
        """Whether the frame begins a new shot. A change of resolution counts as one; the first frame does not."""
        before, sketch, resized = self.thumbnail, self._sketch, frame.grid != self._grid
        is_late = frame.timestamp - self._timestamp > _LONG_STEP
        self._sketch, self._grid, self._timestamp = frame.thumbnail(_SKETCH_SIZE, 2), frame.grid, frame.timestamp
        self.thumbnail = cv2.resize(self._sketch, (THUMBNAIL_SIZE, THUMBNAIL_SIZE), interpolation=cv2.INTER_AREA)
        if not before.size:
            return False
        visible = cv2.norm(before, self.thumbnail, cv2.NORM_L1) > 3 * before.size
        jump = 1 - cv2.matchTemplate(before, self.thumbnail, cv2.TM_CCOEFF_NORMED).item() if visible else 0.0
        unexplained = min(jump, _jump_beyond_a_jolt(before, self.thumbnail)) if jump > _SUSPECT_JUMP else jump
        is_sudden = jump > _TIMES_USUAL * self._usual_jump
        stands_out = is_sudden or unexplained > max(_TIMES_USUAL * self._usual_unexplained, _LARGE_JUMP)

        if not self._has_flowed or is_late:
            needed = _RELATED if jump > _SLIGHT_JUMP else 0
        elif is_sudden and unexplained > _SUSPECT_JUMP:
            needed = _RELATED if unexplained > _LARGE_JUMP else _UNRELATED
        else:  # a camera that was already swinging blurs all detail away
            needed = 0
        is_cut = resized or (needed > 0 and shared_detail(sketch, self._sketch) < needed)
        self.may_be_cut = (stands_out and unexplained > _SUSPECT_JUMP) or (is_late and jump > _SLIGHT_JUMP)
        self._usual_jump += _MEMORY * (jump - self._usual_jump)
        self._usual_unexplained += _MEMORY * (unexplained - self._usual_unexplained)
        if is_cut:  # nothing is usual yet, so that another cut within a few frames stands out as well
            self._usual_jump = self._usual_unexplained = 0.0
        self._has_flowed = not is_cut
        return is_cut


def shared_detail(before: Pixels, after: Pixels) -> float:
    """How well the median patch of one sketch is found again in the other, as a correlation.

    Unrelated portraits have the same layout of light and dark, but only one scene has the same small detail.
    """
    left, top, width, height = cv2.boundingRect(
        cv2.compare(cv2.max(before, after), np.array(_BLACK, float), cv2.CMP_GT)
    )
    if min(width, height) >= _PATCH and max(width, height) == _SKETCH_SIZE:  # bars would match whatever they frame
        before, after = (sketch[top + 1 : top + height - 1, left + 1 : left + width - 1] for sketch in (before, after))
    one, other = (cv2.resize(sketch.astype(np.float32), _WINDOW.shape) for sketch in (before, after))
    (across, down), _ = cv2.phaseCorrelate(one * _WINDOW, other * _WINDOW)
    one, other = (sketch - cv2.GaussianBlur(sketch, (0, 0), 1.5) for sketch in (one, other))
    return max(_median_match(one, other, *shift) for shift in {(0, 0), (round(across), round(down))})


def _median_match(one: Floats, other: Floats, across: int, down: int) -> float:
    matches, corners = [], range(0, _SKETCH_SIZE - _PATCH + 1, _PATCH_STEP)
    for x, y in ((x, y) for x in corners for y in corners):
        patch = one[y : y + _PATCH, x : x + _PATCH]
        rows, columns = (slice(max(at - _REACH, 0), max(at + _PATCH + _REACH, 0)) for at in (y + down, x + across))
        if min(other[rows, columns].shape) >= _PATCH and cv2.norm(patch) > _FLAT * _PATCH:
            matches.append(cv2.matchTemplate(other[rows, columns], patch, cv2.TM_CCOEFF_NORMED).max())
    return float(np.median(matches)) if len(matches) > 3 else 0.0


def _jump_beyond_a_jolt(before: Pixels, after: Pixels) -> float:
    """If the camera only moved, the middle of one thumbnail is somewhere in the other."""
    middle = before[_LONGEST_JOLT:-_LONGEST_JOLT, _LONGEST_JOLT:-_LONGEST_JOLT]
    return 1.25 * float(1 - cv2.matchTemplate(after, middle, cv2.TM_CCOEFF_NORMED).max())
