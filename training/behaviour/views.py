"""Aligned grey crops of each photo as a video might show it: turned, blinking, covered and badly filmed."""

import cmath
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Pixels
from training.behaviour.landmarker import IRISES
from training.behaviour.photos import FACTS, Origin
from training.camera import filmed
from training.occluders import occluded
from training.trouble import close_eyes
from training.turning import nodded, turned

VIEW = np.dtype(
    [
        ("crop", np.uint8, (CROP_SIZE, CROP_SIZE)),
        ("points", np.float32, (POINT_COUNT, 2)),
        ("irises", np.float32, (2, 2)),
        ("hidden", bool, POINT_COUNT),
        ("photo", np.int32),
        ("is_plain", bool),  # each photo's first view is the photo as it is
        ("turn", np.float32),  # degrees of yaw added,
        ("nod", np.float32),  # then of pitch,
        ("tilt", np.float32),  # and radians by which the crop's window is then turned
        ("closing", np.float32),  # the share of the eyes over which lids were drawn
        ("sharpness", np.float32),  # the photo's pixels for each of the crop's
    ]
)
_COUNTS = {Origin.STILLS: 8, Origin.MUCT: 4, Origin.MTFL: 4, Origin.CLOSED_EYES: 8, Origin.EXPRESSIONS: 56}
_MOST_TURN, _MOST_NOD, _MOST_YAW = 42, 28, 58  # degrees


def stored_views(
    folder: Path, photos: Iterable[tuple[NDArray[np.void], NDArray[np.void]]]
) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """The photos' facts and their views. They are made once, and kept in the folder."""
    facts_path, views_path = folder / "behaviour_facts.npy", folder / "behaviour_views.bin"
    if not facts_path.exists():
        known, random = [], np.random.default_rng(0)
        scenery = np.zeros((CROP_SIZE, CROP_SIZE, 3), np.uint8)
        with views_path.open("wb") as file:
            for number, (facts, face) in enumerate(photos):
                known.append(facts)
                for count in range(_COUNTS[Origin(facts["origin"])]):
                    file.write(_view(number, facts, face, scenery, random if count else None).tobytes())
                scenery = cv2.resize(face["image"][-70:, :70, :3], scenery.shape[:2])
        np.save(facts_path, np.array(known, FACTS))
    return np.load(facts_path), np.memmap(views_path, VIEW, "r")


def _view(
    number: int, facts: NDArray[np.void], face: NDArray[np.void], scenery: Pixels, random: Generator | None
) -> NDArray[np.void]:
    image, points, vertices = cv2.cvtColor(face["image"], cv2.COLOR_RGBA2RGB), face["points"], facts["vertices"]
    turn = nod = closing = 0.0
    if random and facts["origin"] == Origin.STILLS and random.random() < 0.15:  # only their lids were marked by people
        image, points = close_eyes(image, points, closing := min(random.uniform(0.2, 1.2), 0.97))
    points, chance = np.r_[points, vertices[IRISES, :2]], random.random() if random else 1
    if random and chance < 0.35:
        across = vertices[263] - vertices[33]
        yaw = np.degrees(np.arctan2(-across[2], across[0]))
        way = np.sign(yaw + random.normal(0, 8))  # the far side is not in the photo, so never back
        turn = way * np.clip(random.uniform(6, _MOST_TURN), 0, max(_MOST_YAW - abs(yaw), 0))
        image, points = turned(image, face["depth"], points, turn)
    elif random and chance < 0.65:
        image, points = nodded(image, face["depth"], points, nod := random.uniform(-1, 1) * _MOST_NOD)

    window = face_window(points[:POINT_COUNT])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (CROP_SIZE, CROP_SIZE)
    image = cv2.warpAffine(image, window.crop_map(CROP_SIZE)[:2], size, None, flags, cv2.BORDER_REPLICATE)
    points, hidden = window.to_crop(points, CROP_SIZE), np.zeros(POINT_COUNT, bool)
    sharpness = float(face["width"]) / CROP_SIZE
    if random and random.random() < 0.13:
        image, hidden = occluded(image, points[:POINT_COUNT], scenery, random)
    if random and random.random() < 0.8:
        image = filmed(image, random, most_shrink=max(3 * min(sharpness, 1), 1.2))
    crop = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    changes = turn, nod, cmath.phase(window.side), closing, sharpness
    return np.array((crop, points[:POINT_COUNT], points[POINT_COUNT:], hidden, number, not random, *changes), VIEW)
