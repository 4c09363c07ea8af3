"""Add or renew the measures of a result, without tracking again.

The default measures and those that RESULT has are worked out anew. Its points and edits stay as they are.
"""

import argparse

from facetrail.cli.options import add_models_option, add_result_argument, add_video_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.runtime.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_argument(parser)
    parser.add_argument(
        "--add",
        action="append",
        default=[],
        metavar="NAME",
        help="a measure that `track` leaves out, such as quality or irises; give it once for each",
    )
    add_video_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.measures import measures_of
    from facetrail.measures.kinds import PointMeasure
    from facetrail.measuring import measure
    from facetrail.store import ResultFile

    with ProgressBar() as progress:
        result = measure(
            arguments.result, arguments.add, video=arguments.video, models=arguments.models, progress=progress
        )
    tables = [person.faces for person in result.people]
    measures = measures_of(tables, arguments.add)
    names = ", ".join(one.name for one in measures if one.title)  # one without a title is only a step towards others
    say(f"Updated {arguments.result}: {names} for {counted(sum(map(len, tables)), 'face')}")
    of_pixels = ", ".join(one.name for one in measures if not isinstance(one, PointMeasure))
    if of_pixels and (waiting := ResultFile(arguments.result, lazy=True).read().state.unrefitted_corrections):
        say(f"For {counted(waiting, 'corrected face')}, these are empty until `facetrail refit`: {of_pixels}")
