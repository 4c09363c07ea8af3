"""How a face moves between two aligned crops: as a whole, and then point by point (Lucas-Kanade)."""

from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, halved, recrop
from facetrail.geometry.markup import GROUPS, LOWER_INNER_LIP, POINT_COUNT, UPPER_INNER_LIP
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Complexes, Floats, Integers, Pixels
from facetrail.runtime.compiled import compiled
from facetrail.runtime.linear import solve
from facetrail.video.frame import Frame

SMOOTH = 0.93
"""Two crops that correlate better than this show the same face with no sudden motion or change."""

_LEAST_CORRELATION = 0.6  # below this, two crops count as not aligned
_FAR_HANDICAP = 0.03  # how much better a distant match must correlate to be preferred to a near one
_LARGEST_TURN = 0.18  # the most that a face's roll (radians) or scale may change between two frames
_OFF_CENTRE = 0.025  # a crop that is misplaced by more than this share of its side is cut again
_PATCH_WIDTH = 16
_PATCH_HEIGHTS = np.full(POINT_COUNT, 12)
_PATCH_HEIGHTS[[*GROUPS["right_eye"], *GROUPS["left_eye"], *GROUPS["mouth"]]] = 6  # lids and lips move apart
_PATCH_OFFSETS = np.zeros((POINT_COUNT, 2), np.float32)  # keep each lip's patches clear of the other lip
_PATCH_OFFSETS[49:54, 1], _PATCH_OFFSETS[UPPER_INNER_LIP, 1], _PATCH_OFFSETS[LOWER_INNER_LIP, 1] = -2, -4, 3
_OWN_MOTION = 0.7  # crop pixels: how far a point is expected to move on the face between two frames
_INDEPENDENT_PIXELS = 0.12  # the share of a patch's pixels that count as separate evidence
_SEARCH_SIDES = 4
_SEARCH_CROP = 24


class Motion(NamedTuple):
    """Point k goes from x to turn * x + shifts[k], in the frame's coordinates."""

    turn: complex
    shifts: Complexes
    """(68,)"""
    errors: Floats
    """(68,) the expected error of each shift, in crop pixels."""

    def apply(self, points: Floats) -> Floats:
        return as_points(self.turn * as_complex(points) + self.shifts)


class Located(NamedTuple):
    crop: Pixels
    """The face in the new frame."""
    window: Window
    moved: Window
    """Where the old crop's window has gone."""
    correlation: float
    """The correlation of the two faces; zero if they could not be aligned."""


def locate(before: Pixels, window: Window, points: Floats, frame: Frame, velocity: complex = 0) -> Located:
    """Find the face of an aligned crop, with these points, in a neighbouring frame."""
    ideal = face_window(points)

    def look(guess: Window) -> Located:
        new_window = ideal.carried(window, guess)
        crop = frame.grey(new_window, CROP_SIZE)
        return Located(crop, new_window, *align(before, crop, new_window, guess))

    found = look(Window(window.centre + velocity, window.side))
    if found.correlation < SMOOTH:
        far = look(_search(before, frame, window))
        found = far if far.correlation > found.correlation + _FAR_HANDICAP else found
    if found.correlation < _LEAST_CORRELATION or abs(found.moved.side / window.side - 1) > _LARGEST_TURN:
        return look(window)._replace(moved=window, correlation=0.0)
    return look(found.moved) if ideal.carried(window, found.moved).distance(found.window) > _OFF_CENTRE else found


def align(before: Pixels, after: Pixels, after_window: Window, guess: Window) -> tuple[Window, float]:
    """Where the window of the crop `before` has gone, and the correlation of the two faces there."""
    start = guess.within(after_window, CROP_SIZE)
    shift, turn = (start.centre - (CROP_SIZE - 1) * (0.5 + 0.5j)) / CROP_SIZE, start.side / CROP_SIZE
    turn, shift, correlation = _align_pyramids(halved(before), halved(after), turn, shift)
    return Window(after_window.centre + shift * after_window.side, turn * after_window.side), correlation


def _search(before: Pixels, frame: Frame, guess: Window) -> Window:
    """The window within a face and a half of `guess` that looks most like the crop: for jumps too far for `align`."""
    margin, region = _SEARCH_CROP // 8, guess.scaled(_SEARCH_SIDES)
    face = cv2.resize(before, (_SEARCH_CROP, _SEARCH_CROP), interpolation=cv2.INTER_AREA)[
        margin:-margin, margin:-margin
    ]
    scores = cv2.matchTemplate(frame.grey(region, _SEARCH_SIDES * _SEARCH_CROP), face, cv2.TM_CCOEFF_NORMED)
    offset = complex(*cv2.minMaxLoc(scores)[3]) - (len(scores) - 1) * (0.5 + 0.5j)
    return Window(guess.centre + offset * guess.side / _SEARCH_CROP, guess.side)


