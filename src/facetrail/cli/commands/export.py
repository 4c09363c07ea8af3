"""Write a result in another tool's format.

It is the result's current state, with every correction. Given a folder, it exports every result below it.
"""

import argparse
from dataclasses import fields
from pathlib import Path

from facetrail.cli.arguments import refuse_options
from facetrail.cli.options import add_models_option, add_overwrite_option, add_video_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.exports.options import CROP_SIZES, FORMATS, IMAGE_FORMATS, LJSON_VERSIONS, ONLY_FOR, ExportOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="a .facetrail file, or a folder with many")
    parser.add_argument("--format", choices=FORMATS, default="csv", help="default: csv")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: the result's folder")
    parser.add_argument("--person", metavar="ID|NAME", help="only this person, in files named NAME.person_ID")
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
    crops = parser.add_argument_group("crops and clips")
    crops.add_argument("--region", choices=CROP_SIZES, help="default: face")
    crops.add_argument("--size", type=int, metavar="PIXELS", help="default: 224 for a face and 96 for a mouth")
    add = parser.add_argument_group("clips").add_argument
    add("--min-seconds", type=float, metavar="S", help="leave out shorter appearances (default: 1)")
    add("--min-size", type=float, metavar="PIXELS", help="a narrower face ends a clip")
    add("--max-yaw", type=float, metavar="DEGREES", help="a face that is turned further ends a clip")
    add("--margin", type=float, help="room on each side, in widths of the face or mouth (default: 0.45)")
    add("--fps", type=float, help="the clips' frame rate (default: the video's)")
    add("--sample-rate", type=int, metavar="HZ", help="of the clips' sound, which is mono (default: 48000)")


def run(arguments: argparse.Namespace) -> None:
    from facetrail.exports.api import export

    for name, formats in ONLY_FOR.items():
        if arguments.format not in formats:
            refuse_options(arguments, name, f"to {arguments.format}; it is an option of {', '.join(formats)}")
    given = {option.name: getattr(arguments, option.name) for option in fields(ExportOptions)}
    options = {name: value for name, value in given.items() if value is not None}
    source, person = arguments.result, arguments.person
    is_collection = source.is_dir()
    if person and person.isdecimal() and person == str(int(person)) and not is_collection:
        options["person"] = int(person)
    usual = (source if is_collection else source.parent) / ("roster" if arguments.format == "roster" else "")
    with ProgressBar() as progress:
        paths = export(source, folder=arguments.output or usual, progress=progress, **options)
    for path in paths:
        say(f"Wrote {path}")
