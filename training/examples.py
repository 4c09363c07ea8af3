"""Draw a stored face as a video might show it: mirrored, turned, blinking, covered or cut off by the picture's edge."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facetrail.geometry.crop import face_window
from facetrail.geometry.markup import GROUPS, MIRRORED, POINT_COUNT
from facetrail.geometry.plane import Window
from facetrail.geometry.rotations import yaw_pitch_roll
from facetrail.networks.head import HeadModel
from facetrail.runtime.arrays import Floats, Mask, Pixels
from training.camera import filmed
from training.faces import MARGIN, SIZE, Kind
from training.gaping import gaping, lip_gap
from training.occluders import occluded
from training.trouble import close_eyes
from training.turning import nodded, turned

WHOLE = Window((SIZE - 1) * (0.5 + 0.5j), complex(SIZE / MARGIN))
"""The face's window in a stored crop."""

# The yaw at which each point of the side that turns away goes behind the nose, the cheek or the forehead.
_HIDING_YAW = np.full(POINT_COUNT, np.inf)
_HIDING_YAW[:8], _HIDING_YAW[17:22], _HIDING_YAW[31:33] = [50] * 6 + [60, 75], [45, 52, 62, 70, 78], [42, 62]
_HIDING_YAW[36:42], _HIDING_YAW[[48, 60]] = [52, 60, 60, 52, 60, 60], 55
_HIDING_YAW[[49, 59]], _HIDING_YAW[[50, 58, 61, 67]] = 68, 82
_MOST_TURN, _MOST_NOD, _MOST_YAW = 48, 24, 72  # degrees
_PARTED, _LARGEST_GAP = 4, 38  # pixels between the inner lips of a stored crop
_MOUTH, _EYES_AND_BROWS = [*GROUPS["mouth"], *range(4, 13)], np.r_[17:28, 36:48]


@dataclass
class Example:
    image: Pixels
    """RGB, and a channel that is 0 beyond the photo."""
    points: Floats
    """(68, 2), NaN if there are none."""
    given: Mask
    visible: Floats
    """(68,) 1, 0, or NaN where it is not known."""
    kind: Kind
    yaw: float = 0.0
    sharpness: float = 1.0
    """The photo's pixels for each of the crop's."""
    is_mirrored: bool = False

    @property
    def has_points(self) -> bool:
        return bool(np.isfinite(self.points[0, 0]))

    @property
    def window(self) -> Window:
        return face_window(self.points) if self.has_points else WHOLE