def follow_points(
    before: Pixels,
    window: Window,
    points: Floats,
    after: Pixels,
    after_window: Window,
    moved: Window,
    visibility: Floats | float = 1.0,
) -> Motion:
    """The motion of the `points` of crop `before`, whose `window` has `moved` as `align` found.

    The patch of a hidden point shows something else, so that point moves with the face as a whole.
    """
    turn = moved.side / window.side
    shift = moved.centre - turn * window.centre
    carried = after_window.to_crop(as_points(turn * as_complex(points) + shift), CROP_SIZE)
    offsets, errors = _follow_patches(
        recrop(before, moved, after_window), after, carried + _PATCH_OFFSETS, _PATCH_HEIGHTS
    )
    return Motion(turn, shift + visibility * as_complex(offsets) * (after_window.side / CROP_SIZE), errors * visibility)


@compiled
def _align_pyramids(template: Pixels, image: Pixels, turn: complex, shift: complex) -> tuple[complex, complex, float]:
    turn, shift, _ = _align_level(halved(template), halved(image), turn, shift)
    return _align_level(template, image, turn, shift)


@compiled
def _align_level(template: Pixels, image: Pixels, turn: complex, shift: complex) -> tuple[complex, complex, float]:
    """Inverse compositional alignment of the face's oval, with gain, offset, and weights against occluders."""
    size = len(template)
    middle = (size - 1) / 2
    # One row for each unknown: shift in x and y, scale, roll, gain and offset. The last row is the residual.
    rows = np.empty((7, size * size), np.float32)
    xs, ys, count = np.empty(size * size, np.float32), np.empty(size * size, np.float32), 0
    for row in range(1, size - 1):
        for column in range(1, size - 1):
            x, y = (column - middle) / size, (row - middle) / size
            if (x / 0.33) ** 2 + ((y + 0.02) / 0.39) ** 2 < 1:
                dx = (float(template[row, column + 1]) - float(template[row, column - 1])) * size / 2
                dy = (float(template[row + 1, column]) - float(template[row - 1, column])) * size / 2
                rows[0, count], rows[1, count], rows[2, count] = dx, dy, dx * x + dy * y
                rows[3, count], rows[4, count], rows[5, count] = dy * x - dx * y, template[row, column], 1
                xs[count], ys[count] = x, y
                count += 1
    seen, weights, weighted = rows[6, :count], np.ones(count, np.float32), np.empty(count, np.float32)
    system, step = np.zeros((7, 7)), np.zeros(6)
    for iteration in range(10):
        a, b = np.float32(turn.real * size), np.float32(turn.imag * size)
        left, top = np.float32(middle + shift.real * size), np.float32(middle + shift.imag * size)
        for i in range(count):
            seen[i] = _bilinear(image, left + a * xs[i] - b * ys[i], top + b * xs[i] + a * ys[i])
        if iteration:
            gain, offset, spread = np.float32(step[4]), np.float32(step[5]), np.float32(0)
            for i in range(count):
                weights[i] = abs(seen[i] - gain * rows[4, i] - offset)
                spread += weights[i]
            spread = np.float32(1.5 * spread / count + 0.5)
            for i in range(count):
                weights[i] = spread * spread / (spread * spread + weights[i] * weights[i])
        for j in range(7):
            for i in range(count):
                weighted[i] = weights[i] * rows[j, i]
            for k in range(j, 7):
                total = np.float32(0)
                for i in range(count):
                    total += weighted[i] * rows[k, i]
                system[j, k] = system[k, j] = total
        damped = system.copy()
        for j in range(6):
            damped[j, j] = damped[j, j] * (1 + 1e-6) + 1e-3
        step = solve(damped, 6)
        contrast = max(step[4], 0.2)
        move, grow = complex(step[0], step[1]) / contrast, complex(step[2], step[3]) / contrast
        if not abs(move) + abs(grow) < 0.5:
            return turn, shift, 0.0
        turn /= 1 + grow
        shift -= turn * move
        if iteration and abs(move) + 0.3 * abs(grow) < 0.02 / size:
            break
    total = system[5, 5]
    spread_before, spread_after = system[4, 4] - system[4, 5] ** 2 / total, system[6, 6] - system[6, 5] ** 2 / total
    covariance = system[4, 6] - system[4, 5] * system[6, 5] / total
    return turn, shift, covariance / np.sqrt(abs(spread_before * spread_after) + total * total * 0.1)


