"""All that one run of the editor holds: the result, its video, and the background job."""

from os import PathLike
from pathlib import Path

from facetrail.edits.faces import NO_REFIT
from facetrail.edits.state import EditState
from facetrail.errors import InputError
from facetrail.exports.api import export
from facetrail.exports.options import ExportOptions
from facetrail.refitting import refit_file
from facetrail.review.jobs import BackgroundJob, Jobs
from facetrail.review.pictures import Frames
from facetrail.runtime.wording import counted
from facetrail.settings import Progress
from facetrail.store import ResultFile
from facetrail.store.file import Snapshot
from facetrail.store.footage import open_footage


class Workspace:
    def __init__(self, result: str | PathLike[str], video: str | PathLike[str] | None, models: Path | None) -> None:
        self.file, self.models, self.jobs = ResultFile(Path(result).absolute(), video), models, Jobs()
        self.file.verify()
        snapshot = self.file.read()
        self.video = snapshot.tracked.video
        self.frames = Frames(open_footage(snapshot.tracked), self.video)
        if video is not None:
            self.file.remember_video()
        self.export_folder = self.file.path.parent / "exports"
        self._earlier = snapshot.head.tracking, NO_REFIT
        self._before: tuple[Snapshot, EditState] | None = None

    def close(self) -> None:
        self.jobs.stop()
        self.frames.close()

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
            return f"Refitted from {counted(sum(len(one.corrections) for one in state.tracks.values()), 'correction')}."

        return self.jobs.start("refit", work)

    def start_export(self, options: ExportOptions) -> BackgroundJob:
        def work(progress: Progress) -> str:
            given = {"person": options.person, "frames": options.frames, "video": self.video.path}
            paths = export(self.file.path, options.format, self.export_folder, progress=progress, **given)
            more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
            return f"Wrote {', '.join(map(str, paths[:3]))}{more}."

        return self.jobs.start("export", work)
