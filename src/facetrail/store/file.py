"""A result file that is open for editing. Other programs may change it meanwhile."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from os import PathLike
from pathlib import Path

from facetrail.edits.faces import NO_REFIT, Refit
from facetrail.edits.history import enter
from facetrail.edits.kinds import Edit
from facetrail.edits.state import EditState
from facetrail.errors import FacetrailError, InputError
from facetrail.networks.manifest import release
from facetrail.result import Result
from facetrail.store.beside import is_behind, rewrite_table, table_beside
from facetrail.store.faces import REFITTED, TRACKED, put_faces, upgrade
from facetrail.store.log import Action, LogHead, get_actions, get_head, put_action, put_head
from facetrail.store.records import FORMAT_VERSION, Records, open_records
from facetrail.store.tracking import get_refit, get_summary, get_tracking, put_refit, put_source
from facetrail.store.whereabouts import find_video
from facetrail.table import CORE, Faces


class ConflictError(FacetrailError):
    """The result has changed since the caller last saw it."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that the file held at one moment."""

    head: LogHead
    tracked: Result
    faces: Faces
    refit: Refit
    actions: Sequence[Action]

    @cached_property
    def state(self) -> EditState:
        """The current state. It is shared: do not edit it."""
        return self.replay(self.refit)

    def replay(self, refit: Refit = NO_REFIT) -> EditState:
        state = EditState(self.tracked, self.faces, refit)
        for entry in chain.from_iterable(self.actions[: self.head.done]):
            entry.apply(state)
        return state


