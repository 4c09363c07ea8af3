"""The people of one video while the steps work on them."""

import cmath
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import ON_TARGET, OVERLAPPING, Window
from facetrail.networks.calibration import CONVINCING
from facetrail.result import VideoInfo
from facetrail.settings import SMALLEST_FACE
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.observations import Track
from facetrail.tracking.personal.detector.mixture import PersonDetector
from facetrail.tracking.personal.detector.training import Scene
from facetrail.tracking.personal.learning import PersonalModel

_MUCH_NEARER = 1.5  # times as large
_ESTABLISHED = 12  # the frames that a person needs to get models of their own
# How far a face may differ in log size and in roll from a known one: at once, for each frame between, and at most.
_CHANGE, _CHANGE_A_FRAME, _MOST_CHANGE = 0.3, 0.03, 0.9


@dataclass(eq=False)
class TrackedPerson:
    track: Track
    established: bool
    """Seen well enough to learn from. The others may be fragments of these, and give way to them."""
    sample: Track = field(default_factory=dict)
    """Good frames from all over the video, where `track` is only a part of it."""
    detector: PersonDetector | None = None
    scenes: Sequence[Scene] = ()
    """The background that the detector was trained against."""
    load_model: Callable[[], PersonalModel | None] | None = None
    """A model takes megabytes, so it waits in the scratch files until the work on a stretch needs it."""

    def __post_init__(self) -> None:
        self._anchors = sorted(self.track)
        self._anchor_sides = [self.track[frame].window.side for frame in self._anchors]

    @cached_property
    def model(self) -> PersonalModel | None:
        return self.load_model() if self.load_model else None

    def could_be(self, frame: int, window: Window) -> bool:
        """Whether the size and roll are in reach of the nearest frames of Step 1.

        Unchecked, a search can shrink onto a speck.
        """
        at = bisect_left(self._anchors, frame)
        near = slice(max(at - 1, 0), at + 1)
        return abs(window.side) * FACE_WIDTH_IN_SIDES >= SMALLEST_FACE and any(
            abs(cmath.log(window.side / side)) < min(_CHANGE + _CHANGE_A_FRAME * abs(frame - anchor), _MOST_CHANGE)
            for anchor, side in zip(self._anchors[near], self._anchor_sides[near], strict=True)
        )


@dataclass
class People:
    everyone: list[TrackedPerson]

    @classmethod
    def of(cls, tracks: list[Track], video: VideoInfo, pointed: list[tuple[int, Window]]) -> People:
        """Of the tracks with evidence enough, or at whose frame and window the user has `pointed`."""
        cuts, bounds = set(video.cuts), video.shot_bounds

        def runs_on(track: Track) -> bool:
            """Photos that do not follow from each other keep the points that each gives alone."""
            return any(frame - 1 in track and frame not in cuts for frame in track)

        in_order = sorted(tracks, key=_longest_first)
        found = cls([TrackedPerson(track, len(track) >= _ESTABLISHED and runs_on(track)) for track in in_order])
        vouched = [person for place in pointed for person in found._at(*place)]
        for person in vouched:
            person.established = True
        return cls([one for one in found.everyone if one in vouched or track_evidence(one.track, bounds) > CONVINCING])

    @property
    def established(self) -> list[TrackedPerson]:
        return [person for person in self.everyone if person.established]

    def claim(self, frame: int, window: Window) -> bool:
        """Whether a newly found face is free. If only a fragment has it, the fragment loses it."""
        rivals = self._at(frame, window)
        if any(person.established for person in rivals):
            return False
        for person in rivals:
            del person.track[frame]
        return True

    def is_behind(self, frame: int, window: Window, expected_error: float) -> bool:
        """Whether a surer face overlaps this one."""
        others = (person.track[frame] for person in self.everyone if frame in person.track)
        return any(
            seen.expected_error < expected_error and seen.window.separation(window) < OVERLAPPING for seen in others
        )

    def is_taken(self, frame: int, window: Window) -> bool:
        """Whether the middle of the window is on a face that somebody has landmarks on."""
        others = (person.track[frame] for person in self.established if frame in person.track)
        return any(seen.has_points and seen.window.separation(window) < ON_TARGET for seen in others)

    def is_hidden(self, frame: int, window: Window) -> bool:
        """Whether the window lies on the head of somebody who is much nearer to the camera."""
        others = (person.track[frame].window for person in self.established if frame in person.track)
        return any(
            abs(other.side) > _MUCH_NEARER * abs(window.side) and other.separation(window) < OVERLAPPING
            for other in others
        )

    def final_tracks(self) -> list[Track]:
        """The longest on screen first."""
        return sorted((person.track for person in self.everyone if person.track), key=_longest_first)

    def _at(self, frame: int, window: Window) -> list[TrackedPerson]:
        return [
            person for person in self.everyone if frame in person.track and person.track[frame].window.coincides(window)
        ]


def _longest_first(track: Track) -> tuple[int, int]:
    return -len(track), min(track)
