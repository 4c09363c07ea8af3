"""Things in front of a face: hands, masks, sunglasses, hair and objects, drawn so that what they hide is known."""

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.geometry.plane import as_complex, as_points
from facetrail.runtime.arrays import Complexes, Floats, Mask, Pixels

_MASK_COLOURS = np.array([[150, 200, 230], [235, 235, 240], [235, 235, 240], [25, 25, 30], [120, 190, 200]])


def occluded(image: Pixels, points: Floats, scenery: Pixels, random: Generator) -> tuple[Pixels, Mask]:
    """An RGB crop with something in front, and which points that hides. `scenery` is as large as the crop."""
    shape = as_complex(points)
    down = complex(shape[8] - shape[27])  # about a face's width, at any yaw
    draw = random.choice([_object, _hand, _mask, _sunglasses, _hair], p=[0.33, 0.29, 0.23, 0.07, 0.08])
    cover = np.zeros(image.shape[:2], np.uint8)
    texture = draw(cover, image, scenery, shape, down, random)
    places = points.round().astype(int).clip(0, len(image) - 1)
    share = cv2.GaussianBlur(cover, (5, 5), random.uniform(0.4, 1.5)) * np.float32(1 / 255)
    return cv2.blendLinear(texture, image, share, 1 - share), share[places[:, 1], places[:, 0]] > 0.5


def _object(
    cover: Pixels, image: Pixels, scenery: Pixels, shape: Complexes, down: complex, random: Generator
) -> Pixels:
    middle = shape[random.integers(len(shape))] + down * complex(*random.normal(0, 0.25, 2))
    if random.random() < 0.3:  # a book, a door or somebody's back, over a whole side
        bearing = np.exp(1j * (np.pi / 2 * random.integers(4) + random.normal(0, 0.2)))
        outward = bearing if ((middle - shape.mean()) / bearing).real > 0 else -bearing
        outline = middle + outward * abs(down) * np.array([-2j, 2j, 3 + 2j, 3 - 2j])
    else:
        corners = random.choice([4, 4, 6, 16])
        ring = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners) * random.uniform(0.8, 1.1, corners)
        stretched = ring.real * random.uniform(0.08, 0.55) + 1j * ring.imag * random.uniform(0.2, 0.9)
        outline = middle + down * stretched * np.exp(2j * np.pi * random.random())
    cv2.fillPoly(cover, [_pixels(outline)], 255)
    kind = random.random()
    if kind < 0.1:
        return np.full_like(image, random.integers(256))
    return scenery if kind < 0.7 else _shaded(random.uniform(0, 255) + random.normal(0, 35, 3), scenery, random)


def _hand(cover: Pixels, image: Pixels, scenery: Pixels, shape: Complexes, down: complex, random: Generator) -> Pixels:
    """A palm with its arm and fingers, of about the face's own colour."""
    cheeks = _pixels(np.array([shape[29], (shape[2] + shape[31]) / 2, (shape[14] + shape[35]) / 2])).clip(
        0, len(image) - 1
    )
    skin = np.median(image[cheeks[:, 1], cheeks[:, 0]], 0) * random.uniform(0.8, 1.2) + random.normal(0, 4, 3)
    reach = -down * np.exp(1j * random.normal(0, 0.9)) * random.uniform(0.8, 1.2)
    knuckles = shape[random.choice([62, 62, 8, 48, 54, 4, 12, 30, 39, 42])] + reach * complex(
        *random.normal(-0.1, 0.17, 2)
    )
    strokes = [
        (knuckles - 0.4 * reach, knuckles - 2 * reach, 0.38),
        (knuckles - 0.1 * reach, knuckles - 0.4 * reach, 0.56),
    ]
    spread, length = random.uniform(0, 0.2), random.uniform(0.15, 0.7)
    for finger in (-1.5, 1.5, -0.5, 0.5):
        root = knuckles + 0.145j * finger * reach
        pointing = reach * np.exp(1j * (spread * finger + random.normal(0, 0.04)))
        strokes.append((root, root + pointing * length * random.uniform(0.8, 1.15), 0.145))
    texture = np.zeros_like(image)
    for start, end, width in strokes:
        ends, thickness = _pixels(np.array([start, end])).tolist(), width * abs(reach)
        cv2.line(cover, *ends, 255, max(round(thickness), 1))
        for inner, light in ((1.1, random.uniform(0.45, 0.85)), (0.8, 0.93), (0.45, random.uniform(0.97, 1.12))):
            cv2.line(texture, *ends, (skin * light).tolist(), max(round(inner * thickness), 1))
    return _shaded(cv2.blur(texture, (3, 3)), scenery, random)


