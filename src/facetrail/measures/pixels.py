"""Bringing pixels to the measures: from tracking's scratch file, or from a second decoding of the video."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, recrop
from facetrail.measures import with_measures
from facetrail.measures.kinds import Context, CropMeasure, FrameMeasure, Measure
from facetrail.runtime.arrays import Integers, Pixels
from facetrail.runtime.threads import one_thread_each, side_by_side
from facetrail.settings import Progress
from facetrail.table import Faces, Values
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import Track
from facetrail.video.ahead import read_ahead
from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader, Video

_BATCH = 64  # crops


def measure_track(faces: Faces, track: Track, store: FaceStore, measures: Sequence[Measure], context: Context) -> Faces:
    """One person's faces with these measures, none of which needs whole frames. The `track` has their crops."""
    faces = with_measures(faces, measures, context)

    def measure_batch(rows: Integers) -> None:
        batch = faces.take(rows)
        stored = (store.face(track[frame].slot) for frame in batch.frames.tolist())
        windows = map(face_window, context.view_points(batch))
        crops = [recrop(face.crop, face.window, window) for face, window in zip(stored, windows, strict=True)]
        _measure_crops(faces, dict(zip(rows.tolist(), crops, strict=True)), measures, context)

    if any(isinstance(measure, CropMeasure) for measure in measures):
        fitted = np.flatnonzero(faces.has_points)
        side_by_side(measure_batch, np.split(fitted, range(_BATCH, len(fitted), _BATCH)))
    return faces.load()


def measure_video(
    tables: Sequence[Faces], measures: Sequence[Measure], context: Context, footage: Video, progress: Progress
) -> list[Faces]:
    """The tables with these measures anew. One decoding of the video serves them all."""
    tables = [with_measures(faces, measures, context) for faces in tables]
    of_frames = [measure for measure in measures if isinstance(measure, FrameMeasure)]
    needs_crops = any(isinstance(measure, CropMeasure) for measure in measures)
    if not of_frames and not needs_crops:
        return tables
    waiting = [dict[int, Pixels]() for _ in tables]
    with (
        one_thread_each(),
        footage.reader(context.video.timestamps, context.video.first_frame) as reader,
        closing(visit_faces([faces.frames for faces in tables], reader, "Measuring", progress)) as visits,
    ):
        for frame, number, row in visits:
            faces, crops = tables[number], waiting[number]
            face = faces.take(slice(row, row + 1))
            for measure in of_frames:
                _fill(faces, row, measure, measure.compute(face, context, frame))
            if needs_crops and face.has_points[0]:
                crops[row] = frame.grey(face_window(context.view_points(face)[0]), CROP_SIZE)
            if len(crops) == _BATCH:
                _measure_crops(faces, crops, measures, context)
                crops.clear()
        for faces, crops in zip(tables, waiting, strict=True):
            _measure_crops(faces, crops, measures, context)
    return tables


def visit_faces(
    frames: Sequence[Integers], reader: FrameReader, stage: str, progress: Progress
) -> Generator[tuple[Frame, int, int]]:
    """For some lists of frame numbers, each entry in order of frame: the frame, the number of its list, and its row."""
    numbers = np.concatenate([np.arange(0), *frames])
    starts, order = np.cumsum([0, *map(len, frames)]), np.argsort(numbers, kind="stable")
    wanted, firsts = np.unique(numbers[order], return_index=True)
    with closing(read_ahead(map(reader.frame, wanted.tolist()))) as pictures:
        for done, (frame, entries) in enumerate(zip(pictures, np.split(order, firsts[1:]), strict=False), 1):
            for entry in entries.tolist():
                number = int(np.searchsorted(starts, entry, "right")) - 1
                yield frame, number, entry - int(starts[number])
            progress(stage, done, len(wanted))


def _measure_crops(faces: Faces, crops: Mapping[int, Pixels], measures: Sequence[Measure], context: Context) -> None:
    """`crops` are by row."""
    rows, images = np.array(list(crops)), np.array(list(crops.values()))
    for measure in measures:
        if crops and isinstance(measure, CropMeasure):
            _fill(faces, rows, measure, measure.compute(faces.take(rows), context, images))


def _fill(faces: Faces, rows: Integers | int, measure: Measure, values: Iterable[Values | float]) -> None:
    for column, value in zip(measure.columns, values, strict=True):
        faces[column.name][rows] = value
