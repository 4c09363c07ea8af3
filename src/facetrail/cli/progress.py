"""Progress bars with the time left, and the lines around them."""

import sys
from pathlib import Path
from typing import Any, Self

_TERMINAL_PACE, _LOG_PACE = (0.5, 0.2), (1, 2)  # seconds before the first update, and between updates
# With no unit, since a stage may count frames, faces, files or videos.
_WITH_TOTAL, _WITHOUT_TOTAL = "{l_bar}{bar}| {n:,}/{total:,} [{elapsed}<{remaining}]", "{desc}: {n:,} [{elapsed}]"


def say(line: str, error: bool = False) -> None:
    """Print a line that may hold a file name which the terminal's encoding lacks."""
    stream = sys.stderr if error else sys.stdout
    print(line.encode(stream.encoding, "backslashreplace").decode(stream.encoding), file=stream, flush=True)


def complain(message: str) -> None:
    say(f"facetrail: {message}", error=True)


def say_remarks(source: Path, remarks: str) -> None:
    """Say what is unusual about a video, if anything."""
    if remarks:
        complain(f"{source}: {remarks}")


def open_bar(description: str, total: float | None, **options: Any) -> Any:
    """A tqdm bar on standard error. Quick work shows none, and a log file gets few updates."""
    from tqdm import tqdm  # kept off the path of --help

    delay, interval = _TERMINAL_PACE if sys.stderr.isatty() else _LOG_PACE
    return tqdm(
        desc=description, total=total, leave=False, delay=delay, mininterval=interval, smoothing=0.05, **options
    )


class ProgressBar:
    """A `Progress` that shows one stage at a time. Leaving its `with` block clears the line."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if self._bar is None or stage != self._stage or done < self._bar.n:
            self.close()
            self._stage, self._bar = stage, open_bar(stage, total, initial=done)
        self._bar.total = None if total is None or total < done else total  # a header may understate
        self._bar.bar_format = _WITH_TOTAL if self._bar.total else _WITHOUT_TOTAL
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()
