"""The names of files that each hold one frame: `000001.pts` is the first. Several people have a subfolder each."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from facetrail.errors import FormatError
from facetrail.formats.text import is_whole_number, quoted
from facetrail.result import VideoInfo

FRAMES_FOLDER = "frames"
PTS_FOLDER, LJSON_FOLDER = "annot", "ljson"
_PERSON_FOLDER = re.compile(r"person_(\d{1,9})")

FrameNames = Mapping[int, str]
"""For a video that is a folder of frames: the file name of each frame, counted from 0."""
NO_NAMES: FrameNames = {}


def frame_stem(frame: int) -> str:
    """The name, without a suffix, of the file for a frame that is counted from 0."""
    return f"{frame + 1:06d}"


def frame_names_of(video: VideoInfo) -> FrameNames:
    return dict(enumerate(video.file_names, video.first_frame))


def frame_stems(frame_names: FrameNames) -> Callable[[int], str]:
    """What to call each frame's file. Numbered pictures keep their numbers, so that the files pair up by name."""
    keys = {frame: _name_key(name) for frame, name in frame_names.items()}
    if len(set(keys.values())) < len(keys) or not any(isinstance(key, int) for key in keys.values()):
        return frame_stem
    return lambda frame: f"{keys[frame]:06d}" if isinstance(keys[frame], int) else stem_of(frame_names[frame])


@dataclass(frozen=True)
class FrameImages:
    """Where the frames' images are, seen from a file that refers to them."""

    folder: str
    suffix: str
    stem: Callable[[int], str] = frame_stem

    def name(self, frame: int) -> str:
        return f"{self.folder}/{self.stem(frame)}{self.suffix}"


def person_folder(person_id: int) -> str:
    return f"person_{person_id}"


def person_id_in(name: str) -> int | None:
    """The inverse of `person_folder`, and None for any other name."""
    return int(found[1]) if (found := _PERSON_FOLDER.fullmatch(name)) else None


def stem_of(name: str) -> str:
    """A file's name without its suffix, and without its folders, whichever kind of slash divides them."""
    name = name.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[0] or name


def frames_by_name(path: Path, names: Sequence[str], frame_names: FrameNames) -> list[int] | None:
    """The frame whose picture has each of these names, or None if the names have nothing to do with the pictures'."""
    if not frame_names:
        return None
    owners = defaultdict(list)
    for frame, name in frame_names.items():
        owners[_name_key(name)].append(frame)
    keys, numbers = list(map(_name_key, names)), [key for key in owners if isinstance(key, int)]
    span = range(min(numbers, default=0), max(numbers, default=-1) + 1)
    if not any(key in owners or (isinstance(key, int) and key in span) for key in keys):
        return None
    # If the pictures are numbered in a row, a number beyond them is a frame that was not tracked.
    offsets = {number - owners[number][0] for number in numbers}
    offset = offsets.pop() if len(offsets) == 1 and len(numbers) == len(frame_names) > 1 else None
    frames = []
    for name, key in zip(names, keys, strict=True):
        if len(owners.get(key, ())) == 1:
            frames.append(owners[key][0])
        elif offset is not None and isinstance(key, int) and key >= offset:
            frames.append(key - offset)
        else:
            raise FormatError(
                f"{path}: {'several pictures are' if key in owners else 'no picture is'} named {quoted(stem_of(name))}"
                f" in the folder of frames; name each file after its picture, as {stem_of(min(frame_names.values()))}"
            )
    return frames


def number_frames(path: Path, names: Sequence[str], frame_names: FrameNames) -> tuple[list[int], tuple[str, ...]]:
    """The frame that each file name stands for, and `Annotations.photos` if they are not all numbers."""
    if (paired := frames_by_name(path, names, frame_names)) is not None:
        return paired, ()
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


def _name_key(name: str) -> int | str:
    """The same for `21.png` and `000021.pts`, and for a name as any file system spells it."""
    stem = stem_of(name)
    return int(stem) if is_whole_number(stem) else unicodedata.normalize("NFC", stem).casefold()
