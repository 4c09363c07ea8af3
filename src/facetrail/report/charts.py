"""Charts as inline SVG, whose size does not grow with the length of the video."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from facetrail.report.stretches import Trouble
from facetrail.result import Person, VideoInfo
from facetrail.runtime.arrays import Floats, Integers
from facetrail.runtime.wording import clock_time

SERIES_A_CHART = 4
_WIDTH, _HEIGHT = 5000, 200  # of a chart's own grid; the page stretches it
_COLUMN = 8  # grid units; the values within a column are drawn as their range
_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_TICKS = 9


class TimeAxis:
    """The tracked frames, laid out from left to right by their time."""

    def __init__(self, video: VideoInfo) -> None:
        self._video = video
        self._start, end = video.timestamps[[0, -1]].tolist()
        self._seconds = end - self._start
        self._scale = _WIDTH / (self._seconds or 1)

    def positions(self, frames: Integers) -> Integers:
        seconds = self._video.timestamps[frames - self._video.first_frame] - self._start
        return np.asarray(np.rint(seconds * self._scale), np.int64)

    def labels(self) -> str:
        least = self._seconds / _MOST_TICKS
        step = next((step for step in _TICK_SECONDS if step >= least), 3600 * math.ceil(least / 3600))
        ticks = step * np.arange(math.ceil(self._start / step), math.floor((self._start + self._seconds) / step) + 1)
        places = (ticks - self._start) * self._scale / _WIDTH
        spans = (
            f'<span style="left:{place:.2%}">{clock_time(tick, int(step < 1))}</span>'
            for tick, place in zip(ticks.tolist(), places.tolist(), strict=True)
        )
        return f'<div class="ticks">{"".join(spans)}</div>'


class Scale(NamedTuple):
    low: float
    high: float

    def positions(self, values: Floats) -> Integers:
        return np.asarray(np.rint(np.clip((self.high - values) / (self.high - self.low), 0, 1) * _HEIGHT), np.int64)


def scale_of(series: Iterable[Floats], limits: tuple[float, float]) -> Scale:
    """From and to round numbers, around zero and all the values that lie within the limits."""
    values = np.concatenate([[0], *series])
    values = values[np.isfinite(values)].clip(*limits)
    low, high = float(values.min()), float(values.max())
    step = 10.0 ** math.floor(math.log10(high - low or 1)) / 2
    low, high = step * math.floor(low / step), step * math.ceil((high if high > low else low + 1) / step)
    return Scale(round(max(low, limits[0]), 9), round(min(high, limits[1]), 9))


def presence_chart(axis: TimeAxis, person: Person, trouble: Trouble) -> str:
    """Bands where the person has landmarks, where these are doubtful and where only the head was followed.

    Blinks hang from the top.
    """
    doubtful = person.frames[np.searchsorted(trouble.doubtful.ravel(), person.frames, "right") % 2 == 1]
    fitted = person.has_points
    confidence = _trace(axis, person.frames, np.where(fitted, person.confidence, np.nan), Scale(0, 1.05))
    return _svg(
        f'<path class="followed" d="{_bands(axis, person.frames[~fitted])}"/>'
        f'<path class="present" d="{_bands(axis, person.frames[fitted])}"/>'
        f'<path class="doubtful" d="{_bands(axis, doubtful)}"/>'
        f'<path class="blink" transform="scale(1 .25)" d="{_bands(axis, person.frames[person.AU45_c == 1])}"/>'
        f'<path class="trace confidence" d="{confidence}"/>',
        "Presence and confidence",
    )


def cuts_chart(axis: TimeAxis, cuts: Integers) -> str:
    positions = axis.positions(cuts)
    lines = "".join(f"M{x} 0V{_HEIGHT}" for x in positions[_columns(positions)].tolist())
    return _svg(f'<path class="cut" d="{lines}"/>', "Cuts")


def line_chart(axis: TimeAxis, frames: Integers, series: Mapping[str, Floats], scale: Scale, title: str) -> str:
    """A line for each series, coloured by its place. NaN and missing frames leave gaps."""
    zero = f'<path class="zero" d="M0 {scale.positions(np.zeros(1))[0]}H{_WIDTH}"/>'
    lines = (
        f'<path class="trace line-{number}" data-name="{name}" d="{_trace(axis, frames, values, scale)}"/>'
        for number, (name, values) in enumerate(series.items())
    )
    return _svg(zero + "".join(lines), title)


def _svg(content: str, title: str) -> str:
    grid = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" preserveAspectRatio="none"'
    return f'<svg {grid} role="img" aria-label="{title}">{content}</svg>'


def _columns(positions: Integers) -> Integers:
    """The first row of each column that has any."""
    return np.flatnonzero(np.diff(positions // _COLUMN, prepend=-1))


def _stretches(frames: Integers, columns: Integers) -> Iterator[slice]:
    """Runs of columns with no missing frame between one and the next."""
    breaks = np.flatnonzero(frames[columns[1:]] - frames[columns[1:] - 1] > 1) + 1
    if len(columns):
        yield from map(slice, [0, *breaks], [*breaks, len(columns)], strict=True)


def _bands(axis: TimeAxis, frames: Integers) -> str:
    positions = axis.positions(frames)
    columns = _columns(positions)
    lefts, rights = positions[columns], positions[np.r_[columns, len(frames)][1:] - 1]
    return "".join(f"M{lefts[run][0]} 0V{_HEIGHT}H{rights[run][-1]}V0z" for run in _stretches(frames, columns))


def _trace(axis: TimeAxis, frames: Integers, values: Floats, scale: Scale) -> str:
    """Along each column's highest value and back along its lowest, so that a blink still shows in an hour."""
    known = np.isfinite(values)
    frames, heights = frames[known], scale.positions(values[known])
    positions = axis.positions(frames)
    columns = _columns(positions)
    upper, lower = (np.c_[positions[columns], edge.reduceat(heights, columns)] for edge in (np.minimum, np.maximum))
    outlines = []
    for run in _stretches(frames, columns):
        outline = np.concatenate([upper[run], lower[run][::-1]])
        steps = " ".join(map(str, np.diff(outline, axis=0).ravel().tolist())).replace(" -", "-")
        outlines.append(f"M{outline[0, 0]} {outline[0, 1]}l{steps}z")
    return "".join(outlines)
