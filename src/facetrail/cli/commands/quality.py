"""Score the quality of every face, and save each person's best frames.

Write NAME.quality.csv with five measures and a score for each face in each frame, and pictures in NAME.best/.
"""

import argparse
from pathlib import Path

from facetrail.cli.options import (
    add_models_option,
    add_output_folder_option,
    add_span_options,
    add_video_option,
    parse_count,
)
from facetrail.cli.progress import ProgressBar, say, say_damage
from facetrail.errors import InputError
from facetrail.outputs import RESULT_ENDING, check_output_folder
from facetrail.runtime.wording import counted
from facetrail.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help=f"a video, photo or folder of frames, or its {RESULT_ENDING} file")
    add_output_folder_option(parser)
    add("--best", type=parse_count, default=3, metavar="N", help="pictures for each person (default: 3)")
    add("--whole", action="store_true", help="save whole frames, in place of the heads cut from them")
    add_span_options(parser)
    add_video_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.pipeline import track
    from facetrail.quality import assess_quality
    from facetrail.store import load_result
    from facetrail.video.names import absolute

    source, is_result = absolute(arguments.input), arguments.input.suffix.lower() == RESULT_ENDING
    span = {name: getattr(arguments, name) for name in ("start", "end", "fps")}
    if is_result and any(value is not None for value in span.values()):
        raise InputError(f"{source}: is tracked already, so --start, --end and --fps do not apply")
    if arguments.video and not is_result:
        raise InputError(f"{source}: --video is only for a {RESULT_ENDING} file")
    check_output_folder(arguments.output)
    with ProgressBar() as progress:
        result = (
            load_result(source) if is_result else track(source, Settings(models=arguments.models, **span), progress)
        )
        qualities = assess_quality(result, arguments.video, progress)
    stem = arguments.output / (source.name if source.is_dir() else source.stem)
    qualities.write_csv(f"{stem}.quality.csv")
    pictures = qualities.save_best_frames(f"{stem}.best", arguments.best, arguments.whole)
    say_damage(source, result.video.damage)
    people = counted(len(result.people), "person", "people")
    say(f"{stem}.quality.csv: {counted(len(qualities.frames), 'face')} of {people}")
    if pictures:
        say(f"{stem}.best: {counted(len(pictures), 'picture')}")