def _mask(cover: Pixels, image: Pixels, scenery: Pixels, shape: Complexes, down: complex, random: Generator) -> Pixels:
    ear, nose = random.integers(1, 4), shape[28] + random.uniform(0, 1.2) * (shape[30] - shape[28])
    outline = np.append(shape[ear : 17 - ear] + random.uniform(0, 0.08) * down, [nose, shape[33], *shape[48:60]])
    cv2.fillConvexPoly(cover, cv2.convexHull(_pixels(outline)), 255)
    colour = (
        _MASK_COLOURS[random.integers(5)] + random.normal(0, 12, 3)
        if random.random() < 0.75
        else random.uniform(0, 255, 3)
    )
    texture = _shaded(colour * random.uniform(0.6, 1), scenery, random)
    for fold in random.uniform(0.15, 0.7, random.integers(5)):
        crease = _pixels(nose + down * (fold + np.array([-0.7j, 0.06 - 0.2j, 0.06 + 0.2j, 0.7j])))
        cv2.polylines(texture, [crease], False, (colour * random.uniform(0.5, 0.9)).tolist(), 1, cv2.LINE_AA)
    return scenery if random.random() < 0.1 else texture


def _sunglasses(
    cover: Pixels, image: Pixels, scenery: Pixels, shape: Complexes, down: complex, random: Generator
) -> Pixels:
    height, middles = random.uniform(0.26, 0.4) * abs(down), np.array([shape[36:42].mean(), shape[42:48].mean()])
    for middle, width in zip(middles + 0.03 * down, abs(shape[[36, 42]] - shape[[39, 45]]), strict=True):
        lens = (middle.real, middle.imag), (1.3 * width + 0.45 * height, height), np.degrees(np.angle(down)) - 90
        cv2.ellipse(cover, (tuple(map(float, lens[0])), tuple(map(float, lens[1])), float(lens[2])), 255, -1)
    cv2.polylines(cover, [_pixels(np.r_[shape[0], middles - 0.04 * down, shape[16]])], False, 255, 2)
    return cv2.convertScaleAbs(scenery, alpha=random.uniform(0.03, 0.35))


def _hair(cover: Pixels, image: Pixels, scenery: Pixels, shape: Complexes, down: complex, random: Generator) -> Pixels:
    """A fringe, or a lock over one side."""
    colour = np.array([200, 160, 110]) * random.uniform(0.05, 1)
    texture, parting = _shaded(colour, scenery, random), shape[27] - 0.7 * down
    side, is_fringe = random.choice([-1, 1]), random.random() < 0.5
    length = random.uniform(0.55, 0.8) if is_fringe else random.uniform(1, 1.8)
    for aside in (
        random.uniform(-0.6, 0.6, 30) if is_fringe else side * random.uniform(random.uniform(0.1, 0.5), 0.8, 30)
    ):
        strand = _pixels(parting + down * np.array([0.3j * aside, 0.4 * length + 0.85j * aside, length + 1j * aside]))
        cv2.polylines(cover, [strand], False, 255, max(round(0.06 * abs(down)), 1))
        cv2.polylines(texture, [strand], False, (colour * random.uniform(0.5, 1.3)).tolist(), 1)
    return texture


def _shaded(colour: Floats, scenery: Pixels, random: Generator) -> Pixels:
    """A colour or a picture under uneven light, with a trace of the scenery's texture."""
    light = cv2.resize(np.exp(random.normal(0, 0.17, (5, 5))).astype(np.float32), scenery.shape[:2])
    light += (scenery[..., 1] - np.float32(scenery[::4, ::4, 1].mean())) * np.float32(random.uniform(0, 0.003))
    return cv2.convertScaleAbs(np.maximum(light[..., None] * colour.astype(np.float32), 0))


def _pixels(numbers: Complexes) -> np.ndarray:
    return as_points(numbers).round().astype(np.int32)
