"""The `facetrail` command."""

import argparse
import gc
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from facetrail.cli import commands
from facetrail.cli.arguments import Parser
from facetrail.cli.progress import complain, say
from facetrail.errors import FacetrailError
from facetrail.runtime.own_process import take_over_process


def program() -> None:
    """Run as a process of our own, whose start and exit we may tune."""
    take_over_process()
    logging.basicConfig(format="facetrail: %(message)s")
    try:
        code = main()
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    gc.freeze()
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(prog="facetrail", description="Track faces through recorded video.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(module.name, help=summary, description=command.__doc__)
        command.configure(subparser)
        subparser.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.run(arguments) or 0)
    except FacetrailError as error:
        complain(str(error))
    except BrokenPipeError:
        raise
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        complain("the machine ran out of memory")
    except KeyboardInterrupt:
        return 130
    return 1


class _Version(argparse.Action):
    """Unlike argparse's own, this looks the version up only when asked, which keeps every other command quick."""

    def __call__(self, parser: argparse.ArgumentParser, *details: object) -> None:
        from importlib.metadata import version

        say(f"facetrail {version('facetrail')}")
        parser.exit()
