"""The result file: what was tracked, every edit made since, and the last refit, in one SQLite file."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path

from facetrail.edits.faces import NO_REFIT
from facetrail.edits.history import carry
from facetrail.edits.state import EditState
from facetrail.errors import InputError, InTheWayError
from facetrail.outputs.coverage import Coverage
from facetrail.result import Result
from facetrail.store.beside import rewrite_table, table_beside
from facetrail.store.faces import upgrade
from facetrail.store.file import ConflictError, ResultFile
from facetrail.store.log import Action, LogHead, get_actions, get_head, put_action, put_head
from facetrail.store.records import Records, check_path, create_records, open_records
from facetrail.store.soundness import check_faces, check_people, check_video
from facetrail.store.tracking import Summary, get_summary, get_video, put_refit, put_tracking, tracking_digest
from facetrail.table import join

__all__ = ["ConflictError", "ResultFile", "Summary", "check_replaceable", "load_result", "read_summary", "save_result"]


def load_result(path: str | PathLike[str], video: str | PathLike[str] | None = None, *, lazy: bool = False) -> Result:
    """The current state of a result, with every edit applied. `video` says where its video has moved to.

    If `lazy`, each column is read when it is first used, so the file must stay where it is.
    """
    return ResultFile(path, video, lazy=lazy).read().state.result()


def read_summary(path: str | PathLike[str]) -> Summary:
    """A result's settings and the fingerprint of its video. This takes the same short time for any result."""
    with open_records(Path(path)) as records:
        return get_summary(records)


def save_result(result: Result, path: str | PathLike[str], *, overwrite: bool = False) -> Result:
    """Store a tracking, and return it as stored: with the edits that the file already held carried over to it.

    A result of another video, or of more frames or people, is replaced only with `overwrite`.
    """
    path = Path(path)
    has_table = path.exists() and table_beside(path).is_file()
    stored = store_tracking(result, path, Coverage.of(result), overwrite)
    if has_table and (line := rewrite_table(stored, path)):
        logging.getLogger(__name__).warning(line)
    return stored


def store_tracking(result: Result, path: Path, coverage: Coverage, overwrite: bool) -> Result:
    """As `save_result`, for a caller that has checked `coverage` before the work and writes the CSV itself."""
    try:
        check_video(result.video)
        for person in result.people:
            check_faces(person.faces)
        check_people(result.people, result.video.frames)
    except ValueError as error:
        raise InputError(f"{path}: this result cannot be stored: {error}") from error
    digest = tracking_digest(result)
    if not result.video.path.is_absolute():
        result = replace(result, video=replace(result.video, path=result.video.path.absolute()))
    if not path.exists():
        with create_records(path) as records:
            put_tracking(records, result)
            put_refit(records, NO_REFIT)
            put_head(records, LogHead(digest))
        return result
    # In place and not by renaming, so that SQLite's locks keep this apart from an editor's writing.
    with open_records(path, write=True) as records:
        head = _replaceable_head(records, coverage, overwrite)
        actions = get_actions(records, head, get_video(records, result.video.path).frames)
        head = replace(head, columns=head.columns + 1)
        upgrade(records)
        put_tracking(records, result)
        if head.tracking != digest:
            put_refit(records, NO_REFIT)
            _carry_edits(records, actions, result)
            head = replace(head, tracking=digest, revision=head.revision + 1, refits=head.refits + 1)
        put_head(records, head)
    return load_result(path, result.video.path) if head.actions else result


def check_replaceable(path: str | PathLike[str], coverage: Coverage, overwrite: bool = False) -> None:
    """Raise now what `save_result` would raise, after all the tracking, about the path or a file that is in the way."""
    check_path(Path(path))
    if Path(path).exists():
        with open_records(Path(path), write=True) as records:
            _replaceable_head(records, coverage, overwrite)


def _replaceable_head(records: Records, coverage: Coverage, overwrite: bool) -> LogHead:
    records.verify()
    head, summary = get_head(records), get_summary(records)
    if head.actions and summary.fingerprint != coverage.source:
        reason = f"holds edits made on a different video, or on an earlier state of {summary.video_paths[0]}"
        raise InTheWayError(records.path, reason, "move the file away, or choose another output folder")
    video = get_video(records, summary.video_paths[0])
    old = Coverage.of_frames(summary.fingerprint, video.timestamps, video.first_frame, summary.settings.get("person"))
    if not overwrite and (reason := coverage.shortfall(old)):
        raise InTheWayError(records.path, reason)
    return head


def _carry_edits(records: Records, actions: list[Action], result: Result) -> None:
    if actions:
        state = EditState(result, join([person.faces for person in result.people]))
        for number, action in enumerate(actions):
            put_action(records, number, tuple(carry(action, state)))
