"""What following a nose gives, and the files made from it."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facetrail.drawing.marks import draw_box
from facetrail.drawing.palette import person_colour
from facetrail.formats.cells import decimal_cells
from facetrail.outputs import check_not_input
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.runtime.arrays import Floats, Mask, Pixels
from facetrail.settings import Progress, no_progress
from facetrail.video.source import Video


@dataclass(frozen=True, eq=False)
class NoseTrail:
    """Every array has one row for each frame of the video. `boxes` and `scores` are NaN where the target is lost."""

    video: Video
    timestamps: Floats
    """Seconds from the first frame."""
    boxes: Floats
    """(frames, 4) x, y, w, h in pixels of the upright frame, with the first pixel's centre at 0."""
    scores: Floats
    """The tracker's log-odds that the box shows the target."""
    start_frame: int | None
    """The frame, counted from 0, at which tracking began; None if there was nobody to follow."""
    remarks: str = ""
    """What is unusual about the video, such as damage."""

    @property
    def success(self) -> Mask:
        return np.isfinite(self.scores)

    def write_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """One row a frame, counted from 1."""
        times, values = decimal_cells(self.timestamps[:, None]), decimal_cells(np.c_[self.boxes, self.scores])
        with self._place(path, overwrite).draft() as draft, draft.open("wb") as file:
            file.write(b"frame,timestamp,success,x,y,w,h,score\n")
            for frame, row in enumerate(zip(times, self.success.tolist(), values, strict=True), 1):
                file.write(b"%d%b,%d%b\n" % (frame, *row))

    def write_overlay(
        self, path: str | os.PathLike[str], progress: Progress = no_progress, *, overwrite: bool = False
    ) -> None:
        """The video with the box drawn on it, as H.264 with the sound kept."""
        from facetrail.drawing.redraw import redraw  # a photo need not wait for FFmpeg to load

        def paint(box: Floats, image: Pixels) -> None:
            if np.isfinite(box).all():
                draw_box(image, box, person_colour(0))

        with self._place(path, overwrite).draft() as draft:
            redraw(self.video, self.timestamps, 0, (partial(paint, box) for box in self.boxes), draft, progress)

    def _place(self, path: str | os.PathLike[str], overwrite: bool) -> Place:
        check_not_input(Path(path), self.video.path)
        return Place(path, Coverage(self.video.fingerprint), overwrite)