class ResultFile:
    """Every method is one transaction, on disk when it returns, and may be called from any thread.

    Given a `revision`, a change is refused with `ConflictError` unless the file is still at that revision.
    If `lazy`, each column of the tracked faces is read when it is first used.
    Each change also rewrites the CSV beside the file; with `update_table=False`, that waits for a call of the method.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        video: str | PathLike[str] | None = None,
        *,
        lazy: bool = False,
        update_table: bool = True,
    ) -> None:
        self.path, self._lazy = Path(path), lazy
        self._video = None if video is None else Path(video).absolute()
        self._known: Snapshot | None = None
        self._lock, self._table_lock = threading.Lock(), threading.Lock()
        self._updates_table, self._table_is_behind = update_table, False

    def read(self) -> Snapshot:
        with self._transaction(write=False) as (_, snapshot):
            return snapshot

    def verify(self, write: bool = False) -> None:
        """Check the whole file, and with `write` that it may be changed."""
        with open_records(self.path, write) as records:
            records.verify()

    def edit(self, edits: Sequence[Edit], revision: int | None = None) -> Snapshot:
        """Make these edits as one action. What was undone can then no longer be redone."""
        with self._transaction(revision) as (records, old):
            if not edits:
                return old
            state, head = old.replay(old.refit), old.head
            action = tuple(enter(edit, state, key) for key, edit in enumerate(edits, head.last_key + 1))
            records.remove("actions", from_part=head.done)
            put_action(records, head.done, action)
            head = replace(head, actions=head.done + 1, last_key=head.last_key + len(action))
            new = replace(old, head=_moved(records, head, 1), actions=[*old.actions[: head.done], action])
        return self._changed(new)

    def undo(self, revision: int | None = None) -> Snapshot:
        return self._step(-1, revision)

    def redo(self, revision: int | None = None) -> Snapshot:
        return self._step(1, revision)

    def store_refit(self, refit: Refit, made_from: Snapshot) -> Snapshot:
        """Edits made during the refit stay, and lie over it."""
        with self._transaction() as (records, old):
            if old.head.tracking != made_from.head.tracking:
                raise ConflictError(f"{self.path}: the video was tracked again during the refit; refit once more")
            put_refit(records, refit)
            records.put("refit/release", release())
            new = replace(old, head=replace(old.head, refits=old.head.refits + 1), refit=refit)
            put_head(records, new.head)
        return self._changed(new)

    def store_measures(self, people: Sequence[Faces], refitted: Faces, made_from: Snapshot) -> Snapshot:
        """Take the measures' columns from each tracked person's table, and from the refit's."""
        names = {name for faces in (*people, refitted) for name in faces.load().columns} - set(CORE)
        with self._transaction() as (records, old):
            if old.head.refits != made_from.head.refits or not _same_columns(old.head, made_from.head):
                raise ConflictError(f"{self.path}: was tracked, refitted or measured meanwhile; measure once more")
            put_faces(records, TRACKED, people, only=names)
            put_faces(records, REFITTED, [refitted], only=names)
            records.put("tracked/measures_release", release())
            put_head(records, replace(old.head, columns=old.head.columns + 1))
        return self._changed(self.read())

    def remember_video(self) -> None:
        """Store the place at which the video now is. A result that knows it already need not be writable."""
        with self._transaction(write=False) as (records, snapshot):
            if snapshot.tracked.video.path == get_summary(records).video_paths[0]:
                return
        with self._transaction() as (records, snapshot):
            put_source(records, snapshot.tracked)

    def update_table(self) -> str:
        """Bring the CSV beside the file up to date, if there is one. Gives a line for the user if that cannot be."""
        with self._table_lock:
            table = table_beside(self.path)
            if not table.is_file() or not (self._table_is_behind or is_behind(table, self.path)):
                return ""
            self._table_is_behind = False  # first, since an edit may come during the writing
            if line := rewrite_table(self.read().state.result(), self.path):
                self._table_is_behind = True
            return line

    def _changed(self, new: Snapshot) -> Snapshot:
        self._known, self._table_is_behind = new, True
        if self._updates_table and (line := self.update_table()):
            logging.getLogger(__name__).warning(line)
        return new

    def _step(self, direction: int, revision: int | None) -> Snapshot:
        with self._transaction(revision) as (records, old):
            if not 0 <= old.head.done + direction <= old.head.actions:
                raise InputError(f"there is nothing to {'redo' if direction > 0 else 'undo'}")
            new = replace(old, head=_moved(records, old.head, direction))
        return self._changed(new)

    @contextmanager
    def _transaction(self, revision: int | None = None, write: bool = True) -> Iterator[tuple[Records, Snapshot]]:
        with self._lock, open_records(self.path, write) as records:
            self._known = snapshot = self._current(records)
            if revision not in (None, snapshot.head.revision):
                raise ConflictError("the result was changed in another tab or by another program")
            if write and records.version < FORMAT_VERSION:
                snapshot.faces.load()  # a lazy read would wait for the lock that so much writing takes
                upgrade(records)
            yield records, snapshot

    def _current(self, records: Records) -> Snapshot:
        """Read only what has changed."""
        head, known = get_head(records), self._known
        if known is None or not _same_columns(known.head, head):
            later = partial(_reopened, self.path.absolute(), head) if self._lazy else None
            tracked, faces = get_tracking(records, self._video or find_video(get_summary(records)), later)
            return Snapshot(
                head, tracked, faces, get_refit(records, tracked), get_actions(records, head, tracked.video.frames)
            )
        if known.head == head:
            return known
        refit = known.refit if known.head.refits == head.refits else get_refit(records, known.tracked)
        return replace(known, head=head, refit=refit, actions=get_actions(records, head, known.tracked.video.frames))


def _same_columns(this: LogHead, that: LogHead) -> bool:
    return (this.tracking, this.columns) == (that.tracking, that.columns)


@contextmanager
def _reopened(path: Path, head: LogHead) -> Iterator[Records]:
    with open_records(path) as records:
        if not _same_columns(get_head(records), head):
            raise ConflictError(f"{path}: was tracked or measured again while it was being read; try once more")
        yield records


def _moved(records: Records, head: LogHead, direction: int) -> LogHead:
    head = replace(head, revision=head.revision + 1, done=head.done + direction)
    put_head(records, head)
    return head
