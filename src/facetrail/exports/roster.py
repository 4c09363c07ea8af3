"""The named people of a result, as a roster for tracking other videos."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from facetrail.errors import FormatError
from facetrail.exports.appearances import face_widths, view_points
from facetrail.formats.folders import person_folder
from facetrail.formats.roster import folder_for
from facetrail.geometry.crop import face_window
from facetrail.result import Person, Result, VideoInfo
from facetrail.runtime.arrays import Integers
from facetrail.settings import Progress
from facetrail.video.base import Video

_PHOTOS = 8
_SIZE, _MARGIN = 320, 1.8  # pixels, and sides of the face's window
_NEARLY_AS_SURE = 0.75  # times the confidence of a person's best face
_LARGE_ENOUGH = 80  # pixels of face width, beyond which more do not help to know somebody


def write_roster(
    result: Result, video: Video, name: str, place: Callable[[Path], Path], progress: Progress
) -> list[Path]:
    """Gives the people's folders. `name` is the result's, and `place` says where to write a file of the roster."""
    photos = []
    for person in (person for person in result.people if person.name):
        for number, row in enumerate(_telling_rows(person, result.video), 1):
            file = f"{name.lstrip('.')}.{person_folder(person.id)}.{number}.jpg"
            photos.append((person.take(slice(row, row + 1)), place(Path(folder_for(person.name), file))))
    if not photos:
        raise FormatError(f"{result.video.path}: nobody with landmarks has a name; name them in `facetrail review`")
    with video.reader(result.video.timestamps, result.video.first_frame) as reader:
        for done, (face, path) in enumerate(sorted(photos, key=lambda photo: photo[0].frames[0]), 1):
            window = face_window(view_points(face, result.video)[0]).scaled(_MARGIN)
            image = reader.frame(int(face.frames[0])).rgb(window, _SIZE, black_outside=True)
            path.write_bytes(cv2.imencode(".jpg", image[..., ::-1])[1].data)
            progress("Writing photos", done, len(photos))
    return list(dict.fromkeys(path.parent for _, path in photos))


def _telling_rows(person: Person, video: VideoInfo) -> Integers:
    """The best face of each of several stretches of time, so that they differ in pose and light."""
    worth = np.nan_to_num(person.confidence * np.minimum(face_widths(person, video), _LARGE_ENOUGH))
    rows = np.flatnonzero(worth > _NEARLY_AS_SURE * worth.max(initial=0))
    return np.array([part[worth[part].argmax()] for part in np.array_split(rows, _PHOTOS) if len(part)])
