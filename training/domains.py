"""The domains on which the tracker is pretrained: a target cut from a still, animated over a changing background."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import as_complex, as_points, bounding_box, box_centre
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.nose.trunk import TARGET_SIZE, box_size
from training.trouble import troubled
from training.upright import SIZE, Upright

VIEW_SIZE = 96
NOSE_SHARE, FACE_SHARE = 0.42, 0.42  # the rest are arbitrary patches, so that the features are not only for faces
_CANVAS = 128
_RING = np.exp(2j * np.pi * np.arange(12) / 12)


@dataclass(frozen=True)
class Domain:
    picture: Pixels
    cut_out: Pixels
    """255 where the picture covers the background."""
    outline: Floats
    """(n, 2) points of the picture, whose box is the target."""
    background: Pixels
    roll: float
    is_head: bool


class Stock:
    """What domains are made of."""

    def __init__(self, faces: list[Upright], random: Generator) -> None:
        self._faces, self._random = faces, random
        self._backgrounds = [_background(face.image, random) for face in faces]

    def face(self) -> Upright:
        return self._faces[self._random.integers(len(self._faces))]

    def background(self) -> Pixels:
        return self._backgrounds[self._random.integers(len(self._backgrounds))]


def draw_domain(stock: Stock, random: Generator) -> Domain:
    face, kind = stock.face(), random.random()
    picture, is_head = face.image, NOSE_SHARE <= kind < NOSE_SHARE + FACE_SHARE
    middle, radius, roll = complex(SIZE, SIZE * 0.88) / 2, SIZE * random.uniform(0.24, 0.44), random.normal(0, 0.25)
    if kind < NOSE_SHARE:
        outline = as_complex(face.points[GROUPS["nose"]])
    elif is_head:  # from the box of the landmarks to that of the whole head
        grown = random.random() ** 2
        outline = middle + (as_complex(face.points) - middle) * (1 + 0.35 * grown) - 0.1j * SIZE * grown
    else:
        middle, half = complex(*random.uniform(0.25, 0.75, 2)) * SIZE, random.uniform(10, 24)
        outline, radius, roll = middle + half * _RING, half * random.uniform(1.1, 4), random.uniform(0, 7)
    axes = 2 * radius, 2 * radius * random.uniform(1, 1.25)
    cut_out = cv2.ellipse(np.zeros_like(picture), ((middle.real, middle.imag), axes, 0), 255, -1)
    if is_head and random.random() < 0.7:
        picture, cut_out = _with_body(picture, cut_out, random)
    points = as_points(outline)
    shrink = min(1.3 * TARGET_SIZE / box_size(bounding_box(points)), 1)  # so that warping does not alias
    picture, cut_out = (cv2.resize(part, None, None, shrink, shrink, cv2.INTER_AREA) for part in (picture, cut_out))
    cut_out = cv2.GaussianBlur(cut_out, (0, 0), random.uniform(0.3, 3))  # a hard edge would give the target away
    return Domain(picture, cut_out, (points + 0.5) * shrink - 0.5, stock.background(), roll, is_head)


def draw_view(domain: Domain, stock: Stock, random: Generator) -> tuple[Pixels, Floats]:
    """A frame of the domain, cropped as the tracker would, and the target's box in it."""
    angle = domain.roll + random.normal(0, 0.17)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = (np.eye(2) + random.normal(0, 0.07, (2, 2))) @ turn * [-1 if random.random() < 0.12 else 1, 1]
    linear *= TARGET_SIZE / box_size(bounding_box(domain.outline @ linear.T)) * np.exp(random.normal(0, 0.09))
    box = bounding_box(domain.outline @ linear.T)
    shift = VIEW_SIZE / 2 + random.normal(0, 0.2 * TARGET_SIZE, 2) - box_centre(box)
    box[:2] += shift
    picture, cut_out = (
        cv2.warpAffine(part, np.c_[linear, shift], (VIEW_SIZE, VIEW_SIZE)) for part in (domain.picture, domain.cut_out)
    )
    if domain.is_head and random.random() < 0.25:
        picture = _turned_away(picture, box, random)
    background = domain.background if random.random() < 0.8 else stock.background()
    share = cut_out * np.float32(1 / 255)
    view = cv2.blendLinear(picture, _somewhere_in(background, random), share, 1 - share)
    if random.random() < 0.6:
        view = troubled(view, _somewhere_in(stock.background(), random), random)
    return view, box.astype(np.float32)


def _somewhere_in(image: Pixels, random: Generator) -> Pixels:
    x, y = random.integers(len(image) - VIEW_SIZE, size=2)
    return image[y : y + VIEW_SIZE, x : x + VIEW_SIZE]


def _background(image: Pixels, random: Generator) -> Pixels:
    """A still at any scale, sometimes with the straight edges of a room drawn over it."""
    roll = random.normal(0, 10) if random.random() < 0.4 else random.uniform(0, 360)
    placing = cv2.getRotationMatrix2D(random.uniform(0, SIZE, 2).tolist(), roll, np.exp(random.uniform(-1, 1.2)))
    canvas = cv2.warpAffine(image, placing, (_CANVAS, _CANVAS), borderMode=cv2.BORDER_REFLECT)
    for _ in range(random.choice([0, 0, 4, 16])):
        corners = random.integers(-20, _CANVAS + 20, (2, 2)).tolist()
        cv2.rectangle(canvas, *corners, int(random.integers(256)), int(random.choice([-1, 1, 1, 2, 4])))
    return cv2.GaussianBlur(canvas, (3, 3), 0.6)


def _with_body(picture: Pixels, cut_out: Pixels, random: Generator) -> tuple[Pixels, Pixels]:
    """The stills end at the neck, so shoulders are drawn below it."""
    room = 0, SIZE // 2, 0, 0
    picture, cut_out = cv2.copyMakeBorder(picture, *room, cv2.BORDER_REPLICATE), cv2.copyMakeBorder(cut_out, *room, 0)
    body = (SIZE * random.normal(0.5, 0.05), SIZE * 1.35), (SIZE, SIZE * random.uniform(1.1, 1.3)), 0
    return cv2.ellipse(picture, body, int(random.integers(256)), -1), cv2.ellipse(cut_out, body, 255, -1)


def _turned_away(picture: Pixels, box: Floats, random: Generator) -> Pixels:
    """Hair over one side of the face or all of it, as when a head turns round."""
    x, y = box_centre(box)
    hair = float(picture[int(y - 0.75 * box[3]) :][:3, int(x) - 3 : int(x) + 3].mean())
    outline = (x + random.uniform(-0.6, 0.6) * box[2], y - 0.15 * box[3]), (box[2:] * [1, 1.25]).tolist(), 0
    share = cv2.blur(cv2.ellipse(np.zeros(picture.shape, np.float32), outline, 1, -1), (3, 3))
    return cv2.blendLinear(np.full_like(picture, hair * random.uniform(0.5, 1)), picture, share, 1 - share)
