"""How large an annotation file may be. `docs/formats.md` states each of these."""

from pathlib import Path

from facetrail.errors import FormatError

LARGEST_FILE = 8_000_000_000
LARGEST_FRAME_FILE = 1_000_000
"""Bytes in a file that holds one frame, or a list of frames."""
LARGEST_ARRAYS = 4_000_000_000
LONGEST_LINE = 100_000
LONGEST_TAG = 1_000_000
DEEPEST_ELEMENT = 32
DEEPEST_FOLDER = 16
MOST_ITEMS = 5_000_000
"""Faces, lines, images or files in one video's annotations."""
MOST_FACES_A_FRAME = 1000
LAST_FRAME = 100_000_000
LARGEST_COORDINATE = 1e6


def check_count(path: Path, count: int, items: str) -> None:
    if count > MOST_ITEMS:
        raise FormatError(f"{path}: it has more than {MOST_ITEMS:,} {items}")
