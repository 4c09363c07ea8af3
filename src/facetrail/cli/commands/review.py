"""Correct a result in the browser.

Given a video, it first tracks it into DIR, unless an earlier run has. The editor is served to this machine only.
"""

import argparse
from pathlib import Path

from facetrail.cli.arguments import refuse_options
from facetrail.cli.options import add_models_option, add_overwrite_option, add_video_option
from facetrail.cli.progress import say
from facetrail.outputs import RESULT_ENDING


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="RESULT|VIDEO", help="a .facetrail file, or a video, photo or folder of frames")
    add("-o", "--output", type=Path, default=Path(), metavar="DIR", help="where a video's result is (default: here)")
    add("--port", type=int, default=0, help="default: the last one of this result, or any free one")
    add("--no-browser", action="store_true", help="only print the address")
    add_overwrite_option(parser)
    add_video_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.review import serve
    from facetrail.review.access import listen

    given, video = arguments.input, arguments.video
    if given.suffix.lower() != RESULT_ENDING:
        listen(arguments.port).close()  # a busy port is told before the tracking
        refuse_options(arguments, "video", f"to a video; it is for a {RESULT_ENDING} file")
        given, video = _result_of(given, arguments.output, arguments.models, arguments.overwrite), given
    else:
        refuse_options(arguments, "output overwrite", "to a result, which is edited where it is")
    serve(
        given,
        video=video,
        models=arguments.models,
        port=arguments.port,
        browser=not arguments.no_browser,
        announce=lambda address: say(f"Editing {given} at {address}\nEvery edit is saved at once. Ctrl-C stops."),
    )


def _result_of(source: Path, output: Path, models: Path | None, overwrite: bool) -> Path:
    """A result of this video is opened as it is, whatever its settings: tracking again would drop its refit."""
    from facetrail.batch import State, track_files
    from facetrail.batch.plan import make_plan
    from facetrail.cli.console import Console
    from facetrail.errors import InputError
    from facetrail.settings import Settings
    from facetrail.store import read_summary
    from facetrail.video.source import open_video

    plan = make_plan([source], output)
    if plan.is_collection:
        raise InputError(f"{source}: is a folder of videos; review one of them")
    fingerprint, result = open_video(source).fingerprint, output / f"{plan.entries[0].name}{RESULT_ENDING}"
    if not result.exists() or read_summary(result).fingerprint != fingerprint:
        with Console() as console:
            outcomes = track_files([source], output, Settings(models=models), overwrite=overwrite, watcher=console)
        if outcomes[0].state == State.FAILED:
            raise SystemExit(1)  # the console has said why
        console.conclude(outcomes, output, overlay=False)
    return result
