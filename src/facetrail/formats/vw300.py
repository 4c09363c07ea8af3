"""The 300-VW data set: its test categories, and its lists of frames that are left out of scores."""

from pathlib import Path

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.limits import LAST_FRAME
from facetrail.formats.matlab import read_numbers
from facetrail.runtime.arrays import Integers

_TEST_VIDEOS = {
    "A": "114 124 125 126 150 158 401 402 505 506 507 508 509 510 511 514 515 518 519 520 521 522 524 525 537 538 "
    "540 541 546 547 548",
    "B": "203 208 211 212 213 214 218 224 403 404 405 406 407 408 409 412 550 551 553",
    "C": "410 411 516 517 526 528 529 530 531 533 557 558 559 562",
}
CATEGORIES = {video: category for category, videos in _TEST_VIDEOS.items() for video in videos.split()}
"""The category of each test video, by the name of its folder."""


def read_excluded_frames(path: Path) -> Integers:
    """The frames, from 0, that `ID.mat` lists from 1 in its variable `error`."""
    numbers = read_numbers(path, "error")
    if not ((numbers >= 1) & (numbers <= LAST_FRAME) & (numbers == np.floor(numbers))).all():
        raise FormatError(f"{path}: `error` must list frame numbers, counted from 1")
    return np.unique(numbers).astype(np.int64) - 1
