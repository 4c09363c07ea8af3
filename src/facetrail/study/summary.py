"""A study in one table: a row for each person in each video."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from facetrail.errors import InputError
from facetrail.formats.tidy import Cell, write_tidy
from facetrail.geometry.rotations import head_rotation
from facetrail.measures.facs import UNITS
from facetrail.measures.timeline import Timeline
from facetrail.outputs import RESULT_ENDING
from facetrail.outputs.coverage import Coverage, path_key
from facetrail.outputs.place import Place
from facetrail.result import Result
from facetrail.runtime.arrays import Floats
from facetrail.runtime.files import is_file
from facetrail.settings import Progress, no_progress
from facetrail.store import load_result
from facetrail.study.events import episodes, measured_people
from facetrail.table import Faces
from facetrail.video.names import absolute, is_hidden, natural_order

StrPath = str | os.PathLike[str]
_ANGLES = ("yaw", "pitch", "roll")
_SPEED_STEP = 0.2  # seconds; over less, the speed would depend on the frame rate and on jitter
COLUMNS = (
    *("video", "person", "name", "video_seconds", "seconds_seen"),
    *("blink_seconds", "blinks", "blinks_per_minute", "blink_duration"),
    *(f"{unit}_{figure}" for unit in UNITS for figure in ("seconds", "share", "mean")),
    *("gaze_seconds", *(f"gaze_{angle}_{figure}" for angle in _ANGLES[:2] for figure in ("mean", "sd"))),
    *("head_seconds", *(f"{angle}_{figure}" for angle in _ANGLES for figure in ("mean", "sd")), "head_speed"),
)


def summarize(
    results: StrPath | Iterable[StrPath],
    path: StrPath | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[dict[str, Cell]]:
    """A row for each person in each of some result files, or of all those below some folders.

    The rows are also written as a CSV if `path` is given. A figure that could not be measured is NaN.
    """
    inputs = [absolute(one) for one in ([results] if isinstance(results, str | os.PathLike) else results)]
    files, root = _result_files(inputs), common_folder(inputs)
    place = None if path is None else Place(path, Coverage("study", tuple(map(path_key, files))), overwrite)
    rows: list[dict[str, Cell]] = []
    for done, file in enumerate(files, 1):
        video = file.relative_to(root).with_suffix("").as_posix()
        blank = dict.fromkeys(COLUMNS) | {"video": video}
        rows += [blank | row for row in _rows(load_result(file, lazy=True))]
        progress("Summarizing", done, len(files))
    if place:
        with place.draft() as draft:
            write_tidy(draft, COLUMNS, (row.values() for row in rows))
    return rows


def common_folder(inputs: Iterable[StrPath]) -> Path:
    """The deepest folder that holds all of these results and folders."""
    try:
        return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in map(absolute, inputs)]))
    except ValueError as error:
        raise InputError("give one or more results, all on one drive") from error


def _result_files(inputs: list[Path]) -> list[Path]:
    files = []
    for path in inputs:
        found = [path] if not path.is_dir() else sorted(_results_below(path), key=natural_order)
        if not found:
            raise InputError(f"{path}: there is no {RESULT_ENDING} file below this folder; run `facetrail track` first")
        files += found
    return list(dict.fromkeys(files))


def _results_below(folder: Path) -> Iterator[Path]:
    """Left out are a copy made for sharing, where its original is there too, and what a failed `--person` kept."""
    for path in folder.rglob(f"*{RESULT_ENDING}"):
        name, _, ending = path.stem.rpartition(".")
        originals = (path.with_name(stem + RESULT_ENDING) for stem in (name, name.rpartition(".person_")[0]))
        is_copy = ending == "shared" and any(map(Path.exists, originals))
        is_copy |= ".everybody" in path.suffixes[-3:]
        if is_file(path) and not is_copy and not any(map(is_hidden, path.relative_to(folder).parts)):
            yield path


def _rows(result: Result) -> Iterator[dict[str, Cell]]:
    """A video with nobody in it has one row too, so that it is not overlooked."""
    length = {"video_seconds": float(Timeline.of(np.array(result.video.frames), result.video).durations.sum())}
    if not result.people:
        yield {**length, "seconds_seen": 0.0}
    for person, faces in measured_people(result):
        figures = _figures(faces, Timeline.of(faces.frames, result.video))
        yield {"person": person.id, "name": person.name, **length, **figures}


def _figures(faces: Faces, timeline: Timeline) -> dict[str, Cell]:
    def seconds(values: Floats) -> float:
        return float(timeline.durations[np.isfinite(values)].sum())

    def mean(values: Floats) -> float:
        return float(np.nansum(values * timeline.durations)) / (seconds(values) or np.nan)

    blinks, watched = episodes(faces.AU45_c, timeline), seconds(faces.AU45_c)
    figures: dict[str, Cell] = {
        "seconds_seen": float(timeline.durations.sum()),
        "blink_seconds": watched,
        "blinks": len(blinks) if watched else np.nan,
        "blinks_per_minute": 60 * len(blinks) / (watched or np.nan),
        "blink_duration": float(timeline.seconds(blinks).sum()) / (len(blinks) or np.nan),
        "gaze_seconds": seconds(faces.gaze_yaw),
        "head_seconds": seconds(faces.yaw),
        "head_speed": mean(_head_speeds(faces, timeline)),
    }
    for unit in UNITS:
        present, intensity = faces[f"{unit}_c"], faces[f"{unit}_r"]
        figures |= {
            f"{unit}_seconds": seconds(present),
            f"{unit}_share": mean(present),
            f"{unit}_mean": mean(intensity),
        }
    for name in (*_ANGLES, "gaze_yaw", "gaze_pitch"):
        # About their mean direction, since the roll of somebody upside down jumps from 180 to -180.
        radians = np.radians(faces[name])
        middle = float(np.degrees(np.arctan2(mean(np.sin(radians)), mean(np.cos(radians)))))
        offsets = (faces[name] - middle + 180) % 360 - 180
        figures[f"{name}_mean"] = middle + mean(offsets)
        figures[f"{name}_sd"] = mean((offsets - mean(offsets)) ** 2) ** 0.5
    return figures


def _head_speeds(faces: Faces, timeline: Timeline) -> Floats:
    """Degrees a second by which the head rotates, about whichever axis."""
    step = max(timeline.rows_in(_SPEED_STEP), 1)
    later, rotations = timeline.neighbours(step), head_rotation(faces.yaw, faces.pitch, faces.roll)
    # The distance between two rotation matrices is sqrt(8) times the sine of half the angle between them.
    angles = 2 * np.arcsin(np.minimum(np.linalg.norm(rotations[later] - rotations, axis=(1, 2)) / 8**0.5, 1))
    passed = np.where(later == np.arange(len(later)) + step, timeline.times[later] - timeline.times, 0)
    return np.asarray(np.degrees(angles) / np.where(passed > 0, passed, np.nan))
