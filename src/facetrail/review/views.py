"""What the page is told."""

from itertools import pairwise
from typing import Any

import numpy as np

from facetrail.drawing.palette import person_colour
from facetrail.edits.kinds import LONGEST_NAME, Absent, Correct, Delete, Merge, Rename, Split, Uncorrect
from facetrail.edits.state import EditState
from facetrail.exports.options import FORMATS
from facetrail.geometry.markup import GROUPS, OUTLINES
from facetrail.refitting.completion import mean_face
from facetrail.result import Person
from facetrail.review.workspace import Workspace
from facetrail.runtime.arrays import Floats, Integers
from facetrail.store.file import Snapshot
from facetrail.store.log import Action

Json = dict[str, Any]
_BLOCK = 5000  # faces at a time
_COLOURS = 256


def describe_video(workspace: Workspace) -> Json:
    video = workspace.video
    return {
        "name": video.path.name,
        "first": video.first_frame,
        "fps": video.fps,
        "timestamps": _listed(video.timestamps, 4),
        "pixels": int(video.sizes.prod(1).max()),
        "cuts": video.cuts,
        "fileNames": video.file_names,
        "groups": {name: list(points) for name, points in GROUPS.items()},
        "outlines": OUTLINES,
        "meanFace": _listed(mean_face(), 1),
        "colours": [f"rgb{person_colour(person)}" for person in range(_COLOURS)],
        "formats": FORMATS,
        "exportFolder": str(workspace.export_folder),
        "longestName": LONGEST_NAME,
    }


def stamp(snapshot: Snapshot) -> str:
    """Changes whenever any face may have."""
    return f"{snapshot.head.revision}.{snapshot.head.refits}"


def overview(snapshot: Snapshot) -> Json:
    head, state = snapshot.head, snapshot.state
    return {
        "stamp": stamp(snapshot),
        "revision": head.revision,
        "refits": head.refits,
        "tracking": head.tracking,
        "refitDue": state.has_lessons and snapshot.refit.edits != state.signature,
        "undo": describe_action(snapshot.actions[head.done - 1])["label"] if head.done else None,
        "redo": describe_action(snapshot.actions[head.done])["label"] if head.done < head.actions else None,
        "nextId": state.next_id,
        "people": [_describe_person(state, person) for person in state.ids],
    }


def describe_action(action: Action) -> Json:
    """Its label, and where to look for its effect."""
    edit, frame = (*action[0].edits, action[0].edit)[0], None
    match edit:
        case Correct() if len(action) > 1:
            label = f"{len(action)} imported corrections"
        case Correct():
            label, frame = f"correction of frame {edit.frame + 1}", edit.frame
        case Uncorrect():
            label, frame = f"reset of frame {edit.frame + 1}", edit.frame
        case Absent():
            label, frame = f"absence in frames {edit.start + 1} to {edit.stop}", edit.start
        case Split():
            label, frame = f"split at frame {edit.frame + 1}", edit.frame
        case Merge():
            label = f"merge of person {edit.person} into person {edit.into}"
        case Delete() | Rename():
            label = f"{'deletion' if isinstance(edit, Delete) else 'naming'} of person {edit.person}"
    return {"label": label, "person": edit.person, "frame": frame}


def describe_faces(state: EditState, before: EditState, frames: range) -> Json:
    video, faces = state.tracked.video, []
    for person in state.ids:
        now = state.person(person, np.array(frames))
        earlier = before.points_at(person, now.frames)
        faces += [_describe_face(state, now, row, earlier[row]) for row in range(len(now.frames))]
    return {"faces": faces, "aspects": video.pixel_aspects[np.array(frames) - video.first_frame].tolist()}


def describe_changes(state: EditState, before: EditState) -> list[Json]:
    """For each person whom the refit changed, how far their points moved in each frame."""
    changes = []
    for person in state.ids if before is not state else ():
        frames, distances, added = state.tracks[person].frames, [], 0
        for block in np.split(frames, range(_BLOCK, len(frames), _BLOCK)):
            now, earlier = state.points_at(person, block), before.points_at(person, block)
            distances.append(np.linalg.norm(now - earlier, axis=-1).mean(1))
            added += int((np.isfinite(now[:, 0, 0]) & np.isnan(earlier[:, 0, 0])).sum())
        moved = np.nan_to_num(np.concatenate(distances))
        if added or moved.any():
            summary = {"median": float(np.median(moved)), "largest": float(moved.max()), "added": added}
            runs = _runs(frames, moved / max(moved.max(), 1))
            changes.append({"id": person, "largestAt": int(frames[moved.argmax()]), "runs": runs, **summary})
    return changes


def _describe_person(state: EditState, person: int) -> Json:
    track = state.tracks[person]
    frames, confidence = track.frames, state.confidence(person)
    return {
        "id": person,
        "name": track.name,
        "faces": len(frames),
        "first": int(frames[0]),
        "last": int(frames[-1]),
        "best": state.best_frame(person),
        "corrected": sorted(track.corrections),
        "absent": [(span.start, span.stop) for span in track.absent],
        "runs": _runs(frames, confidence**4),  # spreads out the high values, where most faces are
    }


def _describe_face(state: EditState, faces: Person, row: int, before: Floats) -> Json:
    frame = int(faces.frames[row])
    correction = state.tracks[faces.id].corrections.get(frame)
    return {
        "frame": frame,
        "person": faces.id,
        "points": _listed(faces.points[row], 12 if correction else 3),  # what is pinned comes back unchanged
        "pointConfidence": _listed(faces.point_confidence[row], 2),
        "before": _listed(before, 2),
        "box": _listed(faces.boxes[row], 1),
        "pose": _listed(faces.pose[row], 3),
        "confidence": float(faces.confidence[row]),
        "step": int(faces.steps[row]),
        "pinned": np.flatnonzero(correction.pinned).tolist() if correction else [],
        "hidden": np.flatnonzero(correction.hidden).tolist() if correction else [],
    }


def _runs(frames: Integers, shares: Floats) -> list[tuple[int, str]]:
    """Each run of frames as its first, and a letter a frame: a to z for 0 to 1, and a dash for NaN."""
    letters = (
        np.nan_to_num(ord("a") + np.rint(25 * shares.clip(0, 1)), nan=ord("-")).astype(np.uint8).tobytes().decode()
    )
    starts = np.flatnonzero(np.diff(frames, prepend=-2) != 1).tolist()
    return [(int(frames[start]), letters[start:stop]) for start, stop in pairwise([*starts, len(frames)])]


def _listed(values: Floats, decimals: int) -> Any:
    return values.astype(np.float64).round(decimals).tolist() if np.isfinite(values).all() else None
