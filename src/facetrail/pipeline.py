"""The order of the steps, as in Figure 2 of Chrysos et al."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from facetrail.errors import PersonNotFoundError
from facetrail.formats.roster import roster_of, roster_version
from facetrail.measures.kinds import Context
from facetrail.measures.tables import tables_of
from facetrail.networks.manifest import release
from facetrail.result import Person, Result
from facetrail.settings import Progress, Settings, no_progress
from facetrail.tracking.first_pass.run import first_pass
from facetrail.tracking.gaps.head_tracking import track_head
from facetrail.tracking.gaps.pointed import follow_pointed, pointed_window
from facetrail.tracking.gaps.sharing import in_each_stretch, learn_people
from facetrail.tracking.gaps.steps import GapWork, PersonalSteps
from facetrail.tracking.linking.choice import chosen_id, wanted_person
from facetrail.tracking.linking.linker import Linker
from facetrail.tracking.linking.roster import learn_roster, name_people
from facetrail.tracking.models import load_models
from facetrail.tracking.people import People
from facetrail.tracking.portraits import best_portrait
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
    roster = learn_roster(roster_of(settings), models) if settings.roster else None
    wanted = None if settings.person is None else wanted_person(settings.person, models)

    with first_pass(source, settings, models, progress) as first:  # Step 1
        video, tracklets, store, frames, workers, stretches = first
        pointed = [(box.frame, pointed_window(box, video)) for box in settings.boxes]
        for frame, window in pointed:
            tracklets.append(follow_pointed(frame, window, tracklets, video, frames, store, models))
        linker = Linker(video, store, models.identity)
        people = People.of(linker.link(tracklets), video, pointed)

        if settings.runs("model"):
            learn_people(people, store, models, workers, progress)
        if settings.runs("detector"):
            steps = partial(PersonalSteps, video=video, frames=frames, store=store, models=models)
            in_each_stretch(partial(_steps_2_to_4, steps, settings), people, stretches, workers, progress)

        tracks = people.final_tracks()
        named = name_people(tracks, linker.describer, roster) if roster else [(track, "") for track in tracks]
        kept, not_found = {number: track for number, (track, _) in enumerate(named)}, None
        if wanted is not None:
            try:
                number = chosen_id(wanted, named, linker.describer, video.path)
                kept = {number: kept[number]}
            except PersonNotFoundError as error:
                not_found, settings = error, replace(settings, person=None)
        portraits = [best_portrait(track, video, store, frames) for track in kept.values()]
        frames.close()  # the tables need their room
        recorded = json.loads(json.dumps(asdict(settings), default=str))
        tables = tables_of(list(kept.values()), store, Context(video, recorded), settings.raw, workers, progress)
        found = tuple(
            Person(number, faces, named[number][1], portrait)
            for number, faces, portrait in zip(kept, tables, portraits, strict=True)
        )
        result = Result(video, found, recorded, versions, linker.likely_merges(kept))
    if not_found:
        not_found.everybody = result
        raise not_found
    return result


def _steps_2_to_4(
    make: Callable[[People, range], PersonalSteps], settings: Settings, people: People, stretch: range
) -> None:
    steps = make(people, stretch)
    steps.refit()  # Step 3
    works: dict[str, GapWork] = {
        "detector": steps.detect,  # Step 2
        "update": partial(steps.update, retrain=settings.retrain),  # Step 4
        "nose": partial(track_head, steps),  # Silva et al.
    }
    steps.close_gaps([work for name, work in works.items() if settings.runs(name)])
