"""The order of the steps, as in Figure 2 of Chrysos et al."""

import json
import os
import tempfile
from dataclasses import asdict, replace
from typing import Any

from facetrail.faces import FaceStore
from facetrail.people.linking import link
from facetrail.pipeline.assembly import assemble_person
from facetrail.pipeline.cast import Cast
from facetrail.pipeline.first_pass import run_first_pass
from facetrail.pipeline.frame_cache import FrameCache
from facetrail.pipeline.personal_steps import PersonalSteps
from facetrail.pipeline.toolkit import load_toolkit
from facetrail.result import Result
from facetrail.settings import Progress, Settings, no_progress
from facetrail.video.source import open_video


def track(
    path: str | os.PathLike[str], settings: Settings | None = None, progress: Progress = no_progress, **options: Any
) -> Result:
    settings = replace(settings or Settings(), **options)
    video, toolkit = open_video(path, settings.fps), load_toolkit(settings)
    with tempfile.TemporaryFile() as scratch:
        store = FaceStore(scratch)
        info, tracklets, decoded = run_first_pass(video, settings, toolkit, store, progress)
        cast = Cast(link(tracklets, store, info.cuts))
        with video.reader(info.timestamps, info.first_frame) as reader:
            steps = PersonalSteps(cast, info, FrameCache(reader, decoded), store, toolkit, progress)
            if settings.runs("detector"):
                steps.detect()
            if settings.runs("model"):
                steps.fit()
            if settings.runs("update"):
                steps.update(settings.retrain)
        tracks = cast.final_tracks(len(info.frames))
        people = [assemble_person(number, track, b"", store, info, settings.raw) for number, track in enumerate(tracks)]
    return Result(info, tuple(people), json.loads(json.dumps(asdict(settings), default=str)))
