"""The result file: what was tracked, every edit made since, and the last refit, in one SQLite file."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from facetrail.edits.faces import NO_REFIT
from facetrail.edits.history import carry
from facetrail.edits.state import EditState
from facetrail.errors import InputError, OutputError
from facetrail.result import Result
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


def save_result(result: Result, path: str | PathLike[str]) -> Result:
    """Store a tracking, and return it as stored: with the edits that the file already held carried over to it."""
    try:
        check_video(result.video)
        for person in result.people:
            check_faces(person.faces)
        check_people(result.people, result.video.frames)
    except ValueError as error:
        raise InputError(f"{path}: this result cannot be stored: {error}") from error
    path, digest = Path(path), tracking_digest(result)
    if not path.exists():
        with create_records(path) as records:
            put_tracking(records, result)
            put_refit(records, NO_REFIT)
            put_head(records, LogHead(digest))
        return result
    # In place and not by renaming, so that SQLite's locks keep this apart from an editor's writing.
    with open_records(path, write=True) as records:
        head = _replaceable_head(records, result.video.fingerprint)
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


def check_replaceable(path: str | PathLike[str], fingerprint: str) -> None:
    """Raise now what `save_result` would raise, after all the tracking, about the path or a file that is in the way."""
    check_path(Path(path))
    if Path(path).exists():
        with open_records(Path(path), write=True) as records:
            _replaceable_head(records, fingerprint)


def _replaceable_head(records: Records, fingerprint: str) -> LogHead:
    records.verify()
    head, summary = get_head(records), get_summary(records)
    if head.actions and summary.fingerprint != fingerprint:
        raise OutputError(
            f"{records.path}: holds edits made on a different video, or on an earlier state of"
            f" {summary.video_paths[0]}; move the file away, or choose another output folder"
        )
    return head


def _carry_edits(records: Records, actions: list[Action], result: Result) -> None:
    if actions:
        state = EditState(result, join([person.faces for person in result.people]))
        for number, action in enumerate(actions):
            put_action(records, number, tuple(carry(action, state)))
