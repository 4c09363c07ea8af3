"""A person's unbroken appearances, and the steady window in which each is shown."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facetrail.exports.options import ExportOptions
from facetrail.exports.pictures import STILL_POINTS, moving_mean
from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES, face_axes
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import Window, as_complex
from facetrail.result import Person, VideoInfo
from facetrail.runtime.arrays import Floats, Integers
from facetrail.video.base import SAME_TIME
from facetrail.video.frame import grid_to_view

_WIDTH_IN_SIDES = {"face": FACE_WIDTH_IN_SIDES, "mouth": 0.27}
_STEADY_SECONDS = 0.25  # size, roll and the place within the head are averaged over this long either way
_PAUSE_SECONDS, _PAUSE_FRAMES = 0.25, 3  # a step in time that is longer than both is a break in the recording


@dataclass(frozen=True, eq=False)
class Appearance:
    person: Person
    """Only the faces of this appearance, whose frames are consecutive."""
    video: VideoInfo

    @property
    def frames(self) -> range:
        return range(self.person.frames[0], self.person.frames[-1] + 1)

    @property
    def timestamps(self) -> Floats:
        return np.asarray(self.video.timestamps[self.person.frames - self.video.first_frame])

    @property
    def seconds(self) -> float:
        """Until the end of the last frame."""
        return float(np.ptp(self.timestamps)) + 1 / self.video.fps

    def windows(self, region: str, margin: float) -> list[Window]:
        """They follow the points that speech leaves still at once, and everything else slowly."""
        points = view_points(self.person, self.video)
        shapes, (centres, sides) = as_complex(points), face_axes(points)
        frames, reach = self.person.frames, round(_STEADY_SECONDS * self.video.fps)
        middles = shapes[:, GROUPS["mouth"]].mean(1) if region == "mouth" else centres
        anchors, headings = shapes[:, STILL_POINTS].mean(1), moving_mean(sides / abs(sides), frames, reach)
        steady = abs(moving_mean(abs(sides) + 0j, frames, reach)) * np.exp(1j * np.angle(headings))
        centres = anchors + steady * moving_mean((middles - anchors) / steady, frames, reach)
        return list(
            map(Window, centres.tolist(), (steady * _WIDTH_IN_SIDES[region] * (1 + 2 * margin)).tolist(), strict=True)
        )

    def shown_rows(self, fps: float) -> Integers:
        """For each frame of a clip at this even rate, the face that is nearest in time."""
        times = self.timestamps - self.timestamps[0]
        return np.searchsorted((times[1:] + times[:-1]) / 2, np.arange(max(round(self.seconds * fps), 1)) / fps)


def view_points(person: Person, video: VideoInfo) -> Floats:
    return grid_to_view(person.points, video.pixel_aspects[person.frames - video.first_frame])


def face_widths(person: Person, video: VideoInfo) -> Floats:
    """In pixels, as the face would be if it looked into the camera; NaN where it has no points."""
    widths, points = np.full(len(person.frames), np.nan, np.float32), view_points(person, video)
    usable = np.ptp(points, axis=1).min(1) > 0
    widths[usable] = FACE_WIDTH_IN_SIDES * abs(face_axes(points[usable])[1])
    return widths


def appearances(person: Person, video: VideoInfo, options: ExportOptions) -> Iterator[Appearance]:
    """A cut ends one, and so does a frame with no points, or with a face that is too small or turned too far."""
    usable = face_widths(person, video) >= options.min_size
    if options.max_yaw is not None:
        usable &= abs(person.yaw) <= options.max_yaw
    rows = np.flatnonzero(usable)
    frames = person.frames[rows]
    paused = np.diff(video.timestamps[frames - video.first_frame]) > max(_PAUSE_SECONDS, _PAUSE_FRAMES / video.fps)
    breaks = (np.diff(frames) > 1) | (np.diff(video.shots_of(frames)) > 0) | paused
    for run in np.split(rows, np.flatnonzero(breaks) + 1) if len(rows) else ():
        appearance = Appearance(person.take(slice(run[0], run[-1] + 1)), video)
        if appearance.seconds >= options.min_seconds - SAME_TIME:
            yield appearance
