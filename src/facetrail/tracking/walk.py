"""Walk through a video, in either direction, from a frame in which a face is known until the face is lost."""

from collections.abc import Callable, Iterator, Sequence


def walk[Found](
    frames: range, look: Callable[[int, int], Found | None], distances: Sequence[int] = (1,)
) -> Iterator[tuple[int, Found]]:
    """Yield each frame in which `look` finds something, and what it found.

    The face is known in the frame just before `frames`, which may count down. `look` is given a frame, and the last
    one in which the face was known; a false answer is a miss. It is tried at each of the rising `distances` from that
    last frame, and the walk ends when all of them miss. By default the first miss ends it.
    """
    known = frames.start - frames.step
    while True:
        for distance in distances:
            index = known + distance * frames.step
            if index in frames and (found := look(index, known)):
                yield index, found
                known = index
                break
        else:
            return


def every_frame(patience: int) -> range:
    """The `distances` of a walk that skips no frame, and ends after `patience` misses in a row."""
    return range(1, patience + 1)
