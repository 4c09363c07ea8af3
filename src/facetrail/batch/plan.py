"""From what the user named to a list of videos, each with an output name of its own."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from facetrail.errors import InputError
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, SUMMARY_NAME
from facetrail.video.names import absolute, images_in, is_hidden, is_video, natural_order


class PlannedInput(NamedTuple):
    source: Path
    """The absolute path of a video, a photo or a folder of frames."""
    name: Path
    """Where its outputs go below the output folder, without their endings."""
    size: int
    """Bytes, as a guess at the work."""


class Folder(NamedTuple):
    path: Path
    is_collection: bool
    files: int
    """The videos of a collection, or else the frames."""


@dataclass(frozen=True)
class Plan:
    entries: tuple[PlannedInput, ...]
    folders: tuple[Folder, ...]
    """What each folder among the inputs was taken for."""
    is_collection: bool
    """Whether the run has a summary, and resumes unless told not to."""


def make_plan(
    inputs: Iterable[str | os.PathLike[str]], output: Path, on_cluster: bool = False, boxed: bool = False
) -> Plan:
    """A folder with videos anywhere below it is a collection; one with only pictures is a single video.

    `boxed` says that the user points at a face, which allows only one input.
    """
    entries, folders = [], []
    for path in dict.fromkeys(map(absolute, inputs)):
        try:
            if not path.is_dir():
                entries.append(PlannedInput(path, Path(path.stem), _size(path)))
            elif videos := sorted(_videos_below(path, output), key=natural_order):
                folders.append(Folder(path, True, len(videos)))
                entries += [
                    PlannedInput(video, video.relative_to(path).with_suffix(""), _size(video)) for video in videos
                ]
            elif frames := images_in(path):
                folders.append(Folder(path, False, len(frames)))
                entries.append(PlannedInput(path, Path(path.name), len(frames) * _size(frames[0])))
            else:
                raise InputError(f"{path}: there are no videos below this folder, and no pictures right inside it")
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    is_collection = on_cluster or any(folder.is_collection for folder in folders)
    plan = Plan(tuple(dict.fromkeys(entries)), tuple(folders), is_collection)
    if boxed and len(plan.entries) > 1:
        raise InputError(f"a box points into one video, but there are {len(plan.entries)} inputs")
    _refuse_collisions(plan, output)
    return plan


def _refuse_collisions(plan: Plan, output: Path) -> None:
    """Names count as one wherever some file system would take them for one."""
    owners: dict[str, object] = {SUMMARY_NAME: "the summary"} if plan.is_collection else {}
    for entry in plan.entries:
        name = f"{entry.name}{CSV_ENDING}"
        owner = owners.setdefault(unicodedata.normalize("NFC", name).casefold(), entry.source)
        if owner != entry.source:
            raise InputError(
                f"{owner} and {entry.source} would both be written to {output / name};"
                " rename one, or give a folder that holds them in different subfolders"
            )


def _videos_below(root: Path, output: Path) -> Iterator[Path]:
    """Links to folders are followed, except back up the tree. Hidden files and our own outputs are left out."""
    output = output.resolve()
    waiting = [(root, frozenset([root.resolve()]))]
    while waiting:
        folder, above = waiting.pop()
        with os.scandir(folder) as children:
            for child in children:
                path = Path(child.path)
                if is_hidden(child.name) or child.name.endswith(OVERLAY_ENDING) or child.name == "lost+found":
                    continue
                if not child.is_dir():
                    if is_video(path):
                        yield path
                elif (real := path.resolve()) != output and not any(seen.is_relative_to(real) for seen in above):
                    waiting.append((path, above | {real}))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
