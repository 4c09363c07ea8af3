"""What every source of frames offers, be it a video file, a folder of frames or a photo."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame

MOST_PIXELS = 80_000_000
"""The largest frame: more than twice 8K video."""
LONGEST_SIDE = 32_000
"""In square pixels. The search for faces grows with a frame's length, however thin it is."""
OVER_THE_LIMIT = f"more than {MOST_PIXELS // 10**6} million pixels, or a side of more than {LONGEST_SIDE:,}"
SAME_TIME = 1e-6
"""Seconds within which two timestamps are one."""

_SAMPLES, _SAMPLE_BYTES = 16, 1 << 16


class NoFramesError(InputError):
    """The video has no frame in the time that was asked for."""


class FrameReader(ABC):
    """Random access to frames that were decoded before. It serves one thread, and one `read` at a time."""

    def __init__(self, timestamps: Floats, first_frame: int) -> None:
        self.timestamps = timestamps
        self.known = range(first_frame, first_frame + len(timestamps))

    def read(self, first: int, stop: int) -> Iterator[Frame]:
        """The known frames from `first` up to `stop`, with the pixels that they had in the first pass."""
        for index in range(max(first, self.known.start), min(stop, self.known.stop)):
            yield self.frame(index)

    @abstractmethod
    def frame(self, index: int) -> Frame:
        """One of the `known` frames."""

    def close(self) -> None:  # noqa: B027 - not every reader holds a file open
        """Release the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


class Video(ABC):
    """A source of frames. It holds no file open, and can be read any number of times."""

    path: Path
    """Absolute."""
    fps: float
    """Frames a second, on average."""
    expected_frames: int | None
    """What the header claims, for progress bars only."""
    fingerprint: str
    """Tells this content from other content, without reading all of it."""
    modified: str
    """Changes with the modification time of any of its files, which tells of edits that the fingerprint misses."""
    has_times: bool = False
    """Whether the frames carry their own times. If not, they are counted off at `fps`."""
    rate_is_guessed: bool = False
    """True of a video file that states no frame rate, if none was given."""
    file_names: tuple[str, ...] = ()
    """For a folder, the name of every frame in it."""
    damage: str = ""
    """After `frames`: where and how the video broke, if it did."""

    def frames(
        self, start: float | None = None, end: float | None = None, first: int | None = None
    ) -> Generator[Frame]:
        """The frames from `start` up to `end`, in seconds, with the index and timestamp of the whole video.

        At one of the `entrances`, `first` spares counting the frames before it: they may be taken to be so many.
        """
        self.damage = ""
        empty = True
        for frame in self._frames((start or 0) - SAME_TIME, float("inf") if end is None else end - SAME_TIME, first):
            empty = False
            yield frame
        if empty:
            until = "the end" if end is None else f"{end:g} s"
            raise NoFramesError(f"{self.path}: there is no frame between {start or 0:g} s and {until}")

    @abstractmethod
    def _frames(self, start: float, end: float, first: int | None) -> Iterator[Frame]: ...

    @abstractmethod
    def entrances(self) -> AbstractContextManager[Callable[[float], float | None]]:
        """Gives a function that finds, from a time on, the next at which decoding can begin with no work wasted."""

    @abstractmethod
    def reader(self, timestamps: Floats, first_frame: int) -> FrameReader:
        """Random access to the frames that an earlier pass saw; the arguments are as in `VideoInfo`."""


def check_size(path: Path, width: int, height: int, pixel_aspect: float = 1.0) -> None:
    across, down = width * max(pixel_aspect, 1), height / min(pixel_aspect, 1)
    if across * down > MOST_PIXELS or max(across, down) > LONGEST_SIDE:
        raise too_large(path)


def too_large(path: Path) -> InputError:
    return InputError(f"{path}: a frame has {OVER_THE_LIMIT}; scale it down first")


def fingerprint(files: Sequence[Path]) -> str:
    """A hash of every file's size, and of samples spread over the files and over their bytes."""
    digest = hashlib.sha256(str([path.stat().st_size for path in files]).encode())
    for path in spread(files):
        with path.open("rb") as file:
            for offset in spread(range(0, path.stat().st_size, _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def modification_mark(files: Sequence[Path]) -> str:
    return hashlib.sha256(str([path.stat().st_mtime_ns for path in files]).encode()).hexdigest()[:16]


def spread[Item](items: Sequence[Item]) -> Sequence[Item]:
    """A few items, from the first to the last."""
    if len(items) <= _SAMPLES:
        return items
    return [items[step * (len(items) - 1) // (_SAMPLES - 1)] for step in range(_SAMPLES)]
