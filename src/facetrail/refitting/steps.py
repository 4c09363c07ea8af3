"""The order of a refit: the lessons, the missed faces, the person's model, and the solve over time."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from facetrail.confidence import face_confidence, in_picture, point_confidence
from facetrail.edits.faces import NO_REFIT, NOTHING, Refit
from facetrail.edits.state import EditState
from facetrail.measures import measures_of, without_whole_person
from facetrail.measures.kinds import Context, FrameMeasure
from facetrail.measures.pixels import measure_track, measure_video
from facetrail.refitting.crops import cut_crops
from facetrail.refitting.draft import draft_of
from facetrail.refitting.fitting import refit_faces
from facetrail.refitting.growing import Growth, grow
from facetrail.result import Person
from facetrail.runtime.arrays import Integers
from facetrail.runtime.threads import one_thread_each
from facetrail.settings import Progress, Settings
from facetrail.store.footage import open_footage
from facetrail.table import join
from facetrail.tracking.assembly import assemble, pieces_of
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.models import GenericModels, load_models
from facetrail.tracking.observations import Track
from facetrail.tracking.scratch import scratch_for


def make_refit(state: EditState, shown: EditState, models: Path | None, progress: Progress) -> Refit:
    """New faces for everyone who has a correction. `state` is free of earlier refits, and `shown` has the last one."""
    corrected = any(track.corrections for track in state.tracks.values())
    made, frames = _refit(state, models, progress) if corrected else (NO_REFIT, {})
    # Nothing can follow these again, and the user removed only the frame that they came from.
    last, orphans = shown.refit, {person: shown.orphans(person) for person in shown.ids}
    kept = [
        row for who, rows in orphans.items() for row in rows[~np.isin(last.faces.frames[rows], frames.get(who, ()))]
    ]
    if not kept:
        return made
    faces = join([made.faces, last.faces.take(np.array(kept))]).load()
    return Refit(faces, np.r_[made.replaces, last.replaces[kept]], np.r_[made.seeds, last.seeds[kept]], state.signature)


def _refit(state: EditState, models: Path | None, progress: Progress) -> tuple[Refit, dict[int, Integers]]:
    """The refit, and each person's frames in it."""
    trained = state.tracked.settings.get("trained")
    generic = load_models(
        Settings(models=models, trained=Path(trained) if trained and Path(trained).exists() else None)
    )
    measures = measures_of([person.faces for person in state.tracked.people])
    of_frames = [measure for measure in measures if isinstance(measure, FrameMeasure)]
    context = Context(state.tracked.video, state.tracked.settings, models)
    with (
        one_thread_each(),
        scratch_for(f"refit {state.tracked.video.fingerprint}") as scratch,
        closing(FaceStore(scratch.folder)) as store,
    ):
        refitted, tracks, growths = _refit_people(state, store, generic, progress)
        people = [
            replace(one, faces=measure_track(one.faces, tracks[one.id], store, measures, context)) for one in refitted
        ]
    faces = without_whole_person(join([person.faces for person in people]))
    (faces,) = measure_video([faces], of_frames, context, open_footage(state.tracked), progress)
    replaces, seeds = np.concatenate([_origins(growths[one.id], one.id, state, one.frames) for one in people], 1)
    return Refit(faces.load(), replaces, seeds, state.signature), {person.id: person.frames for person in people}


def _refit_people(
    state: EditState, store: FaceStore, models: GenericModels, progress: Progress
) -> tuple[list[Person], dict[int, Track], dict[int, Growth]]:
    video = state.tracked.video
    with open_footage(state.tracked).reader(video.timestamps, video.first_frame) as reader:
        growths = grow(state, reader, models.fitter, progress)
        drafts = {person: draft_of(state, person, growth) for person, growth in growths.items()}
        tracks = cut_crops(drafts, reader, store, progress)
    people: list[Person] = []
    fitted, total = 0, sum(len(draft.learners) for draft in drafts.values())
    for person, draft in drafts.items():
        progress("Refitting", fitted, total)
        for count in refit_faces(tracks[person], draft, store, models.bases):
            progress("Refitting", fitted := fitted + count, total)
        progress("Smoothing", len(people), len(tracks))
        solved = _solved(person, tracks[person], growths[person], store, state)
        people.append(_no_surer_than_seen(solved, growths[person], state))
    return people, tracks, growths


def _solved(person: int, track: Track, growth: Growth, store: FaceStore, state: EditState) -> Person:
    """The added faces are solved over time by themselves, so that they cannot pull at the tracked ones beside them."""
    video, raw, added = state.tracked.video, bool(state.tracked.settings.get("raw")), growth.added
    parts = [{frame: seen for frame, seen in track.items() if (frame in added) == apart} for apart in (False, True)]
    faces = join([assemble(piece, store, video, raw) for part in parts for piece in pieces_of(part)])
    return Person(person, faces.take(np.argsort(faces.frames)))


def _no_surer_than_seen(person: Person, growth: Growth, state: EditState) -> Person:
    """An added face is no surer than the generic fitter was of it.

    Nor does a refit uncover anything: within the picture, a point stays as visible as tracking or the user found it.
    """
    video, tracked = state.tracked.video, state.uncorrected(person.id, person.frames)
    was_tracked = ~np.isin(person.frames, list(growth.added))[:, None]
    errors, own = person.errors.copy(), person.visibility.copy()
    for frame, face in (growth.confirmed | growth.followed).items():
        row = np.searchsorted(person.frames, frame)
        own[row] = np.fmin(own[row], face.visibility)
        if frame in growth.followed:
            errors[row] = np.fmax(errors[row], face.errors)
    sizes = video.sizes[person.frames - video.first_frame]
    inside = was_tracked & in_picture(person.points, sizes) & in_picture(tracked.points, sizes)
    visibility = np.where(inside, tracked.visibility, own)
    for frame, one in growth.corrections.items():
        row = np.searchsorted(person.frames, frame)
        visibility[row] = np.select([one.hidden, one.pinned], [0, person.visibility[row]], visibility[row])
    faces = person.faces.changed(
        errors=errors,
        visibility=visibility,
        point_confidence=point_confidence(errors, visibility),
        confidence=face_confidence(errors, visibility),
    )
    return replace(person, faces=faces)


def _origins(growth: Growth, person: int, state: EditState, frames: Integers) -> Integers:
    """(2, n) `Refit.replaces` and `Refit.seeds` of the person's refitted faces."""
    seeds = growth.seeds | {frame: frame for frame in growth.corrections}
    keys = {frame: growth.corrections[seed].key for frame, seed in seeds.items()}
    rows = np.where(np.isin(frames, list(growth.corrections)), NOTHING, state.tracks[person].rows_at(frames))
    return np.array([rows, np.where(rows == NOTHING, [keys.get(frame, NOTHING) for frame in frames.tolist()], NOTHING)])
