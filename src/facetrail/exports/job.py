"""One export: which files it writes, and where.

What reads the video is imported only when it is needed: that takes longer than most exports do.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from facetrail.edits.faces import NO_FACES
from facetrail.errors import FormatError
from facetrail.exports.options import CROP_SIZES, ExportOptions
from facetrail.exports.stage import Stage, staging
from facetrail.formats.coco import write_coco
from facetrail.formats.cvat_writer import write_cvat, write_cvat_labels
from facetrail.formats.folders import FRAMES_FOLDER, LJSON_FOLDER, PTS_FOLDER, FrameImages, person_folder
from facetrail.formats.frame_files import Contents, write_frame_files
from facetrail.formats.imglab import IMGLAB_BEGINNING, write_imglab
from facetrail.formats.lip_reading import write_pickle
from facetrail.formats.ljson import ljson_files
from facetrail.formats.mot import MOT_BEGINNING, write_mot
from facetrail.formats.npz import NPZ_BEGINNING, write_npz
from facetrail.formats.openface import Extras, check_csv_replaceable, write_csv
from facetrail.formats.pts import pts_files
from facetrail.measures.irises import IRISES
from facetrail.result import Person, Result
from facetrail.settings import Progress
from facetrail.store import load_result
from facetrail.store.outputs import CSV_ENDING

if TYPE_CHECKING:
    from facetrail.video.source import Video

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
LEAST_BYTES_A_FACE = {
    "csv": 850, "pts": 840, "ljson": 1800, "dlib": 2300, "cvat": 5900,
    "coco": 1050, "mot": 40, "pickle": 544, "npz": 880, "crops": 0,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class ExportJob:
    result: Result
    name: str
    options: ExportOptions
    progress: Progress

    @classmethod
    def open(cls, source: Result | str | PathLike[str], options: ExportOptions, progress: Progress) -> "ExportJob":
        if isinstance(source, Result):
            result, name = source, source.video.path.name if source.video.file_names else source.video.path.stem
        else:
            result, name = load_result(source, lazy=True), Path(source).stem
        if options.person is not None:
            result = replace(result, people=(result.person(options.person),))
        return cls(result, name, options, progress)

    def write(self, folder: Path) -> list[Path]:
        options = self.options
        images = FrameImages(f"{self.name}/{FRAMES_FOLDER}", f".{options.image_format}")
        if options.format in ("dlib", "coco") and _NOT_TEXT.search(self.name):
            raise FormatError(f"{self.name!r} cannot be the name of an image folder in XML or JSON; rename the result")
        video = self._video if options.frames else None  # a lost video stops the export before it begins
        with staging(folder, self._face_count * LEAST_BYTES_A_FACE[options.format]) as stage:
            frames = stage.folder(images.folder) if video else None
            written = self._write_format(stage, images)
            if video and frames:
                from facetrail.exports.pictures import write_frames

                write_frames(self.result.video, video, frames, images.suffix, self.progress)
                written.append(frames)
        return [stage.final(path) for path in written]

    def table(self) -> tuple[Result, Extras]:
        """What the CSV is made from."""
        result, options = self.result, self.options
        if options.irises:
            from facetrail.measuring import measured

            result = measured(result, [IRISES], self._video, options.models, self.progress)
        return result, Extras(options.point_confidence, options.points_3d, options.irises)

    @cached_property
    def _video(self) -> "Video":
        from facetrail.store.footage import open_footage

        return open_footage(self.result, self.options.video)

    @cached_property
    def _face_count(self) -> int:
        return sum(int(person.has_points.sum()) for person in self.result.people)

    def _write_format(self, stage: Stage, images: FrameImages) -> list[Path]:
        result, name, options = self.result, self.name, self.options
        match options.format:
            case "csv":
                check_csv_replaceable(stage.final(path := stage.file(name + CSV_ENDING)))
                result, extras = self.table()
                write_csv(result, path, extras)
            case "pts":
                self._write_frame_files(path := stage.folder(f"{name}/{PTS_FOLDER}"), ".pts", pts_files)
            case "ljson":
                contents = partial(ljson_files, version=options.ljson_version)
                self._write_frame_files(path := stage.folder(f"{name}/{LJSON_FOLDER}"), ".ljson", contents)
            case "dlib":
                write_imglab(result, path := stage.file(f"{name}.dlib.xml", IMGLAB_BEGINNING), images)
            case "coco":
                write_coco(result, path := stage.file(f"{name}.coco.json"), images)
            case "mot":
                write_mot(result, path := stage.file(f"{name}.txt", MOT_BEGINNING))
            case "npz":
                write_npz(result, path := stage.file(f"{name}.npz", NPZ_BEGINNING))
            case "cvat":
                write_cvat_labels(labels := stage.file(f"{name}.cvat-labels.json"))
                write_cvat(result, path := stage.file(f"{name}.cvat.xml"))
                return [path, labels]
            case "pickle":
                return self._write_pickles(stage)
            case _:
                return self._write_crops(stage)
        return [path]

    def _own_folders(self) -> Sequence[tuple[Person, Path]]:
        """The subfolder of each person with points, in a format that holds one face."""
        people = [person for person in self.result.people if person.has_points.any()]
        return [(person, Path(person_folder(person.id) if len(people) > 1 else "")) for person in people]

    def _write_frame_files(self, folder: Path, suffix: str, contents: Contents) -> None:
        done = 0
        for person, own in self._own_folders():
            for count in write_frame_files(person, folder / own, suffix, contents):
                self.progress("Writing files", done := done + count, self._face_count)

    def _write_pickles(self, stage: Stage) -> list[Path]:
        # With nobody in the video, a pipeline still expects its list of None.
        places = self._own_folders() or [(NO_FACES, Path())]
        targets = [(person, stage.file(own / f"{self.name}.pkl")) for person, own in places]
        for person, path in targets:
            write_pickle(person, self.result.video.frames.stop, path)
        return [path for _, path in targets]

    def _write_crops(self, stage: Stage) -> list[Path]:
        from facetrail.exports.pictures import write_crops

        region = self.options.region
        targets = [(person, stage.file(own / f"{self.name}.{region}.mp4")) for person, own in self._own_folders()]
        if not targets:
            raise FormatError(f"{self.result.video.path}: nobody has landmarks, so there is nothing to crop")
        size = self.options.size or CROP_SIZES[region]
        write_crops(self.result.video, self._video, targets, region, size, self.progress)
        return [path for _, path in targets]
