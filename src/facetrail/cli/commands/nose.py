"""Follow one person's nose, without landmarks.

For each input, write NAME.nose.csv with a box for every frame. Tracking starts at the best frame of the most
prominent person, and runs forwards and backwards from there.
"""

import argparse
from typing import TYPE_CHECKING

from facetrail.cli.options import (
    add_fps_option,
    add_inputs_argument,
    add_models_option,
    add_output_folder_option,
    parse_box,
)
from facetrail.cli.progress import ProgressBar, complain, say, say_remarks
from facetrail.errors import FacetrailError, ModelError
from facetrail.outputs import OVERLAY_ENDING, check_output_folder
from facetrail.runtime.wording import counted

if TYPE_CHECKING:
    from facetrail.batch.plan import PlannedInput


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs_argument(parser)
    add_output_folder_option(parser)
    add = parser.add_argument
    add("--overlay", action="store_true", help=f"also write NAME.nose{OVERLAY_ENDING}, with the box drawn on it")
    add("--region", choices=("nose", "face"), default="nose", help="what to follow (default: nose)")
    add("--start", choices=("best", "first"), default="best", help="the frame to start from (default: best)")
    add("--box", type=parse_box, metavar="FRAME,X,Y,W,H", help="follow this box, from a frame counted from 1")
    add_fps_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from facetrail.batch.plan import make_plan

    entries, failed = make_plan(arguments.inputs, arguments.output, boxed=bool(arguments.box)).entries, False
    check_output_folder(arguments.output)
    for entry in entries:
        try:
            _follow(entry, arguments)
        except ModelError:  # it would fail every input
            raise
        except FacetrailError as error:
            complain(str(error))
            failed = True
    return int(failed)


def _follow(entry: PlannedInput, arguments: argparse.Namespace) -> None:
    from facetrail.nose import follow_nose
    from facetrail.outputs.coverage import Coverage
    from facetrail.outputs.place import Place
    from facetrail.video.source import open_video

    options = {name: getattr(arguments, name) for name in ("region", "start", "box", "fps", "models")}
    stem = f"{arguments.output / entry.name}.nose"
    coverage = Coverage(open_video(entry.source, arguments.fps).fingerprint)
    for ending in [".csv"] + [OVERLAY_ENDING] * arguments.overlay:
        Place(stem + ending, coverage, arguments.overwrite)  # refuses now, and not after the work
    with ProgressBar() as progress:
        trail = follow_nose(entry.source, progress=progress, **options)
        trail.write_csv(f"{stem}.csv", overwrite=arguments.overwrite)
        if arguments.overlay:
            trail.write_overlay(f"{stem}{OVERLAY_ENDING}", progress, overwrite=arguments.overwrite)
    say_remarks(entry.source, trail.remarks)
    frames = counted(len(trail.success), "frame")
    if trail.start_frame is None:
        say(f"{stem}.csv: no {arguments.region} was found in {frames}; --box points at one")
    else:
        say(f"{stem}.csv: followed in {trail.success.mean():.1%} of {frames}, from frame {trail.start_frame + 1}")
