"""The order of the steps, as in Figure 2 of Chrysos et al."""

import json
import os
import tempfile
from dataclasses import asdict, replace
from typing import Any

from facetrail.faces import FaceStore
from facetrail.people.linking import link
from facetrail.pipeline.assembly import assemble_person
from facetrail.pipeline.first_pass import run_first_pass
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
        info, tracklets, _ = run_first_pass(video, settings, toolkit, store, progress)
        tracks = link(tracklets, store, info.cuts)
        tracks.sort(key=lambda track: (-len(track), min(track)))
        people = [assemble_person(number, track, b"", store, info, settings.raw) for number, track in enumerate(tracks)]
    return Result(info, tuple(people), json.loads(json.dumps(asdict(settings), default=str)))
