"""What a file holds of its video, so that less never replaces more."""

import hashlib
import math
import os
from dataclasses import dataclass
from pathlib import Path

from facetrail.result import Result
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings

_SLACK = 1e-6  # seconds by which a timestamp may miss the start or the end


@dataclass(frozen=True)
class Coverage:
    source: str
    """The fingerprint of the video, or else the `path_key` of what the file was made from."""
    parts: tuple[str, ...] | None = None
    """The people, or other parts of the source, that were chosen; None for all."""
    frames: tuple[int, int] | None = None
    """The first and the last, from 0. They are not known before tracking."""
    seconds: tuple[float, float] = (0, math.inf)
    supersedes: str = ""
    """The fingerprint that the video had before it changed, if what was made from that may go."""

    @classmethod
    def of(cls, result: Result) -> Coverage:
        video = result.video
        return cls.of_frames(video.fingerprint, video.timestamps, video.first_frame, result.settings.get("person"))

    @classmethod
    def of_frames(cls, fingerprint: str, timestamps: Floats, first_frame: int = 0, person: object = None) -> Coverage:
        frames = int(first_frame), int(first_frame) + len(timestamps) - 1
        seconds = float(min(timestamps[:1], default=0)), float(max(timestamps[-1:], default=0))
        return cls(fingerprint, _chosen(person), frames, seconds)

    @classmethod
    def planned(cls, fingerprint: str, settings: Settings) -> Coverage:
        """Of a tracking that is yet to be made."""
        end = math.inf if settings.end is None else settings.end - _SLACK
        return cls(fingerprint, _chosen(settings.person), None, ((settings.start or 0) - _SLACK, end))

    def shortfall(self, old: Coverage) -> str:
        """What would be lost if this replaced `old`, as the predicate of a sentence; empty if nothing."""
        if old.source != self.source and not (self.supersedes and old.source == self.supersedes):
            return "was made from another input"
        new_span, old_span = (self.frames, old.frames) if self.frames and old.frames else (self.seconds, old.seconds)
        if new_span[0] > old_span[0] or new_span[1] < old_span[1]:
            return "has frames that this run leaves out"
        if self.parts is not None and (old.parts is None or not set(old.parts) <= set(self.parts)):
            return f"has {'people' if old.frames else 'parts'} that this run leaves out"
        return ""


def path_key(path: str | os.PathLike[str]) -> str:
    """Stands for a path without telling it, since output folders get shared."""
    return hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:32]


def _chosen(person: object) -> tuple[str, ...] | None:
    if person is None:
        return None
    # A name has to give the same key in any current folder.
    return (str(person) if str(person).isdecimal() else path_key(Path("/", str(person))),)
