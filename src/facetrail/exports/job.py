"""One export: which files it writes, and where."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import numpy as np

from facetrail.arrays import Floats
from facetrail.edits.faces import blank_faces
from facetrail.errors import FormatError
from facetrail.exports.folder import whole_folder
from facetrail.exports.irises import find_irises
from facetrail.exports.options import CROP_SIZES, ExportOptions
from facetrail.exports.pictures import write_crops, write_frames
from facetrail.footage import open_footage
from facetrail.formats.coco import write_coco
from facetrail.formats.cvat_writer import write_cvat, write_cvat_labels
from facetrail.formats.folders import LJSON_FOLDER, PTS_FOLDER, FrameImages, frame_stem, person_folder
from facetrail.formats.imglab import write_imglab
from facetrail.formats.lip_reading import write_pickle
from facetrail.formats.ljson import ljson_text
from facetrail.formats.mot import write_mot
from facetrail.formats.npz import write_npz
from facetrail.formats.openface import Extras, write_csv
from facetrail.formats.pts import pts_text
from facetrail.generic.mesh import MeshNetwork
from facetrail.networks.cache import load_google_networks
from facetrail.result import Person, Result
from facetrail.settings import Progress
from facetrail.store import load_result
from facetrail.video.source import Video

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Job:
    result: Result
    name: str
    options: ExportOptions
    progress: Progress

    @classmethod
    def open(cls, source: Result | str | PathLike[str], options: ExportOptions, progress: Progress) -> "Job":
        if isinstance(source, Result):
            result, name = source, source.video.path.name if source.video.file_names else source.video.path.stem
        else:
            result, name = load_result(source), Path(source).stem
        if options.person is not None:
            result = replace(result, people=(result.person(options.person),))
        return cls(result, name, options, progress)

    def write(self, folder: Path) -> list[Path]:
        images = FrameImages(f"{self.name}/frames", f".{self.options.image_format}")
        if self.options.format in ("dlib", "coco") and _NOT_TEXT.search(self.name):
            raise FormatError(f"{self.name!r} cannot be the name of an image folder in XML or JSON; rename the result")
        video = self._video if self.options.frames else None  # a lost video stops the export before it begins
        written = self._write_format(folder, images)
        if video:
            write_frames(self.result.video, video, folder / images.folder, images.suffix, self.progress)
            written.append(folder / images.folder)
        return written

    def extras(self) -> Extras:
        irises = None
        if self.options.irises:
            video = self._video
            network = MeshNetwork(load_google_networks(self.options.models))
            irises = find_irises(self.result, video, network, self.progress)
        return Extras(self.options.point_confidence, self.options.points_3d, irises)

    @cached_property
    def _video(self) -> Video:
        return open_footage(self.result, self.options.video)

    def _write_format(self, folder: Path, images: FrameImages) -> list[Path]:
        result, name, options = self.result, self.name, self.options
        match options.format:
            case "csv":
                write_csv(result, path := folder / f"{name}.csv", self.extras())
            case "pts":
                self._write_frame_files(path := folder / name / PTS_FOLDER, ".pts", pts_text)
            case "ljson":
                text = partial(ljson_text, version=options.ljson_version)
                self._write_frame_files(path := folder / name / LJSON_FOLDER, ".ljson", text)
            case "dlib":
                write_imglab(result, path := folder / f"{name}.dlib.xml", images)
            case "coco":
                write_coco(result, path := folder / f"{name}.coco.json", images)
            case "mot":
                write_mot(result, path := folder / f"{name}.txt")
            case "npz":
                write_npz(result, path := folder / f"{name}.npz")
            case "cvat":
                write_cvat(result, path := folder / f"{name}.cvat.xml")
                write_cvat_labels(labels := folder / f"{name}.cvat-labels.json")
                return [path, labels]
            case "pickle":
                return self._write_pickles(folder)
            case _:
                return self._write_crops(folder)
        return [path]

    def _own_folders(self, folder: Path) -> Sequence[tuple[Person, Path]]:
        """Where each person with points goes in a format that holds one face."""
        people = [person for person in self.result.people if person.has_points.any()]
        return [(person, folder / person_folder(person.id) if len(people) > 1 else folder) for person in people]

    def _write_frame_files(self, folder: Path, suffix: str, text: Callable[[Floats], str]) -> None:
        done, total = 0, sum(int(person.has_points.sum()) for person in self.result.people)
        with whole_folder(folder) as draft:
            for person, own in self._own_folders(draft):
                own.mkdir(exist_ok=True)
                for row in np.flatnonzero(person.has_points):
                    (own / (frame_stem(person.frames[row]) + suffix)).write_bytes(text(person.points[row]).encode())
                    done += 1
                    self.progress("files", done, total)

    def _write_pickles(self, folder: Path) -> list[Path]:
        # With nobody in the video, a pipeline still expects its list of None.
        places = self._own_folders(folder) or [(blank_faces(np.empty(0, np.int64)), folder)]
        for person, own in places:
            write_pickle(person, self.result.video.frames.stop, own / f"{self.name}.pkl")
        return [own / f"{self.name}.pkl" for _, own in places]

    def _write_crops(self, folder: Path) -> list[Path]:
        region = self.options.region
        targets = [(person, own / f"{self.name}.{region}.mp4") for person, own in self._own_folders(folder)]
        if not targets:
            raise FormatError(f"{self.result.video.path}: nobody has landmarks, so there is nothing to crop")
        size = self.options.size or CROP_SIZES[region]
        write_crops(self.result.video, self._video, targets, region, size, self.progress)
        return [path for _, path in targets]