class Examples:
    def __init__(self, faces: NDArray[np.void], scenery: NDArray[np.void], head: HeadModel) -> None:
        self.faces, self._scenery = faces, scenery["image"]
        self.kinds, self.held_out, points = (np.array(faces[field]) for field in ("kind", "held_out", "points"))
        has_points = np.isfinite(points[:, 0, 0])
        self.yaws = np.zeros(len(faces))
        self.yaws[has_points] = yaw_pitch_roll(head.fit(points[has_points]).rotation)[:, 0]
        self.rarity = (1 + np.minimum(abs(self.yaws), 40) / 30) * (1 + np.nan_to_num(lip_gap(points) / 14) ** 2)
        """Turned faces and wide open mouths are rarer in photos than in video, and so are drawn more often."""

    def plain(self, row: int) -> Example:
        face, kind = self.faces[row], Kind(self.kinds[row])
        visible = np.full(POINT_COUNT, 1.0 if kind < Kind.MASKED else np.nan, np.float32)
        if kind == Kind.MASKED:
            visible[_MOUTH], visible[_EYES_AND_BROWS] = 0, 1
        sharpness = float(face["width"]) / abs(WHOLE.side)
        return Example(face["image"], face["points"].copy(), face["given"], visible, kind, self.yaws[row], sharpness)

    def varied(self, row: int, random: Generator) -> Example:
        example, depth, chance = self.plain(row), self.faces[row]["depth"], random.random()
        if example.kind == Kind.STILL and random.random() < 0.15:
            example.image, example.points = close_eyes(
                example.image, example.points, min(random.uniform(0.3, 1.3), 0.97)
            )
        if np.isfinite(depth[0, 0]) and chance < 0.28:
            way = np.sign(example.yaw + random.normal(0, 5))  # the far side is not in the photo, so never back
            degrees = way * np.clip(random.uniform(8, _MOST_TURN), 0, max(_MOST_YAW - abs(example.yaw), 0))
            example.image, example.points = turned(example.image, depth, example.points, degrees)
            example.yaw += degrees
        elif np.isfinite(depth[0, 0]) and chance < 0.42:
            example.image, example.points = nodded(
                example.image, depth, example.points, random.uniform(-1, 1) * _MOST_NOD
            )
        gap = float(lip_gap(example.points))
        if example.kind < Kind.MASKED and gap > _PARTED and abs(example.yaw) < 45 and random.random() < 0.3:
            drop = np.clip(gap * random.uniform(0.3, 2), 0, max(_LARGEST_GAP - gap, 0))
            example.image, example.points = gaping(example.image, example.points, drop)
        example.visible[(example.yaw > _HIDING_YAW) | (-example.yaw > _HIDING_YAW[MIRRORED])] = 0
        return mirrored(example) if random.random() < 0.5 else example

    def shown(self, example: Example, to_crop: Floats, size: int, random: Generator | None) -> Example:
        """Through a (3, 3) homography into an RGB crop; with occluders and a camera's faults, given `random`."""
        image = cv2.warpPerspective(example.image, to_crop, (size, size), borderMode=cv2.BORDER_REPLICATE)
        points = cv2.perspectiveTransform(example.points[None], to_crop)[0] if example.has_points else example.points
        image, inside, visible = cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), image[..., 3], example.visible.copy()
        if random:
            x, y = random.integers(SIZE - size, size=2)
            scenery = cv2.cvtColor(
                self._scenery[random.integers(len(self._scenery)), y : y + size, x : x + size], cv2.COLOR_RGBA2RGB
            )
            if inside.min() == 0 and (beyond := random.random()) < 0.7:  # else the photo's edge repeats
                filling = scenery if beyond < 0.3 else np.full_like(image, random.integers(256) * (beyond < 0.55))
                np.copyto(image, filling, where=inside[..., None] < 128)
            if example.has_points and random.random() < 0.3:
                image, hidden = occluded(image, points, scenery, random)
                visible[hidden] = 0
            image = filmed(image, random, most_shrink=max(6 * min(example.sharpness, 1), 1.2))
            if random.random() < 0.07:
                np.rot90(image, random.integers(4))[: int(size * random.uniform(0.1, 0.45))] = 0
        return Example(image, points, example.given, visible, example.kind, example.yaw)


def mirrored(example: Example) -> Example:
    points = example.points[MIRRORED] * np.float32([-1, 1]) + np.float32([SIZE - 1, 0])
    given, visible = example.given[MIRRORED], example.visible[MIRRORED]
    return Example(
        cv2.flip(example.image, 1), points, given, visible, example.kind, -example.yaw, example.sharpness, True
    )


def random_view(random: Generator) -> Floats:
    """A (3, 3) homography that stretches, shears and tilts a stored crop about its middle."""
    view, to_middle = np.eye(3), np.array([[1, 0, -SIZE / 2], [0, 1, -SIZE / 2], [0, 0, 1]])
    view[:2, :2] += random.normal(0, 0.045, (2, 2))
    view[2, :2] = random.normal(0, 0.12 / SIZE, 2)
    return np.linalg.inv(to_middle) @ view @ to_middle


def chances_of(examples: Examples, shares: dict[Kind, float], weights: Floats | float = 1) -> Floats:
    """For each face, its chance of being drawn, so that each kind has its share. Held-out faces have none."""
    chances = np.zeros(len(examples.kinds))
    for kind, share in shares.items():
        own = weights * ((examples.kinds == kind) & ~examples.held_out)
        chances += share * own / max(own.sum(), 1e-9)
    return chances / chances.sum()
