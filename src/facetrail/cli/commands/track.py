"""Track every face in videos, folders of frames or photos.

For each input, write NAME.csv and NAME.facetrail. A folder with videos anywhere below it is a collection: the outputs
mirror its tree, a summary tells how each video fared, and running the command again resumes.
"""

import argparse
from dataclasses import fields
from pathlib import Path

from facetrail.cli.options import (
    add_inputs_argument,
    add_models_option,
    add_output_folder_option,
    add_span_options,
    parse_box,
    parse_count,
)
from facetrail.formats.roster import read_roster
from facetrail.runtime.cores import usable_cores
from facetrail.runtime.early import starting_early
from facetrail.settings import STEP_NAMES, Settings
from facetrail.video.names import is_video

_BYTES_A_WORKER = 4 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs_argument(parser)
    add_output_folder_option(parser)
    add = parser.add_argument
    add("--overlay", action="store_true", help="also write NAME.overlay.mp4, the video with the faces drawn on it")
    add_span_options(parser)
    add_models_option(parser)
    add(
        "--fov", type=float, metavar="DEGREES", help="what the picture spans from left to right, for the pose_* columns"
    )

    add = parser.add_argument_group("which faces").add_argument
    add("--min-face", type=float, metavar="PIXELS", help="the width of the smallest face; smaller is slower")
    add("--roster", type=Path, metavar="DIR", help="name people by their photos, which are in a subfolder for each")
    add("--person", metavar="ID|PHOTO|NAME", help="keep only this person; a name needs --roster")
    add(
        "--box",
        type=parse_box,
        action="append",
        default=[],
        dest="boxes",
        metavar="FRAME,X,Y,W,H",
        help="point at a face that is not found, in a frame counted from 1; may be repeated",
    )

    add = parser.add_argument_group("the method").add_argument
    add("--until", choices=STEP_NAMES, default=STEP_NAMES[-1], help="the last step to run (default: all of them)")
    add("--raw", action="store_true", help="skip the solve over time that removes jitter")
    add("--retrain", action="store_true", help="in Step 4, train each person's detector anew; this is slower")
    add("--trained", type=Path, metavar="PATH", help="generic models made by `facetrail train`")

    add = parser.add_argument_group("many videos").add_argument
    add("--jobs", type=parse_count, metavar="N", help="videos to track at once (default: as many as fill the cores)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, whose workers see the same files")
    add(
        "--resume",
        action=argparse.BooleanOptionalAction,
        help="skip unchanged videos that this release finished with these settings (default: only in a collection)",
    )


def run(arguments: argparse.Namespace) -> int:
    with starting_early(0 if arguments.scheduler else _likely_workers(arguments.inputs), "facetrail.pipeline"):
        return _track(arguments)


def _likely_workers(inputs: list[Path]) -> int:
    """A guess from the files' sizes, made before the libraries that could open them are imported."""
    videos = (path for path in inputs if is_video(path) and path.is_file())
    return min(sum(path.stat().st_size for path in videos) // _BYTES_A_WORKER, usable_cores() - 1)


def _track(arguments: argparse.Namespace) -> int:
    from facetrail.batch import State, track_files
    from facetrail.cli.console import Console

    options = {option.name: getattr(arguments, option.name) for option in fields(Settings)}
    options["boxes"], options["person"] = tuple(arguments.boxes), _person(arguments.person, arguments.roster)
    with Console() as console:
        outcomes = track_files(
            arguments.inputs,
            arguments.output,
            Settings(**options),
            overlay=arguments.overlay,
            overwrite=arguments.overwrite,
            resume=arguments.resume,
            jobs=arguments.jobs,
            scheduler=arguments.scheduler,
            watcher=console,
        )
    console.conclude(outcomes, arguments.output, arguments.overlay)
    return int(any(outcome.state == State.FAILED for outcome in outcomes))


def _person(text: str | None, roster: Path | None) -> int | str | None:
    """A number is an id, unless the roster has it as a participant's code."""
    if text and text.isdecimal() and not (roster and text in read_roster(roster)):
        return int(text)
    return text
