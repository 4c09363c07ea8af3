"""Score trackers against the truth, on a video or a whole data set.

Prints a table, and writes it with JSON and plots. A missed face counts as a failure.
"""

import argparse
from dataclasses import fields
from pathlib import Path

from facetrail.cli.options import add_overwrite_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.errors import InputError
from facetrail.evaluation.options import CHOICES, EvaluationOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="an annotation file, or a folder of them")
    parser.add_argument("predictions", type=Path, nargs="+", metavar="PREDICTION", help="the same for each tracker")
    parser.add_argument("-o", "--output", type=Path, default="scores", metavar="DIR", help="default: scores")
    add_overwrite_option(parser)
    parser.add_argument("--names", nargs="+", metavar="NAME", help="what to call each prediction")
    parser.add_argument(
        "--group", action="append", dest="groups", metavar="PATTERN", help="also score these videos, as 'talk_*'"
    )
    parser.add_argument("--sparse", action="store_true", help="judge only the frames that have a true face")
    parser.add_argument("--points", type=int, choices=CHOICES["points"], help="default: 68")
    parser.add_argument("--normaliser", choices=CHOICES["normaliser"], help="default: eyes, the outer corners")
    parser.add_argument("--threshold", type=float, metavar="ERROR", help="of the area and of failure; default: 0.08")
    parser.add_argument(
        "--region",
        nargs="+",
        choices=CHOICES["region"],
        help="the box to score, for all predictions or for each; default: nose for NAME.nose.csv, else face",
    )
    vw300 = parser.add_argument_group("300-VW")
    vw300.add_argument("--category", choices=CHOICES["category"], help="only these test videos; test is all three")
    vw300.add_argument("--excluded", type=Path, metavar="DIR", help="where the ID.mat files are, if not in TRUTH")


def run(arguments: argparse.Namespace) -> None:
    from facetrail.evaluation.scores import WRITTEN_FILES
    from facetrail.evaluation.scoring import evaluate
    from facetrail.outputs import check_output_folder
    from facetrail.outputs.coverage import Coverage
    from facetrail.outputs.place import Place

    def check_places(coverage: Coverage) -> None:
        for name in WRITTEN_FILES:
            Place(arguments.output / name, coverage, arguments.overwrite)

    predictions = arguments.predictions
    if names := arguments.names:
        if not len(set(names)) == len(names) == len(predictions):
            raise InputError(f"--names needs {len(predictions)} different names, one for each prediction")
        predictions = dict(zip(names, predictions, strict=True))
    given = {option.name: getattr(arguments, option.name) for option in fields(EvaluationOptions)}
    options = {name: value for name, value in given.items() if value is not None}
    check_output_folder(arguments.output)
    with ProgressBar() as progress:
        evaluation = evaluate(arguments.truth, predictions, progress=progress, planned=check_places, **options)
    paths = evaluation.write(arguments.output, overwrite=arguments.overwrite)  # before a closed pipe can lose them
    say(evaluation.table() + "\n")
    for path in paths:
        say(f"Wrote {path}")
