"""Draw a result on its video.

The overlay is an H.264 MP4 that plays in a browser, with the sound kept: points, id and pose axes, a colour a person.
"""

import argparse

from facetrail.cli.options import add_output_file_option, add_result_argument, add_video_option, output_file
from facetrail.cli.progress import ProgressBar, say
from facetrail.outputs import OVERLAY_ENDING


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_argument(parser)
    add_output_file_option(parser, OVERLAY_ENDING)
    add_video_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.drawing.overlay import render
    from facetrail.store import load_result

    result = load_result(arguments.result)
    with ProgressBar() as progress:
        path = render(
            result, output_file(arguments, OVERLAY_ENDING), arguments.video, progress, overwrite=arguments.overwrite
        )
    say(f"Wrote {path}")
