"""Faces in scratch files, where every process that works on a video can read them."""

import os
import threading
from collections.abc import Iterable
from functools import cache
from io import FileIO
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import Window
from facetrail.result import Step
from facetrail.runtime.arrays import Floats
from facetrail.tracking.flow import Motion
from facetrail.tracking.observations import NO_SLOT, UNAPPRAISED, Face, Observation
from facetrail.tracking.scratch import FACE_FILE, blaming

RECORD = np.dtype(
    [
        ("window", np.complex128, 2),
        ("points", np.float32, (POINT_COUNT, 2)),
        ("errors", np.float32, POINT_COUNT),
        ("visibility", np.float32, POINT_COUNT),
        ("original", np.int64),  # for a revised face, the slot in which it was first stored, with its crop
        ("moved_from", np.int64),  # the slot of the previous frame's face, if the motion from it is known
        ("turn", np.complex128),
        ("shifts", np.complex64, POINT_COUNT),
        ("shift_errors", np.float32, POINT_COUNT),
    ]
)
_FILE_BYTES = 1 << 44  # a slot is the number of a file times this, plus a place in that file
_LENGTH_BYTES = 4


class FaceStore:
    """Each process adds to a file of its own, and nothing is overwritten, so a resumed run finds all as it was.

    The files are read, not mapped, so that their pages never count as memory in use.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._files: dict[int, FileIO] = {}
        self._next_slot = NO_SLOT

    def __reduce__(self) -> tuple[object, ...]:
        return _store_in, (self._folder,)

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def add(self, face: Face, step: Step, moved_from: int = NO_SLOT, motion: Motion | None = None) -> Observation:
        link = (moved_from, *motion) if motion else (NO_SLOT, 1, 0, 0)
        record = np.array((face.window, face.points, face.errors, face.visibility, NO_SLOT, *link), RECORD)
        slot = self._append(record.tobytes() + face.crop.tobytes())
        return Observation(slot, face.window, face.expected_error, step, UNAPPRAISED, face.evidence, face.is_carried)

    def revise(self, seen: Observation, points: Floats, errors: Floats) -> Observation:
        """The same face and motion with other points."""
        record = self.records([seen.slot])
        record["points"], record["errors"] = points, errors
        return seen._replace(slot=self._append(record.tobytes()))

    def face(self, slot: int) -> Face:
        content = self._read(slot, RECORD.itemsize + CROP_SIZE**2)
        record = np.frombuffer(content, RECORD, 1)[0]
        if record["original"] != NO_SLOT:
            content = self._read(int(record["original"]), RECORD.itemsize + CROP_SIZE**2)
        crop = np.frombuffer(content, np.uint8, offset=RECORD.itemsize).reshape(CROP_SIZE, CROP_SIZE)
        return Face(Window(*record["window"].tolist()), crop, record["points"], record["errors"], record["visibility"])

    def records(self, slots: Iterable[int]) -> NDArray[np.void]:
        """Everything but the crops, as an array of `RECORD`. A face that was never revised is its own `original`."""
        slots = list(slots)
        records = np.frombuffer(bytearray().join(self._read(slot, RECORD.itemsize) for slot in slots), RECORD)
        records["original"] = np.where(records["original"] == NO_SLOT, slots, records["original"])
        return records

    def add_bytes(self, content: bytes) -> int:
        """Anything else that belongs to the faces, such as a portrait."""
        return self._append(len(content).to_bytes(_LENGTH_BYTES) + content)

    def bytes_at(self, slot: int) -> bytes:
        return bytes(self._read(slot + _LENGTH_BYTES, int.from_bytes(self._read(slot, _LENGTH_BYTES))))

    def _read(self, slot: int, length: int) -> bytearray:
        number, place = divmod(slot, _FILE_BYTES)
        with self._lock:
            if number not in self._files:
                self._files[number] = FileIO(self._folder / FACE_FILE.format(number))
            self._files[number].seek(place)
            return bytearray(self._files[number].read(length))

    def _append(self, content: bytes) -> int:
        with self._lock, blaming(self._folder.parent):
            if self._next_slot == NO_SLOT:
                self._next_slot = self._new_file() * _FILE_BYTES
            slot, rest = self._next_slot, memoryview(content)
            file = self._files[slot // _FILE_BYTES]
            file.seek(slot % _FILE_BYTES)
            while rest:  # a disk that is filling up first takes a part, and then refuses
                rest = rest[file.write(rest) :]
            self._next_slot += len(content)
            return slot

    def _new_file(self) -> int:
        for number in count():
            try:
                path = self._folder / FACE_FILE.format(number)
                self._files[number] = FileIO(path, "x+", opener=lambda name, flags: os.open(name, flags, 0o600))
                break
            except FileExistsError:
                continue
        return number


@cache
def _store_in(folder: Path) -> FaceStore:
    """A worker's. It lasts as long as the worker, which serves one video."""
    return FaceStore(folder)