@compiled
def _bilinear(image: Pixels, x: float, y: float) -> np.float32:
    last = np.float32(len(image) - 1.001)
    at_x, at_y = min(max(np.float32(x), np.float32(0)), last), min(max(np.float32(y), np.float32(0)), last)
    column, row, one = np.uint32(at_x), np.uint32(at_y), np.uint32(1)
    u, v = at_x - np.float32(column), at_y - np.float32(row)
    a, b = np.float32(image[row, column]), np.float32(image[row, column + one])
    c, d = np.float32(image[row + one, column]), np.float32(image[row + one, column + one])
    upper = a + u * (b - a)
    return upper + v * (c + u * (d - c) - upper)


@compiled
def _follow_patches(before: Pixels, after: Pixels, points: Floats, heights: Integers) -> tuple[Floats, Floats]:
    """Each point's own offset between two aligned crops, and its expected error.

    A prior draws the offset to zero, so a patch that shows little just moves with the face.
    """
    offsets, errors = np.zeros((len(points), 2), np.float32), np.empty(len(points), np.float32)
    old, new, size, reach = before.ravel(), after.ravel(), CROP_SIZE, 4
    room = _PATCH_WIDTH * _PATCH_WIDTH
    dx, dy, shown, seen = (
        np.empty(room, np.float32),
        np.empty(room, np.float32),
        np.empty(room, np.float32),
        np.empty(room, np.float32),
    )
    zero, half, one, down = np.float32(0), np.float32(0.5), np.uint64(1), np.uint64(size)
    for k in range(len(points)):
        height = heights[k]
        count = height * _PATCH_WIDTH
        left = min(max(int(points[k, 0] + 1) - _PATCH_WIDTH // 2, reach), size - _PATCH_WIDTH - reach - 1)
        top = min(max(int(points[k, 1] + 1) - height // 2, reach), size - height - reach - 1)
        for row in range(height):
            for column in range(_PATCH_WIDTH):
                at, i = np.uint64((top + row) * size + left + column), np.uint64(row * _PATCH_WIDTH + column)
                dx[i] = half * (np.float32(old[at + one]) - np.float32(old[at - one]))
                dy[i] = half * (np.float32(old[at + down]) - np.float32(old[at - down]))
                shown[i] = old[at]
        sx = sy = xx = xy = yy = zero
        for j in range(count):
            sx, sy = sx + dx[j], sy + dy[j]
            xx, xy, yy = xx + dx[j] * dx[j], xy + dx[j] * dy[j], yy + dy[j] * dy[j]
        # Taking the means out makes the patch blind to a change of brightness.
        hxx, hxy, hyy = xx - sx * sx / count, xy - sx * sy / count, yy - sy * sy / count
        x = y = 0.0
        for _ in range(4):
            whole_x, whole_y = int(x + reach) - reach, int(y + reach) - reach
            u, v = np.float32(x - whole_x), np.float32(y - whole_y)
            for row in range(height):
                for column in range(_PATCH_WIDTH):
                    at = np.uint64((top + whole_y + row) * size + left + whole_x + column)
                    a, b = np.float32(new[at]), np.float32(new[at + one])
                    c, d = np.float32(new[at + down]), np.float32(new[at + down + one])
                    upper = a + u * (b - a)
                    seen[np.uint64(row * _PATCH_WIDTH + column)] = upper + v * (c + u * (d - c) - upper)
            total = squares = along_x = along_y = zero
            for j in range(count):
                difference = shown[j] - seen[j]
                total, squares = total + difference, squares + difference * difference
                along_x, along_y = along_x + difference * dx[j], along_y + difference * dy[j]
            noise = max(squares - total * total / count, 0) / count + 0.2
            prior = noise / _INDEPENDENT_PIXELS / _OWN_MOTION**2
            bx, by = along_x - total * sx / count - prior * x, along_y - total * sy / count - prior * y
            determinant = (hxx + prior) * (hyy + prior) - hxy * hxy
            step_x, step_y = (
                ((hyy + prior) * bx - hxy * by) / determinant,
                ((hxx + prior) * by - hxy * bx) / determinant,
            )
            x, y = min(max(x + step_x, 0.1 - reach), reach - 0.1), min(max(y + step_y, 0.1 - reach), reach - 0.1)
            if abs(step_x) + abs(step_y) < 0.06:
                break
        offsets[k, 0], offsets[k, 1] = x, y
        # The unexplained change, as the shift that would cause it; zero when the patch merely moved.
        errors[k] = np.sqrt(noise * count / (hxx + hyy + count))
    return offsets, errors
