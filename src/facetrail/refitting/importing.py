"""Corrections from files: each goes to the person whom it overlaps."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facetrail.edits.kinds import Correct
from facetrail.edits.state import EditState
from facetrail.errors import FormatError, InputError
from facetrail.formats.folders import FrameNames
from facetrail.formats.readers import read_annotations
from facetrail.geometry.plane import as_complex, as_points, bounding_box, fit_similarity
from facetrail.outputs import RESULT_ENDING
from facetrail.refitting.completion import complete_face, mean_face, mean_face_in
from facetrail.refitting.marked import MarkedFace, changed_faces, corrected_faces
from facetrail.runtime.arrays import Floats
from facetrail.store.file import Snapshot

_FARTHEST = 0.5  # face sizes between the given points and a person's
_NEARBY_SECONDS = 2.0


def read_corrections(path: Path, snapshot: Snapshot, frame_names: FrameNames) -> list[Correct]:
    """The edits that bring in what `path` holds and the result does not."""
    state, frames = snapshot.replay(snapshot.refit), snapshot.tracked.video.frames
    if path.suffix.lower() == RESULT_ENDING:
        has_points = bool(marked := list(corrected_faces(path)))
    else:
        faces = read_annotations(path, frame_names=frame_names)
        has_points = bool(faces.has_points.any())
        marked = list(changed_faces(faces, [state.result(), snapshot.replay().result(), snapshot.tracked]))
    if not has_points:
        raise FormatError(f"{path}: it gives no points")
    for frame, *_ in marked:
        if frame not in frames:
            raise InputError(
                f"{path}: frame {frame + 1} is not among the tracked frames, {frames.start + 1} to {frames.stop}"
            )
    edits, taken = [], set()
    for face in marked:
        frame, given = face.frame, face.points
        free = [person for person in state.ids if (frame, person) not in taken]
        person, start = _owner(state, free, frame, given) or (state.next_id, _mean_face_at(given, path, frame))
        taken.add((frame, person))
        if edit := _as_edit(state, Correct(person, frame, start), face):
            try:
                edit.check(state)
            except InputError as error:
                raise InputError(f"{path}: {error}") from error
            edit.apply(state, key=0)
            edits.append(edit)
    return edits


def _owner(state: EditState, people: list[int], frame: int, given: Floats) -> tuple[int, Floats] | None:
    """The person who is at these points, and their points. Failing that, one who was there a moment ago, or will be."""
    known, options = np.isfinite(given[:, 0]), []
    for person in people:
        frames = state.tracks[person].frames
        nearest = frames[[abs(frames - frame).argmin()]]
        face, apart = state.person(person, nearest), abs(int(nearest[0]) - frame) / state.tracked.video.fps
        points = face.points[0] if face.has_points[0] else mean_face_in(face.boxes[0])
        distance = np.linalg.norm(points - given, axis=1)[known].mean() / bounding_box(points)[2:].max()
        alone = len(state.ids) == 1 and apart > 0  # the only person, in a frame where they were missed
        if alone or (distance < _FARTHEST * (3 if apart else 1) and apart <= _NEARBY_SECONDS):
            options.append((apart > 0, distance, person, points))
    return min(options, key=lambda option: option[:3])[2:] if options else None


def _mean_face_at(given: Floats, path: Path, frame: int) -> Floats:
    known = np.isfinite(given[:, 0])
    if known.sum() < 3:
        raise InputError(
            f"{path}: the points of frame {frame + 1} are on nobody's face, and too few to place a new one"
        )
    turn, shift = fit_similarity(as_complex(mean_face()[known]), as_complex(given[known]))
    return as_points(turn * as_complex(mean_face()) + shift)


def _as_edit(state: EditState, start: Correct, face: MarkedFace) -> Correct | None:
    """Points that were pinned in that frame before, and are not placed now, stay."""
    known, hidden = face.placed, face.hidden
    given = np.where((np.isfinite(face.points[:, 0]) & ~known)[:, None], start.points, face.points)
    if start.person in state.tracks and (old := state.tracks[start.person].corrections.get(start.frame)):
        if (
            old.pinned[known].all()
            and np.array_equal(old.points[known], given[known])
            and (old.hidden == hidden)[known | hidden].all()
        ):
            return None
        given = np.where((old.pinned & ~known)[:, None], old.points, given)
        known, hidden = known | old.pinned, hidden | (old.hidden & ~known)
    points = complete_face(state, start.person, start.points, given)
    pinned, hidden_points = (tuple(np.flatnonzero(mask).tolist()) for mask in (known, hidden))
    return replace(start, points=points, pinned=pinned, hidden=hidden_points)
