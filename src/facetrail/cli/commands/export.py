"""Write a result in another tool's format.

It is the result's current state, with every correction.
"""

import argparse
from dataclasses import fields
from pathlib import Path

from facetrail.cli.arguments import refuse_options
from facetrail.cli.options import add_models_option, add_overwrite_option, add_result_argument, add_video_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.exports.options import CROP_SIZES, FORMATS, IMAGE_FORMATS, LJSON_VERSIONS, ONLY_FOR, ExportOptions


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_argument(parser)
    parser.add_argument("--format", choices=FORMATS, default="csv", help="default: csv")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: the result's folder")
    parser.add_argument("--person", type=int, metavar="ID", help="only this person, in files named NAME.person_ID")
    add_overwrite_option(parser)
    add_video_option(parser)
    add_models_option(parser)
    table = parser.add_argument_group("csv")
    table.add_argument("--point-confidence", action="store_true", help="add each point's confidence")
    table.add_argument("--points-3d", action="store_true", help="add X_0..Z_67, in millimetres from the camera")
    table.add_argument("--irises", action="store_true", help="add the iris centres; this reads the video")
    images = parser.add_argument_group("pts, ljson, dlib, coco and mot")
    images.add_argument("--frames", action="store_true", help="write the frames too, as images")
    images.add_argument("--image-format", choices=IMAGE_FORMATS, help="default: jpg")
    images.add_argument("--ljson-version", type=int, choices=LJSON_VERSIONS, help="default: 3; 2 for landmarker.io")
    crops = parser.add_argument_group("crops")
    crops.add_argument("--region", choices=CROP_SIZES, help="default: face")
    crops.add_argument("--size", type=int, metavar="PIXELS", help="default: 224 for a face and 96 for a mouth")


def run(arguments: argparse.Namespace) -> None:
    from facetrail.exports.api import export

    for name, formats in ONLY_FOR.items():
        if arguments.format not in formats:
            refuse_options(arguments, name, f"to {arguments.format}; it is an option of {', '.join(formats)}")
    given = {option.name: getattr(arguments, option.name) for option in fields(ExportOptions)}
    options = {name: value for name, value in given.items() if value is not None}
    with ProgressBar() as progress:
        paths = export(
            arguments.result, folder=arguments.output or arguments.result.parent, progress=progress, **options
        )
    for path in paths:
        say(f"Wrote {path}")
