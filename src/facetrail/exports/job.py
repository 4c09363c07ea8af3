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

from facetrail.errors import FormatError, InputError
from facetrail.exports.options import CROP_SIZES, ExportOptions
from facetrail.formats.coco import write_coco
from facetrail.formats.cvat_writer import write_cvat, write_cvat_labels
from facetrail.formats.elan import write_elan
from facetrail.formats.events import write_events
from facetrail.formats.folders import (
    FRAMES_FOLDER,
    LJSON_FOLDER,
    PTS_FOLDER,
    FrameImages,
    frame_names_of,
    frame_stems,
    person_folder,
)
from facetrail.formats.frame_files import Contents, write_frame_files
from facetrail.formats.imglab import write_imglab
from facetrail.formats.lip_reading import write_pickle
from facetrail.formats.ljson import ljson_files
from facetrail.formats.mot import write_mot
from facetrail.formats.npz import write_npz
from facetrail.formats.openface import Extras, write_csv
from facetrail.formats.pts import pts_files
from facetrail.measures.irises import IRISES
from facetrail.outputs import CSV_ENDING, RESULT_ENDING, check_not_input
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.staging import Series, Stage, staging
from facetrail.result import Person, Result
from facetrail.settings import Progress
from facetrail.store import ResultFile
from facetrail.store.beside import clear_table_stand_ins, lookalike
from facetrail.store.sharing import write_shared
from facetrail.study.events import find_events
from facetrail.table import Faces

