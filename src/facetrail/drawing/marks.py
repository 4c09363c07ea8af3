"""Marks on an RGB image, placed to a fraction of a pixel so that smooth motion looks smooth."""

from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facetrail.geometry.markup import OUTLINES
from facetrail.runtime.arrays import Floats, Integers, Mask, Pixels

Colour = tuple[int, int, int]

_SHIFT = 4  # bits of a coordinate that OpenCV takes for its fraction
_FARTHEST = 1 << 16
_AXIS_COLOURS = ((255, 70, 70), (70, 230, 70), (80, 140, 255))
_HIDDEN_COLOUR = (150, 150, 150)
_EDGES = np.array([edge for line in OUTLINES for edge in pairwise(line)])
_GAZE_COLOUR = (255, 240, 60)
_LONGEST_LABEL = 40


def draw_landmarks(image: Pixels, points: Floats, hidden: Mask, colour: Colour) -> None:
    """Lines join the points that can be seen. A hidden one is a grey dot by itself."""
    size = float(np.ptp(points, axis=0).max())
    fixed, thickness = _fixed(points), _thickness(size)
    cv2.polylines(image, list(fixed[_EDGES[~hidden[_EDGES].any(1)]]), False, colour, thickness, cv2.LINE_AA, _SHIFT)
    radius = round(min(size, _FARTHEST) / 110 * (1 << _SHIFT))
    for point, is_hidden in zip(fixed.tolist(), hidden.tolist(), strict=True):
        if is_hidden or size >= 100:  # on a smaller face, the dots would run together
            cv2.circle(image, point, radius, _HIDDEN_COLOUR if is_hidden else colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def draw_axes(image: Pixels, axes: Floats) -> None:
    """`axes` is an origin and three tips, (4, 2)."""
    origin, *tips = _fixed(axes).tolist()
    thickness = _thickness(3 * float(np.ptp(axes, axis=0).max()))
    for tip, colour in zip(tips, _AXIS_COLOURS, strict=True):
        cv2.line(image, origin, tip, colour, thickness, cv2.LINE_AA, _SHIFT)


def draw_gaze(image: Pixels, eye: Floats, tip: Floats, face_size: float) -> None:
    """A line with a knob at its tip, so that a look into the lens shows too."""
    (start, end), thickness = _fixed(np.array([eye, tip])).tolist(), _thickness(1.5 * face_size)
    cv2.line(image, start, end, _GAZE_COLOUR, thickness, cv2.LINE_AA, _SHIFT)
    cv2.circle(image, end, (thickness + 1) << _SHIFT, _GAZE_COLOUR, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def draw_box(image: Pixels, box: Floats, colour: Colour) -> None:
    near, far = _fixed(np.array([box[:2], box[:2] + box[2:]])).tolist()
    cv2.rectangle(image, near, far, colour, _thickness(float(box[2:].max())), cv2.LINE_AA, _SHIFT)


def draw_label(image: Pixels, text: str, box: Floats, colour: Colour) -> None:
    """Put `text` above the box, and keep it inside the image."""
    label = _label(text[:_LONGEST_LABEL], colour, max(min(image.shape[:2]) // 30, 11))[
        : image.shape[0], : image.shape[1]
    ]
    height, width = label.shape[:2]
    left = int(np.clip(box[0], 0, image.shape[1] - width))
    top = int(np.clip(box[1] - 0.15 * box[3] - height, 0, image.shape[0] - height))
    image[top : top + height, left : left + width] = label


def _fixed(points: Floats) -> Integers:
    return np.asarray(np.rint(np.clip(points, -_FARTHEST, _FARTHEST) * (1 << _SHIFT)), np.int32)


def _thickness(size: float) -> int:
    return int(np.clip(round(size / 200), 1, 12))


@lru_cache(maxsize=256)
def _label(text: str, colour: Colour, size: int) -> Pixels:
    from matplotlib import get_data_path  # slow to import; its font has the letters of most alphabets

    font = ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans-Bold.ttf"), size)
    text = " ".join(text.split())
    label = Image.new("RGB", (round(font.getlength(text) + 0.8 * size), round(1.4 * size)), colour)
    ImageDraw.Draw(label).text((label.width / 2, label.height / 2), text, "black", font, anchor="mm")
    return np.asarray(label)
