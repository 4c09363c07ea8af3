"""Cut the crops of the faces that are being refitted. One pass over the video serves everybody."""

from contextlib import closing

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.plane import as_complex
from facetrail.measures.pixels import visit_faces
from facetrail.refitting.draft import Draft
from facetrail.result import Step
from facetrail.settings import Progress
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.flow import Motion
from facetrail.tracking.observations import Face, Track
from facetrail.video.source import FrameReader

_TRACKED_MOTION_ERROR = 0.2  # crop pixels
_NOT_SMOOTHED = (Step.UPDATE, Step.CORRECTED)  # the steps of the faces that a refit adds to the tracked ones


def cut_crops(drafts: dict[int, Draft], reader: FrameReader, store: FaceStore, progress: Progress) -> dict[int, Track]:
    """Move the drafts' guesses into the store.

    Tracked points have followed the optical flow already, so their motion is stored in place of measuring it again.
    """
    people, wanted = list(drafts), [np.fromiter(draft.guesses, np.int64) for draft in drafts.values()]
    tracks: dict[int, Track] = {person: {} for person in drafts}
    latest: dict[int, Face] = {}
    with closing(visit_faces(wanted, reader, "Reading the video", progress)) as visits:
        for frame, number, _ in visits:
            person = people[number]
            track, guess = tracks[person], drafts[person].guesses.pop(frame.index)
            window, before = face_window(guess.points), track.get(frame.index - 1)
            face = Face(window, frame.grey(window, CROP_SIZE), guess.points, guess.errors)
            if before is None or before.step in _NOT_SMOOTHED or guess.step in _NOT_SMOOTHED:
                track[frame.index] = store.add(face, guess.step)
            else:
                track[frame.index] = store.add(face, guess.step, before.slot, _motion(latest[person], face))
            latest[person] = face
    return tracks


def _motion(before: Face, after: Face) -> Motion:
    turn = after.window.side / before.window.side
    shifts = as_complex(after.points) - turn * as_complex(before.points)
    return Motion(turn, shifts, np.full(len(shifts), _TRACKED_MOTION_ERROR, np.float32))
