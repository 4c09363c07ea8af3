"""What the page is told."""

from itertools import chain, pairwise
from typing import Any

import numpy as np

from facetrail.drawing.palette import person_colour
from facetrail.edits.kinds import Merge, Split
from facetrail.edits.state import EditState
from facetrail.edits.suggestions import open_merges
from facetrail.errors import InputError
from facetrail.geometry.markup import GROUPS, OUTLINES
from facetrail.measures import measures_of
from facetrail.measures.kinds import Measure, PointMeasure
from facetrail.refitting.completion import mean_face
from facetrail.report.charts import SERIES_A_CHART, scale_of
from facetrail.report.stretches import runs_in, trouble_of
from facetrail.result import Person
from facetrail.review.exporting import describe_exporting
from facetrail.review.wording import describe_action
from facetrail.review.workspace import Workspace
from facetrail.runtime.arrays import Floats, Integers
from facetrail.store.file import Snapshot
from facetrail.table import Faces

Json = dict[str, Any]
_BLOCK = 5000  # faces at a time
_COLOURS = 256
_MOST_SUGGESTED = 50


def describe_video(workspace: Workspace) -> Json:
    video, tracked = workspace.video, workspace.read().tracked
    measures = measures_of([person.faces for person in tracked.people])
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
        "damage": video.damage,
        "hasSound": workspace.sound.exists,
        "measures": [(one.name, one.title) for one in measures if one.title and _is_quick(one)],
        "plots": [(key, title) for measure in measures for key, title, _ in _plots(measure)],
        "exporting": describe_exporting(workspace.export_folder),
    }


def stamp(snapshot: Snapshot) -> str:
    """Changes whenever any face may have."""
    return f"{snapshot.head.revision}.{snapshot.head.refits}.{snapshot.head.columns}"


def overview(snapshot: Snapshot) -> Json:
    head, state, done = snapshot.head, snapshot.state, snapshot.actions[: snapshot.head.done]
    regrouped = {
        getattr(edit, role): entry.key
        for entry in chain.from_iterable(done)
        for edit in entry.edits
        if isinstance(edit, Split | Merge)
        for role in edit.roles
    }
    return {
        "stamp": stamp(snapshot),
        "basis": {"tracking": str(head.tracking), "revision": head.revision, "last": done[-1][-1].key if done else 0},
        "refits": head.refits,
        "refitDue": state.has_lessons and snapshot.refit.edits != state.signature,
        "undo": describe_action(done[-1], snapshot)["label"] if done else None,
        "redo": describe_action(snapshot.actions[head.done], snapshot)["label"] if head.done < head.actions else None,
        "hasHidden": any(one.hidden.any() for track in state.tracks.values() for one in track.corrections.values()),
        "nextId": state.next_id,
        "people": [{**_describe_person(state, one), "regrouped": regrouped.get(one, 0)} for one in state.ids],
        "likelyMerges": [merge._asdict() for merge in open_merges(state)[:_MOST_SUGGESTED]],
    }


def describe_faces(state: EditState, before: EditState, frames: range) -> Json:
    video, faces = state.tracked.video, []
    for person in state.ids:
        now = state.person(person, np.array(frames))
        if len(now.frames):
            earlier, series = before.points_at(person, now.frames), _quick_series(now.faces)
            faces += [_describe_face(state, now, row, earlier[row], series) for row in range(len(now.frames))]
    return {"faces": faces, "aspects": video.pixel_aspects[np.array(frames) - video.first_frame].tolist()}


def describe_series(state: EditState, person: int, name: str) -> Json:
    """A measure over all of a person's frames. Each series is in runs, as shares of the way from `low` to `high`."""
    state.track(person)
    faces = state.person(person).faces
    plots = {key: (one, names) for one in measures_of([faces]) for key, _, names in _plots(one)}
    if name not in plots:
        raise InputError(f"this result has no measure {name!r}")
    measure, names = plots[name]
    series = measure.series(faces)
    low, high = scale_of(series.values(), measure.limits)
    runs = [(name, _runs(faces.frames, (series[name] - low) / (high - low))) for name in names]
    return {"low": low, "high": high, "series": runs}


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


def _plots(measure: Measure) -> list[tuple[str, str, list[str]]]:
    """The key, the title and the series of each. A measure with many series has a plot for each of them."""
    names = list(measure.series(Faces(0, measure.columns)))
    if len(names) > SERIES_A_CHART:
        return [(f"{measure.name}.{number}", name, [name]) for number, name in enumerate(names)]
    return [(measure.name, measure.title, names)] if measure.title else []


def _describe_person(state: EditState, person: int) -> Json:
    track = state.tracks[person]
    frames, confidence = track.frames, state.confidence(person)
    trouble = trouble_of(frames, confidence, np.isin(frames, list(track.corrections)))
    return {
        "id": person,
        "name": track.name,
        "faces": len(frames),
        "first": int(frames[0]),
        "last": int(frames[-1]),
        "best": state.best_frame(person),
        "corrected": sorted(track.corrections),
        "absent": [(span.start, span.stop) for span in track.absent],
        "doubtful": trouble.doubtful.tolist(),
        "headOnly": trouble.head_only.tolist(),
        "blinks": runs_in(frames[state.person(person).AU45_c == 1]).tolist(),
        "runs": _runs(frames, confidence**4),  # spreads out the high values, where most faces are
    }


def _quick_series(faces: Faces) -> dict[Measure, dict[str, Floats]]:
    return {measure: measure.series(faces) for measure in measures_of([faces]) if _is_quick(measure)}


def _is_quick(measure: Measure) -> bool:
    """Not if it needs all of a person's faces, for which a step to the next frame would have to wait."""
    return not (isinstance(measure, PointMeasure) and measure.whole_person)


def _describe_face(
    state: EditState, faces: Person, row: int, before: Floats, series: dict[Measure, dict[str, Floats]]
) -> Json:
    frame = int(faces.frames[row])
    correction, hidden = state.tracks[faces.id].corrections.get(frame), faces.hidden[row]
    return {
        "frame": frame,
        "person": faces.id,
        "points": _listed(faces.points[row], 12 if correction else 3),  # what is pinned comes back unchanged
        "pointConfidence": _listed(faces.point_confidence[row], 2),
        "before": _listed(before, 2),
        "box": _listed(faces.boxes[row], 1),
        "measures": [
            (measure.name, [(name, _listed(values[row], 3)) for name, values in own.items()])
            for measure, own in series.items()
        ],
        "confidence": float(faces.confidence[row]),
        "step": int(faces.steps[row]),
        "pinned": np.flatnonzero(correction.pinned).tolist() if correction else [],
        "hidden": np.flatnonzero(correction.hidden).tolist() if correction else [],
        "covered": np.flatnonzero(hidden & ~correction.hidden if correction else hidden).tolist(),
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
