"""Score the quality of every face, and save each person's best frames.

Write NAME.quality.csv with five measures and a score for each face in each frame, and pictures in NAME.best/.
"""

import argparse
from pathlib import Path

from facetrail.cli.arguments import refuse_options
from facetrail.cli.options import (
    add_models_option,
    add_output_folder_option,
    add_span_options,
    add_video_option,
    parse_count,
)
from facetrail.cli.progress import ProgressBar, say, say_remarks
from facetrail.outputs import BEST_ENDING, RESULT_ENDING, check_output_folder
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
    from facetrail.outputs.coverage import Coverage
    from facetrail.outputs.place import Place
    from facetrail.pipeline import track
    from facetrail.quality import assess_quality
    from facetrail.store import load_result
    from facetrail.video.names import absolute
    from facetrail.video.source import open_video

    source, is_result = absolute(arguments.input), arguments.input.suffix.lower() == RESULT_ENDING
    if is_result:
        refuse_options(arguments, "start end fps models", f"to {source}, which is tracked already")
    else:
        refuse_options(arguments, "video", f"to {source}; it is only for a {RESULT_ENDING} file")
    settings = Settings(**{name: getattr(arguments, name) for name in ("start", "end", "fps", "models")})
    stem, stored = arguments.output / (source.name if source.is_dir() else source.stem), None
    if is_result:
        coverage = Coverage.of(stored := load_result(source))
    else:
        coverage = Coverage.planned(open_video(source, settings.fps).fingerprint, settings)
    check_output_folder(arguments.output)
    Place(f"{stem}.quality.csv", coverage, arguments.overwrite)  # refuses now, and not after the work
    with ProgressBar() as progress:
        result = stored or track(source, settings, progress)
        qualities = assess_quality(result, arguments.video, progress)
    qualities.write_csv(f"{stem}.quality.csv", overwrite=arguments.overwrite)
    pictures = qualities.save_best_frames(
        f"{stem}{BEST_ENDING}", arguments.best, arguments.whole, overwrite=arguments.overwrite
    )
    say_remarks(source, result.video.remarks)
    people = counted(len(result.people), "person", "people")
    say(f"{stem}.quality.csv: {counted(len(qualities.frames), 'face')} of {people}")
    if pictures:
        say(f"{stem}{BEST_ENDING}: {counted(len(pictures), 'picture')}")
