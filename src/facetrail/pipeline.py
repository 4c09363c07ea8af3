"""The order of the steps, as in Figure 2 of Chrysos et al."""

import json
import os
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from facetrail.errors import PersonNotFoundError
from facetrail.formats.roster import roster_of, roster_version
from facetrail.measures import measures_of
from facetrail.measures.kinds import Context
from facetrail.measures.pixels import measure_tracks
from facetrail.networks.manifest import release
from facetrail.result import Result
from facetrail.settings import Progress, Settings, no_progress
from facetrail.tracking.assembly import assemble_people
from facetrail.tracking.first_pass.run import first_pass
from facetrail.tracking.gaps.head_tracking import track_head
from facetrail.tracking.gaps.pointed import follow_pointed, pointed_window
from facetrail.tracking.gaps.steps import PersonalSteps
from facetrail.tracking.linking.choice import chosen_id, wanted_person
from facetrail.tracking.linking.linker import Linker
from facetrail.tracking.linking.roster import learn_roster, name_people
from facetrail.tracking.models import load_models
from facetrail.tracking.people import People
from facetrail.video.source import open_video


def track(
    path: str | os.PathLike[str], settings: Settings | None = None, progress: Progress = no_progress, **options: Any
) -> Result:
    """Track every face in a video, a folder of numbered frames or a photo.

    `options` are fields of `Settings`: `track("talk.mp4", start=60, min_face=40)`.
    """
    settings = replace(settings or Settings(), **options)
    source, models = open_video(path, settings.fps), load_models(settings)
    versions = release() | roster_version(settings)
    roster = learn_roster(roster_of(settings)) if settings.roster else None
    wanted = None if settings.person is None else wanted_person(settings.person)

    with first_pass(source, settings, models, progress) as (video, tracklets, store, frames):  # Step 1
        pointed = [(box.frame, pointed_window(box, video)) for box in settings.boxes]
        for frame, window in pointed:
            tracklets.append(follow_pointed(frame, window, tracklets, video, frames, store, models))
        linker = Linker(video, store, models.identity)
        people = People(linker.link(tracklets), video, pointed)

        steps = PersonalSteps(people, video, frames, store, models, progress)
        if settings.runs("detector"):
            steps.detect()  # Step 2
        if settings.runs("model"):
            steps.fit()  # Step 3
        if settings.runs("update"):
            steps.update(settings.retrain)  # Step 4
            heads = [partial(track_head, steps)] if settings.runs("nose") else []  # Silva et al.
            steps.close_gaps(steps.search_again, *heads)

        tracks = people.final_tracks()
        named = name_people(tracks, linker.describer, roster) if roster else [(track, "") for track in tracks]
        kept, not_found = {number: track for number, (track, _) in enumerate(named)}, None
        if wanted is not None:
            try:
                number = chosen_id(wanted, named, linker.describer, video.path)
                kept = {number: kept[number]}
            except PersonNotFoundError as error:
                not_found, settings = error, replace(settings, person=None)
        found = assemble_people(kept, store, video, frames, settings.raw)
        recorded = json.loads(json.dumps(asdict(settings), default=str))
        found = measure_tracks(found, kept, store, measures_of(), Context(video, recorded))
        found = tuple(replace(person, name=named[person.id][1]) for person in found)
        result = Result(video, found, recorded, versions, linker.likely_merges(kept))
    if not_found:
        not_found.everybody = result
        raise not_found
    return result
