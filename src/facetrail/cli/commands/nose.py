"""Follow one person's nose, without landmarks.

For each input, write NAME.nose.csv with a box for every frame. Tracking starts at the best frame of the most
prominent person, and runs forwards and backwards from there.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from facetrail.cli.options import add_models_option, parse_box
from facetrail.cli.progress import ProgressBar, say
from facetrail.errors import FacetrailError, InputError, ModelError
from facetrail.outputs import OVERLAY_ENDING, check_output_folder
from facetrail.wording import counted

if TYPE_CHECKING:
    from facetrail.batch.plan import Entry


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="a video, photo, folder of frames or folder of videos")
    add("-o", "--output", type=Path, default=Path(), metavar="DIR", help="where to write (default: the current folder)")
    add("--overlay", action="store_true", help=f"also write NAME.nose{OVERLAY_ENDING}, with the box drawn on it")
    add("--region", choices=("nose", "face"), default="nose", help="what to follow (default: nose)")
    add("--start", choices=("best", "first"), default="best", help="the frame to start from (default: best)")
    add("--box", type=parse_box, metavar="FRAME,X,Y,W,H", help="follow this box, from a frame counted from 1")
    add("--fps", type=float, help="the frame rate of a folder of frames (default: 25)")
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from facetrail.batch.plan import make_plan

    entries, failed = make_plan(arguments.inputs, arguments.output).entries, False
    if arguments.box and len(entries) > 1:
        raise InputError(f"a box points into one video, but there are {len(entries)} inputs")
    check_output_folder(arguments.output)
    for entry in entries:
        try:
            _follow(entry, arguments)
        except ModelError:  # it would fail every input
            raise
        except FacetrailError as error:
            say(f"facetrail: {error}", error=True)
            failed = True
    return int(failed)


def _follow(entry: "Entry", arguments: argparse.Namespace) -> None:
    from facetrail.following import follow_nose

    options = {name: getattr(arguments, name) for name in ("region", "start", "box", "fps", "models")}
    stem = f"{arguments.output / entry.name}.nose"
    with ProgressBar() as progress:
        trail = follow_nose(entry.source, progress=progress, **options)
        trail.write_csv(f"{stem}.csv")
        if arguments.overlay:
            trail.write_overlay(f"{stem}{OVERLAY_ENDING}", progress)
    if trail.video.damage:
        say(f"facetrail: {entry.source}: {trail.video.damage}; the frames that decode are kept", error=True)
    frames = counted(len(trail.success), "frame")
    if trail.start_frame is None:
        say(f"{stem}.csv: no {arguments.region} was found in {frames}; --box points at one")
    else:
        say(f"{stem}.csv: followed in {trail.success.mean():.1%} of {frames}, from frame {trail.start_frame + 1}")