if TYPE_CHECKING:
    from facetrail.video.source import Video

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
LEAST_BYTES_A_FACE = {
    "csv": 850, "pts": 840, "ljson": 1800, "dlib": 2300, "cvat": 5900,
    "coco": 1050, "mot": 40, "pickle": 544, "npz": 880, "crops": 0, "clips": 0, "roster": 0, "facetrail": 0,
    "events": 0, "elan": 0,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class ExportJob:
    """A format asks its `Stage` for each place to write at, and so follows the rule for replacing files."""

    result: Result
    """Only the chosen person, if there is one."""
    tracked: Result
    """Everybody, before any edit."""
    name: str
    """With the chosen person in it."""
    series: Series
    options: ExportOptions
    progress: Progress

    @classmethod
    def open(cls, source: Result | str | PathLike[str], options: ExportOptions, progress: Progress) -> ExportJob:
        if isinstance(source, Result):
            result = tracked = source
            name = source.video.path.name if source.video.file_names else source.video.path.stem
        else:
            snapshot = ResultFile(source, lazy=True).read()
            result, tracked, name = snapshot.state.result(), snapshot.tracked, Path(source).stem
        series = Series(f"{name}/{options.format}/{options.region}", None, [person.id for person in result.people])
        if options.person is not None:
            person = _chosen(result, options.person)
            result, name = replace(result, people=(person,)), f"{name}.{person_folder(person.id)}"
            series = series._replace(person=int(person.id))
        return cls(result, tracked, name, series, options, progress)

    def flattened(self, place: Path) -> ExportJob:
        """With the result's place in a collection in its name, for outputs that share one folder."""
        prefix = "".join(f"{part}." for part in place.parts)
        return replace(self, name=prefix + self.name, series=self.series._replace(name=prefix + self.series.name))

    def write(self, folder: Path) -> list[Path]:
        options, coverage = self.options, Coverage.of(self.result)
        if self.series.person is not None:
            coverage = replace(coverage, parts=(str(self.series.person),))
        stem = frame_stems(frame_names_of(self.result.video))
        images = FrameImages(f"{self.name}/{FRAMES_FOLDER}", f".{options.image_format}", stem)
        if options.format in ("dlib", "coco") and _NOT_TEXT.search(self.name):
            raise FormatError(f"{self.name!r} cannot be the name of an image folder in XML or JSON; rename the result")
        video = self._video if options.frames or options.video else None  # a wrong one stops the export at once
        if video and options.frames:
            check_not_input(folder / images.folder, video.path)
        needed = self._face_count * LEAST_BYTES_A_FACE[options.format]
        with staging(folder, coverage, self.series, options.overwrite, needed) as stage:
            frames = stage.folder(images.folder, lasting=True) if options.frames else None
            written = self._write_format(stage, images)
            if video and frames:
                from facetrail.exports.pictures import write_frames

                write_frames(self.result.video, video, frames, images, self.progress)
                written.append(frames)
        if options.format == "csv":
            clear_table_stand_ins(stage.final(written[0]), coverage)
        return [stage.final(path) for path in written]

    def table(self) -> tuple[Result, Extras]:
        """What the CSV is made from."""
        result, options = self.result, self.options
        if options.irises:
            from facetrail.measuring import measured

            result = measured(result, [IRISES], self._video, options.models, self.progress)
        return result, Extras(options.point_confidence, options.points_3d, options.irises)

    @cached_property
    def _video(self) -> Video:
        from facetrail.store.footage import open_footage

        return open_footage(self.result, self.options.video)

    @cached_property
    def _face_count(self) -> int:
        return sum(int(person.has_points.sum()) for person in self.result.people)

    def _write_format(self, stage: Stage, images: FrameImages) -> list[Path]:
        result, name, options = self.result, self.name, self.options
        match options.format:
            case "csv":
                path = stage.file(name + CSV_ENDING, lookalike(stage.destination / (name + CSV_ENDING)))
                result, extras = self.table()
                write_csv(result, path, extras)
            case "pts":
                self._write_frame_files(path := stage.folder(f"{name}/{PTS_FOLDER}"), images, ".pts", pts_files)
            case "ljson":
                contents = partial(ljson_files, version=options.ljson_version)
                self._write_frame_files(path := stage.folder(f"{name}/{LJSON_FOLDER}"), images, ".ljson", contents)
            case "dlib":
                write_imglab(result, path := stage.file(f"{name}.dlib.xml"), images)
            case "coco":
                write_coco(result, path := stage.file(f"{name}.coco.json"), images)
            case "mot":
                write_mot(result, path := stage.file(f"{name}.txt"))
            case "npz":
                write_npz(result, path := stage.file(f"{name}.npz"))
            case "cvat":
                write_cvat_labels(labels := stage.file(f"{name}.cvat-labels.json"))
                write_cvat(result, path := stage.file(f"{name}.cvat.xml"))
                return [path, labels]
            case "facetrail":
                write_shared(result, self.tracked, path := stage.file(f"{name}.shared{RESULT_ENDING}"))
            case "events":
                write_events(find_events(result), name, path := stage.file(f"{name}.events.csv"))
            case "elan":
                path = stage.file(f"{name}.eaf")
                write_elan(find_events(result), result.video, path, stage.final(path).parent)
            case "clips":
                from facetrail.exports.clips import write_clips

                path = stage.folder(f"{name}/{options.region}_clips")
                write_clips(result, self._video, path, options, self.progress)
            case "roster":
                from facetrail.exports.roster import write_roster

                return write_roster(result, self._video, name, stage.file, self.progress)
            case "pickle":
                return self._write_pickles(stage)
            case _:
                return self._write_crops(stage)
        return [path]

    def _own_folders(self) -> Sequence[tuple[Person, Path]]:
        """The subfolder of each person with points, in a format that holds one face."""
        people = [person for person in self.result.people if person.has_points.any()]
        return [(person, Path(person_folder(person.id) if len(people) > 1 else "")) for person in people]

    def _write_frame_files(self, folder: Path, images: FrameImages, suffix: str, contents: Contents) -> None:
        done = 0
        for person, own in self._own_folders():
            for count in write_frame_files(person, folder / own, suffix, contents, images.stem):
                self.progress("Writing files", done := done + count, self._face_count)

    def _write_pickles(self, stage: Stage) -> list[Path]:
        # With nobody in the video, a pipeline still expects its list of None.
        places = self._own_folders() or [(Person(0, Faces(0)), Path())]
        targets = [(person, stage.file(own / f"{self.name}.pkl")) for person, own in places]
        length = self._video_length()
        for person, path in targets:
            write_pickle(person, length, path)
        return [path for _, path in targets]

    def _video_length(self) -> int:
        """Lip-reading loaders index every decoded frame, so those after an `end` are decoded, to count them."""
        tracked = self.result.video
        if self.result.settings.get("end") is None:
            return tracked.frames.stop
        try:
            video, length = self._video, tracked.frames.stop
        except InputError as error:
            raise InputError(f"{error}. A pickle needs it, to count the frames after --end") from error
        if video.file_names:
            return len(video.file_names)
        for frame in video.frames(float(tracked.timestamps[-1])):
            length = max(length, frame.index + 1)
            self.progress("Counting frames", length, video.expected_frames)
        return length

    def _write_crops(self, stage: Stage) -> list[Path]:
        from facetrail.exports.pictures import write_crops

        region = self.options.region
        targets = [(person, stage.file(own / f"{self.name}.{region}.mp4")) for person, own in self._own_folders()]
        if not targets:
            raise FormatError(f"{self.result.video.path}: nobody has landmarks, so there is nothing to crop")
        size = self.options.size or CROP_SIZES[region]
        write_crops(self.result.video, self._video, targets, region, size, self.progress)
        return [path for _, path in targets]


def _chosen(result: Result, wanted: int | str) -> Person:
    if not isinstance(wanted, str):
        return result.person(wanted)
    if len(people := result.named(wanted)) == 1:
        return people[0]
    if people:
        ids = " and ".join(str(person.id) for person in people)
        raise InputError(f"{result.video.path}: persons {ids} are each named {wanted!r}; merge them, or give an id")
    names = ", ".join(repr(person.name) for person in result.people if person.name) or "none"
    raise InputError(f"{result.video.path}: nobody is named {wanted!r}; the names are: {names}")
