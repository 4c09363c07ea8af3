"""The order of a refit: the lessons, the missed faces, the person's model, and the solve over time."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facetrail.confidence import face_confidence, in_picture, point_confidence
from facetrail.edits.faces import NO_REFIT, NOTHING, Refit
from facetrail.edits.state import EditState
from facetrail.measures import measures_of, without_whole_person
from facetrail.measures.kinds import Context, FrameMeasure
from facetrail.measures.pixels import measure_tracks, measure_video
from facetrail.refitting.crops import cut_crops
from facetrail.refitting.draft import Draft, draft_of
from facetrail.refitting.fitting import refit_faces
from facetrail.refitting.growing import grow
from facetrail.result import Person
from facetrail.runtime.arrays import Integers
from facetrail.runtime.threads import one_thread_each
from facetrail.settings import Progress, Settings
from facetrail.store.footage import open_footage
from facetrail.table import join
from facetrail.tracking.assembly import assemble_person
from facetrail.tracking.models import GenericModels, load_models
from facetrail.tracking.observations import FaceStore, Track
from facetrail.tracking.scratch import scratch_for


def make_refit(state: EditState, models: Path | None, progress: Progress) -> Refit:
    """New faces for everyone who has a correction in `state`, which must be free of earlier refits."""
    drafts = {person: draft_of(state, person) for person in state.ids if state.tracks[person].corrections}
    if not drafts:
        return NO_REFIT
    trained = state.tracked.settings.get("trained")
    generic = load_models(
        Settings(models=models, trained=Path(trained) if trained and Path(trained).exists() else None)
    )
    measures = measures_of([person.faces for person in state.tracked.people])
    of_frames = [measure for measure in measures if isinstance(measure, FrameMeasure)]
    context = Context(state.tracked.video, state.tracked.settings, models)
    with one_thread_each(), scratch_for(f"refit {state.tracked.video.fingerprint}") as scratch:
        store = FaceStore(scratch.faces)
        refitted, tracks = _refit_people(drafts, state, store, generic, progress)
        people = measure_tracks(refitted, tracks, store, measures, context)
    faces = without_whole_person(join([person.faces for person in people]))
    (faces,) = measure_video([faces], of_frames, context, open_footage(state.tracked), progress)
    replaces, seeds = np.concatenate([_origins(drafts[person.id], state, person.frames) for person in people], 1)
    return Refit(faces.load(), replaces, seeds, state.signature)


def _refit_people(
    drafts: dict[int, Draft], state: EditState, store: FaceStore, models: GenericModels, progress: Progress
) -> tuple[list[Person], dict[int, Track]]:
    video, raw = state.tracked.video, bool(state.tracked.settings.get("raw"))
    with open_footage(state.tracked).reader(video.timestamps, video.first_frame) as reader:
        seeds = [(person, frame) for person, draft in drafts.items() for frame in draft.corrections]
        for done, (person, frame) in enumerate(seeds):
            progress("Following corrections", done, len(seeds))
            grow(drafts, person, frame, state, reader, models.fitter)
        tracks = cut_crops(drafts, reader, store, progress)
    people: list[Person] = []
    fitted, total = len(seeds), store.count
    for person, track in tracks.items():
        progress("Refitting", fitted, total)
        for count in refit_faces(track, store, models.bases):
            progress("Refitting", fitted := fitted + count, total)
        progress("Smoothing", len(people), len(tracks))
        people.append(_no_surer_than_taught(assemble_person(person, track, store, video, raw), drafts[person], state))
    return people, tracks


def _no_surer_than_taught(person: Person, draft: Draft, state: EditState) -> Person:
    """A point that the user never placed is fitted more steadily now, but may be as far off as it was.

    Nor does a refit uncover anything: within the picture, a point stays as visible as tracking or the user found it.
    """
    video, tracked = state.tracked.video, state.uncorrected(person.id, person.frames)
    untaught = ~np.any([one.pinned & ~one.hidden for one in draft.corrections.values()], 0)
    errors = np.where(untaught, np.fmax(person.errors, tracked.errors), person.errors)
    sizes = video.sizes[person.frames - video.first_frame]
    inside = in_picture(person.points, sizes) & in_picture(tracked.points, sizes)
    visibility = np.where(inside, tracked.visibility, person.visibility)
    for frame, one in draft.corrections.items():
        row = np.searchsorted(person.frames, frame)
        visibility[row] = np.select([one.hidden, one.pinned], [0, person.visibility[row]], visibility[row])
    faces = person.faces.changed(
        errors=errors,
        visibility=visibility,
        point_confidence=point_confidence(errors, visibility),
        confidence=face_confidence(errors, visibility),
    )
    return replace(person, faces=faces)


def _origins(draft: Draft, state: EditState, frames: Integers) -> Integers:
    """(2, n) `Refit.replaces` and `Refit.seeds` of the person's refitted faces."""
    keys = draft.followed | {frame: correction.key for frame, correction in draft.corrections.items()}
    rows = np.where(np.isin(frames, list(draft.corrections)), NOTHING, state.tracks[draft.person].rows_at(frames))
    return np.array([rows, np.where(rows == NOTHING, [keys.get(frame, NOTHING) for frame in frames.tolist()], NOTHING)])
