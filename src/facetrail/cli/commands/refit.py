"""Learn from a result's corrections, and refit the corrected people's frames.

Corrected points stay exactly as given. RESULT is updated, and so is the CSV beside it.
"""

import argparse
from pathlib import Path

from facetrail.cli.options import add_models_option, add_result_argument, add_video_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.runtime.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_argument(parser)
    parser.add_argument(
        "--corrections",
        type=Path,
        metavar="PATH",
        help="more corrections to store first: a folder of 000021.pts or LJSON files, a file that `facetrail evaluate`"
        " reads, or another result",
    )
    add_video_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.refitting import refit
    from facetrail.result import Step

    with ProgressBar() as progress:
        result = refit(
            arguments.result, arguments.corrections, video=arguments.video, models=arguments.models, progress=progress
        )
    counts = {person: int((person.steps == Step.CORRECTED).sum()) for person in result.people}
    for person, count in counts.items():
        if count:
            faces = counted(int(person.has_points.sum()), "face")
            say(f"Person {person.id}: {faces} refitted from {counted(count, 'correction')}")
    if any(counts.values()):
        say(f"Updated {arguments.result}")
    else:
        say(f"{arguments.result} has no corrections to learn from; `facetrail review` makes them.")
