"""All that one run of the editor holds: the result, its video, and the background job."""

import os
import threading
from os import PathLike
from pathlib import Path
from typing import Any

from facetrail.edits.faces import NO_REFIT
from facetrail.edits.state import EditState
from facetrail.errors import FacetrailError, InputError
from facetrail.exports.api import export
from facetrail.exports.options import ExportOptions
from facetrail.refitting import refit_file
from facetrail.review.jobs import BackgroundJob, Jobs
from facetrail.review.pictures import Frames
from facetrail.review.sound import Sound
from facetrail.review.wording import describe_refit
from facetrail.settings import Progress
from facetrail.store import ResultFile
from facetrail.store.file import Snapshot
from facetrail.store.footage import open_footage

_IDLE_SECONDS = 3.0


class Workspace:
    def __init__(self, result: str | PathLike[str], video: str | PathLike[str] | None, models: Path | None) -> None:
        self.file, self.models, self.jobs = (
            ResultFile(Path(result).absolute(), video, lazy=True, update_table=False),
            models,
            Jobs(),
        )
        self.file.verify()
        snapshot = self.file.read()
        self.video = snapshot.tracked.video
        self.footage = open_footage(snapshot.tracked)
        self.frames, self.sound = Frames(self.footage, self.video), Sound(self.footage, self.video)
        self.subject = f"{self.file.path.resolve()} {self.video.fingerprint} {self.video.frames}"
        """What a page that was opened in an earlier run must have been showing, to go on in this one."""
        if video is not None:
            self.file.remember_video()
        self.export_folder = self.file.path.parent / "exports"
        self._earlier = snapshot.head.tracking, NO_REFIT
        self._before: tuple[Snapshot, EditState] | None = None
        self.warning = ""
        """Why the CSV beside the result is out of date, if it is."""
        self._idle = threading.Timer(0, self._update_table)
        self.note_change()  # the last run may have been killed

    def close(self) -> None:
        self.jobs.stop()
        self.frames.close()
        self.sound.close()
        self._idle.cancel()
        self._update_table()

    def note_change(self) -> None:
        """The CSV beside the result follows once the user pauses, since it takes too long for every drag."""
        idle = threading.Timer(_IDLE_SECONDS, self._update_table)
        earlier, self._idle = self._idle, idle
        earlier.cancel()
        idle.start()

    def _update_table(self) -> None:
        try:
            self.warning = self.file.update_table()
        except FacetrailError as error:
            self.warning = str(error)

    def read(self) -> Snapshot:
        snapshot = self.file.read()
        video = snapshot.tracked.video
        if (video.fingerprint, video.frames) != (self.video.fingerprint, self.video.frames):
            raise InputError("other frames have been tracked into this result; start facetrail review again")
        return snapshot

    def before_refit(self, snapshot: Snapshot) -> EditState:
        """The state without this run's last refit; if there was none, without any refit."""
        known, (tracking, earlier) = self._before, self._earlier
        if known is None or known[0] is not snapshot:
            earlier = earlier if tracking == snapshot.head.tracking else NO_REFIT
            self._before = known = snapshot, snapshot.state if earlier is snapshot.refit else snapshot.replay(earlier)
        return known[1]

    def start_refit(self) -> BackgroundJob:
        def work(progress: Progress) -> str:
            snapshot = self.read()
            if not snapshot.state.has_lessons:
                raise InputError("there is nothing to learn from yet; correct or accept a frame first")
            state = refit_file(self.file, self.models, progress).state
            self._earlier, self._before = (snapshot.head.tracking, snapshot.refit), None
            self.note_change()
            return describe_refit(snapshot.state, state)

        return self.jobs.start("refit", work)

    def start_export(self, format: str, folder: str, **options: Any) -> BackgroundJob:
        """A relative `folder` lies beside the result."""
        ExportOptions(format, **options)  # a wrong option is refused while the dialog can still be mended
        place = self.file.path.parent / os.path.expanduser(folder)  # noqa: PTH111 - `Path`'s raises for an unknown user
        if format == "roster" and place == self.export_folder:  # there the other exports would pass for people
            place /= "roster"

        def work(progress: Progress) -> str:
            models = self.models if options.get("irises") else None
            paths = export(
                self.file.path, format, place, progress=progress, video=self.video.path, models=models, **options
            )
            more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
            return f"Wrote {', '.join(map(str, paths[:3]))}{more}."

        return self.jobs.start("export", work)
