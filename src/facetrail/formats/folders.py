"""The names of files that each hold one frame: `000001.pts` is the first. Several people have a subfolder each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facetrail.errors import FormatError
from facetrail.formats.text import is_whole_number, quoted

FRAMES_FOLDER = "frames"
PTS_FOLDER, LJSON_FOLDER = "annot", "ljson"
_PERSON_FOLDER = re.compile(r"person_(\d{1,9})")


def frame_stem(frame: int) -> str:
    """The name, without a suffix, of the file for a frame that is counted from 0."""
    return f"{frame + 1:06d}"


@dataclass(frozen=True)
class FrameImages:
    """Where the frames' images are, seen from a file that refers to them."""

    folder: str
    suffix: str

    def name(self, frame: int) -> str:
        return f"{self.folder}/{frame_stem(frame)}{self.suffix}"


def person_folder(person_id: int) -> str:
    return f"person_{person_id}"


def person_id_in(name: str) -> int | None:
    """The inverse of `person_folder`, and None for any other name."""
    return int(found[1]) if (found := _PERSON_FOLDER.fullmatch(name)) else None


def stem_of(name: str) -> str:
    """A file's name without its suffix, and without its folders, whichever kind of slash divides them."""
    name = name.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[0] or name


def number_frames(path: Path, names: Sequence[str]) -> tuple[list[int], tuple[str, ...]]:
    """The frame that each file name stands for, and `Annotations.photos` if they are not all numbers."""
    stems = list(map(stem_of, names))
    if not all(map(is_whole_number, stems)):
        photos = {stem: index for index, stem in enumerate(dict.fromkeys(stems))}
        if len(photos) < len(set(names)):
            twice = Counter(map(stem_of, sorted(set(names)))).most_common(1)[0][0]
            raise FormatError(f"{path}: two different files are named {quoted(twice)}")
        return [photos[stem] for stem in stems], tuple(photos)
    frames = [int(stem) - 1 for stem in stems]
    if -1 in frames:
        name = quoted(stems[frames.index(-1)])
        raise FormatError(f"{path}: {name} is numbered 0, but the first frame must be number 1")
    return frames, ()
