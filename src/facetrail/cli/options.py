"""Options that several commands share, and how their values are written."""

import argparse
import math
import re
from pathlib import Path

from facetrail.settings import UserBox

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*|\.\d+)")


def parse_time(text: str) -> float:
    """Seconds, m:s or h:m:s."""
    match = _TIME.fullmatch(text.strip())
    if not match or any(float(part) >= 60 for part in text.split(":")[1:]):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 90, 1:30 or 1:02:03.5")
    hours, minutes, seconds = map(float, match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def parse_box(text: str) -> UserBox:
    """FRAME,X,Y,W,H, with the frame counted from 1 as in the CSV."""
    try:
        frame, x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not FRAME,X,Y,W,H, such as 1,210,80,120,120") from None
    if not (frame.is_integer() and frame >= 1):
        raise argparse.ArgumentTypeError(f"{text!r}: FRAME is a whole number, counted from 1")
    if not (math.isfinite(x + y + width + height) and min(width, height) > 0):
        raise argparse.ArgumentTypeError(f"{text!r}: X and Y must be numbers, and W and H above 0")
    return UserBox(int(frame) - 1, x, y, width, height)


def parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def add_inputs_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="a video, photo, folder of frames or folder of videos"
    )


def add_output_folder_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path(), metavar="DIR", help="where to write (default: the current folder)"
    )
    add_overwrite_option(parser)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also replace files that were changed, cover more, or are not facetrail's",
    )


def add_span_options(parser: argparse.ArgumentParser) -> None:
    """--start, --end and --fps."""
    parser.add_argument("--start", type=parse_time, metavar="TIME", help="where to begin: seconds or [h:]m:s")
    parser.add_argument("--end", type=parse_time, metavar="TIME", help="where to stop: seconds or [h:]m:s")
    add_fps_option(parser)


def add_fps_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fps", type=float, help="the frame rate of a folder of frames (default: 25) or a bare stream")


def add_models_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models",
        type=Path,
        metavar="DIR",
        help="the folder of the downloaded network (default: $FACETRAIL_MODELS, or a cache)",
    )


def add_result_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT", help="a .facetrail file")


def add_video_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--video", type=Path, metavar="PATH", help="where the video is now, if it has moved")


def add_output_file_option(parser: argparse.ArgumentParser, ending: str) -> None:
    """-o, for a command that makes one file from a result; see `output_file`."""
    kind = ending.rpartition(".")[2]
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help=f"a .{kind} file, or a folder (default: NAME{ending} beside RESULT)",
    )
    add_overwrite_option(parser)


def output_file(arguments: argparse.Namespace, ending: str) -> Path:
    result: Path = arguments.result
    output: Path = arguments.output or result.parent
    if output.suffix.lower() == f".{ending.rpartition('.')[2]}" and not output.is_dir():
        return output
    return output / f"{result.stem}{ending}"
