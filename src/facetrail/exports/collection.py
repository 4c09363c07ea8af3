"""Export every result below a folder."""

from collections.abc import Iterator
from pathlib import Path

from facetrail.errors import InputError
from facetrail.exports.job import ExportJob
from facetrail.exports.options import ExportOptions
from facetrail.formats.manifest import MANIFEST_NAME, join_manifests
from facetrail.outputs import RESULT_ENDING, check_output_folder
from facetrail.outputs.coverage import Coverage, path_key
from facetrail.outputs.place import Place
from facetrail.settings import Progress
from facetrail.store import load_result
from facetrail.video.names import is_hidden, natural_order

_COPIES = (".shared", ".everybody")


def export_collection(root: Path, folder: Path, options: ExportOptions, progress: Progress) -> list[Path]:
    """The outputs mirror the tree, except a roster's. Clips also get one manifest of them all."""
    if options.video is not None or isinstance(options.person, int):
        raise InputError(f"{root}: a video's path or a person's id belongs to one result, and this is a folder of them")
    if not (results := sorted(_results_below(root), key=natural_order)):
        raise InputError(f"{root}: there are no {RESULT_ENDING} files below this folder")
    if not (results := [path for path in results if _has_wanted(path, options)]):
        raise InputError(f"{root}: nobody has {f'the name {options.person!r}' if options.person else 'a name'} there")
    check_output_folder(folder)
    coverage = Coverage(path_key(root), (path_key(options.region), path_key(str(options.person))))
    manifest = Place(folder / MANIFEST_NAME, coverage, options.overwrite) if options.format == "clips" else None
    written: list[tuple[Path, Path]] = []
    for path in results:
        place, job = path.parent.relative_to(root), ExportJob.open(path, options, progress)
        paths = job.flattened(place).write(folder) if options.format == "roster" else job.write(folder / place)
        written += [(output, place) for output in paths]
    if manifest:
        with manifest.draft() as draft:
            join_manifests([(clips / MANIFEST_NAME, place) for clips, place in written], folder, draft)
        written.append((manifest.path, Path()))
    return list(dict.fromkeys(path for path, _ in written))


def _results_below(root: Path) -> Iterator[Path]:
    for path in root.rglob(f"*{RESULT_ENDING}"):
        is_copy = any(suffix in _COPIES for suffix in path.suffixes[-3:])
        if not (is_copy or any(map(is_hidden, path.relative_to(root).parts))):
            yield path


def _has_wanted(path: Path, options: ExportOptions) -> bool:
    """A video in which the wanted people do not appear is passed over."""
    if options.person is None and options.format != "roster":
        return True
    result = load_result(path, lazy=True)
    return bool(result.named(str(options.person))) if options.person else any(one.name for one in result.people)
