"""Each person's picture in the report."""

from base64 import b64encode
from contextlib import suppress

import numpy as np

from facetrail.errors import InputError
from facetrail.geometry.markup import OUTLINES
from facetrail.result import Person, Result


def portraits_of(result: Result) -> dict[int, str]:
    """An HTML element for each id. Whoever has no portrait gets one from the video, or a sketch of their points."""
    people = [person for person in result.people if len(person.frames)]
    jpegs = {person.id: person.portrait for person in people}
    if lacking := [person for person in people if not person.portrait]:
        from facetrail.drawing.portraits import portrait_in
        from facetrail.store.footage import open_footage

        video = result.video
        with suppress(InputError), open_footage(result).reader(video.timestamps, video.first_frame) as reader:
            for person in lacking:
                row = _best_row(person)
                jpegs[person.id] = portrait_in(reader.frame(int(person.frames[row])), person.boxes[row])
    return {person.id: _image(jpegs[person.id]) if jpegs[person.id] else _sketch(person) for person in people}


def _best_row(person: Person) -> int:
    return int((person.confidence + person.has_points).argmax())


def _image(jpeg: bytes) -> str:
    return f'<img class="portrait" src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" alt="The face">'


def _sketch(person: Person) -> str:
    points = person.points[_best_row(person)]
    if np.isnan(points).any():
        return ""
    points = np.rint((points - (points.min(0) + points.max(0)) / 2) * 150 / np.ptp(points, axis=0).max()).astype(int)
    lines = "".join("M" + " ".join(map(str, points[list(outline)].ravel())) for outline in OUTLINES)
    sketch = f'<title>The points of the face</title><path d="{lines}"/>'
    return f'<svg class="portrait" viewBox="-100 -100 200 200" role="img">{sketch}</svg>'
