"""`facetrail quality`: Silva et al.'s face quality for every tracked face, and each person's best frames."""

import os
from bisect import bisect, insort
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from facetrail.formats.cells import decimal_cells
from facetrail.measures.quality import ASPECTS, QUALITY, window_of
from facetrail.measuring import measured
from facetrail.outputs import BEST_ENDING
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.outputs.staging import Series, staging
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Integers
from facetrail.settings import Progress, no_progress
from facetrail.store.footage import open_footage
from facetrail.table import join
from facetrail.video.source import Video

_SECONDS_APART = 1.0
_PICTURE_PER_WINDOW = 1.5
_NO_FACE = b"," * (len(ASPECTS) + 1) + b",0.000"


@dataclass(frozen=True, eq=False)
class FaceQualities:
    """Every array has one row for each face, in order of frame and then of person."""

    result: Result
    video: Video
    frames: Integers
    """Counted from 0."""
    person_ids: Integers
    measures: Floats
    """(n, 5) contrast, brightness, focus, sharpness and illumination, each from 0 to 1."""
    yaws: Floats
    """Radians, from the nose alone; NaN where no nose was found."""
    scores: Floats
    """The measures' geometric mean; zero with no nose or a near-profile yaw."""
    ranks: Floats
    """(n, 3) keys that sort faces from worst to best, also where their scores are zero."""

    def best_frames(self, person_id: int, count: int = 3) -> list[int]:
        """Up to `count` frames, the best first, at least a second apart so that they differ."""
        rows, tracked = np.flatnonzero(self.person_ids == self.result.person(person_id).id), self.result.video
        chosen: list[int] = []
        times = [-np.inf, np.inf]
        for frame in self.frames[rows[np.lexsort(-self.ranks[rows].T[::-1])]].tolist():
            time = tracked.timestamps[frame - tracked.first_frame]
            after = bisect(times, time)
            if len(chosen) < count and min(time - times[after - 1], times[after] - time) >= _SECONDS_APART:
                chosen.append(frame)
                insort(times, time)
        return chosen

    def write_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """A row for each face, and one with a score of zero for each frame that has none. Frames count from 1."""
        tracked, values = self.result.video, decimal_cells(np.c_[self.measures, self.yaws, self.scores])
        firsts = np.searchsorted(self.frames, [*tracked.frames, tracked.frames.stop]).tolist()
        with Place(path, Coverage.of(self.result), overwrite).draft() as draft, draft.open("wb") as file:
            file.write(",".join(["frame", "face_id", "timestamp", *ASPECTS, "yaw", "score\n"]).encode())
            for at, (frame, time) in enumerate(zip(tracked.frames, tracked.timestamps.tolist(), strict=True)):
                faces = [(b"%d" % self.person_ids[row], values[row]) for row in range(firsts[at], firsts[at + 1])]
                for person_id, cells in faces or [(b"", _NO_FACE)]:
                    file.write(b"%d,%b,%.3f%b\n" % (frame + 1, person_id, time, cells))

    def save_best_frames(
        self, folder: str | os.PathLike[str], count: int = 3, whole: bool = False, *, overwrite: bool = False
    ) -> list[Path]:
        """Write `personID_bestRANK_frameFRAME.jpg`: the head, upright and at its own size, or the `whole` frame."""
        tracked, paths = self.result.video, []
        folder = Path(folder)
        home = folder.parent if folder.suffix == BEST_ENDING else folder  # for the notes, so that it has only pictures
        wanted = [
            (index, rank, person)
            for person in self.result.people
            for rank, index in enumerate(self.best_frames(person.id, count), 1)
        ]
        with (
            staging(home, Coverage.of(self.result), Series(f"{folder.name}/best"), overwrite) as stage,
            self.video.reader(tracked.timestamps, tracked.first_frame) as reader,
        ):
            for index, rank, person in sorted(wanted, key=lambda one: one[0]):
                frame = reader.frame(index)
                head = window_of(person.faces.take(person.frames == index), frame).scaled(_PICTURE_PER_WINDOW)
                image = frame.image() if whole else frame.rgb(head, round(abs(head.side)), black_outside=True)
                paths.append(
                    stage.file(folder.relative_to(home) / f"person{person.id}_best{rank}_frame{index + 1:06}.jpg")
                )
                Image.fromarray(image).save(paths[-1], "JPEG", quality=95)
        return sorted(map(stage.final, paths))


def assess_quality(
    result: Result, video: str | os.PathLike[str] | None = None, progress: Progress = no_progress
) -> FaceQualities:
    """Measure every face of a result. `video` says where its video is now, if it has moved."""
    footage = open_footage(result, video)
    people = measured(result, [QUALITY], footage, None, progress).people
    faces = join([person.faces for person in people])
    ids = np.repeat(np.array([person.id for person in people], np.int64), [len(person.faces) for person in people])
    order = np.lexsort([ids, faces.frames])
    scores, aspects, yaws, ranks = (faces.get(column)[order] for column in QUALITY.columns)
    return FaceQualities(result, footage, faces.frames[order], ids[order], aspects, yaws, scores, ranks)
