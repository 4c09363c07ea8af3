"""`facetrail measure`: add or renew the measures of a stored result, without tracking again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from facetrail.measures import measures_of, with_measures, without_whole_person
from facetrail.measures.kinds import Context, Measure, PointMeasure
from facetrail.measures.pixels import measure_video
from facetrail.result import Result
from facetrail.settings import Progress, no_progress
from facetrail.store import ResultFile
from facetrail.store.footage import open_footage
from facetrail.video.source import Video


def measure(
    result: str | PathLike[str],
    add: str | Iterable[str] = (),
    *,
    video: str | PathLike[str] | None = None,
    models: str | PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Work out the default measures, those that a result file has, and those named in `add`, and update the file.

    Its points and edits stay as they are. `video` says where the video is. It is not read if the only measures that
    need pixels are default ones, and up to date.
    """
    file = ResultFile(result, video)
    file.verify(write=True)
    snapshot = file.read()
    tracked = snapshot.tracked
    measures = measures_of([snapshot.faces, snapshot.refit.faces], [add] if isinstance(add, str) else add)
    context = Context(tracked.video, tracked.settings, None if models is None else Path(models))
    tables = [*(person.faces for person in tracked.people), snapshot.refit.faces]
    of_points = [one for one in measures if isinstance(one, PointMeasure)]
    current = [one for one in measures if one.default and all(map(one.is_current_in, filter(len, tables)))]
    if video is None and set(measures) <= {*of_points, *current}:
        *people, refitted = (with_measures(faces, of_points, context) for faces in tables)
    else:
        *people, refitted = measure_video(tables, measures, context, open_footage(tracked), progress)
    if video is not None:
        file.remember_video()
    return file.store_measures(people, without_whole_person(refitted), snapshot).state.result()


def measured(
    result: Result, measures: Sequence[Measure], footage: Video, models: str | PathLike[str] | None, progress: Progress
) -> Result:
    """The result with these measures anew, also in its corrected faces. No file changes."""
    context = Context(result.video, result.settings, None if models is None else Path(models))
    tables = measure_video([person.faces for person in result.people], measures, context, footage, progress)
    people = (replace(person, faces=faces) for person, faces in zip(result.people, tables, strict=True))
    return replace(result, people=tuple(people))
