"""What happened when: blinks, episodes of each action unit, time on screen, and doubtful stretches."""

import logging
from collections.abc import Iterator

import numpy as np

from facetrail.formats.events import Event
from facetrail.measures import completed
from facetrail.measures.facs import UNITS
from facetrail.measures.kinds import Context
from facetrail.measures.timeline import Timeline
from facetrail.result import Person, Result, Step
from facetrail.runtime.arrays import Floats, Integers
from facetrail.table import DOUBTFUL, Faces


def find_events(result: Result) -> list[Event]:
    """Everybody's, in order of onset."""
    events = [event for person, faces in measured_people(result) for event in _events_of(person, faces, result)]
    return sorted(events, key=lambda event: (event.onset, event.person))


def measured_people(result: Result) -> list[tuple[Person, Faces]]:
    """Each person, with a table that has every default measure."""
    people = [(one, completed(one.faces, Context(result.video, result.settings))) for one in result.people]
    if any(np.isnan(faces.read_openings).all() and faces.has_points.any() for _, faces in people):
        logging.getLogger(__name__).warning(
            "%s: blinks, gaze and action units have not been measured for everybody; `facetrail measure` adds them",
            result.video.path.name,
        )
    return people


def episodes(present: Floats, timeline: Timeline) -> Integers:
    """The runs of 1 in a `_c` column. A moment without values inside one does not end it."""
    return timeline.runs(timeline.bridged(present) == 1)


def _events_of(person: Person, faces: Faces, result: Result) -> Iterator[Event]:
    timeline, frames = Timeline.of(faces.frames, result.video), (faces.frames + 1).tolist()

    def events(kind: str, runs: Integers, known: Floats, values: Floats | None, sign: int = 1) -> Iterator[Event]:
        complete = timeline.is_enclosed(runs, np.isfinite(known)).tolist()
        for (start, stop), seconds, whole in zip(runs.tolist(), timeline.seconds(runs).tolist(), complete, strict=True):
            onset, peak, value, frame = float(timeline.times[start]), None, None, None
            if values is not None:
                row = start + int(np.nanargmax(sign * values[start:stop]))
                peak, value, frame = float(timeline.times[row]), float(values[row]), frames[row]
            times = onset, onset + seconds, seconds, peak, value
            yield Event(person.id, person.name, kind, *times, frames[start], frames[stop - 1], frame, int(whole))

    tracked = result.video.frames
    for event in events("on_screen", timeline.runs(np.ones(len(faces), bool)), faces.frames, None):
        yield event._replace(complete=int(tracked.start + 1 < event.onset_frame and event.offset_frame < tracked.stop))
    doubtful = ((faces.confidence < DOUBTFUL) & (faces.steps != Step.CORRECTED)) | ~faces.has_points
    yield from events("doubtful", timeline.runs(doubtful), faces.frames, faces.confidence, -1)
    for kind, unit in {"blink": "AU45", **{unit: unit for unit in UNITS}}.items():
        present = faces[f"{unit}_c"]
        yield from events(kind, episodes(present, timeline), present, faces[f"{unit}_r"])
