"""The table that lists exported clips."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.formats.cells import spreadsheet_text
from facetrail.runtime.files import whole_file

MANIFEST_NAME = "manifest.csv"


class ClipRow(NamedTuple):
    clip: str
    """From the manifest's folder."""
    source: str
    person: int
    name: str
    shot: int
    first_frame: int
    """Of the source, counted from 1 as in the CSV."""
    last_frame: int
    start: float
    end: float
    frames: int
    """In the clip."""
    fps: float
    sample_rate: int | None
    size: int
    face_size_min: float
    face_size_mean: float
    yaw_min: float
    yaw_max: float
    pitch_min: float
    pitch_max: float
    roll_min: float
    roll_max: float
    visibility: float
    mouth_visibility: float
    confidence: float
    quality: float


def write_manifest(path: Path, rows: Iterable[ClipRow]) -> None:
    with whole_file(path) as draft:
        _write(draft, ([_cell(value) for value in row] for row in rows))


def join_manifests(manifests: Iterable[tuple[Path, Path]], home: Path, draft: Path) -> None:
    """One manifest for the folder `home`, from each of the manifests below it and its result's place in the tree."""
    joined = []
    for path, place in manifests:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for clip, source, *rest in list(csv.reader(file))[1:]:
                clip = (path.parent.relative_to(home) / clip).as_posix()
                joined.append([_cell(clip), _cell((place / source).as_posix()), *rest])
    _write(draft, joined)


def _write(path: Path, rows: Iterable[Sequence[object]]) -> None:
    table = csv.writer(text := io.StringIO(), lineterminator="\n")
    table.writerows([ClipRow._fields, *rows])
    content = text.getvalue()
    path.write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))  # Excel needs the mark


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return f"{value:.3f}" if np.isfinite(value) else ""
    return spreadsheet_text(value) if isinstance(value, str) else value
