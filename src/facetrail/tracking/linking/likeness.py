"""How a track looks, summed over its appraised frames, and the evidence that two such looks are one person's."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from facetrail.networks.identity import SIGNATURE_SIZE, SamePersonMeasure, Views, by_pose
from facetrail.runtime.arrays import Floats
from facetrail.runtime.threads import side_by_side
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.linking.attire import ATTIRE_SHAPE, attire_evidence
from facetrail.tracking.linking.looks import Look
from facetrail.tracking.observations import Observation, Track

_BATCH = 64


class Likenesses(NamedTuple):
    """Of n tracks. The rows of one person add up."""

    faces: Floats
    """(n, 3, SIGNATURE_SIZE); see `by_pose`."""
    attire: Floats

    def take(self, rows: Sequence[int] | np.ndarray) -> Likenesses:
        return Likenesses(self.faces[rows], self.attire[rows])


def looks_in(track: Track) -> dict[int, Look]:
    return {frame: look for frame in sorted(track) if (look := track[frame].appraisal.look)}


class Describer:
    """Works out the signature of each appraised face of one video, once."""

    def __init__(self, store: FaceStore, measure: SamePersonMeasure) -> None:
        self._store, self.measure = store, measure
        self._known: dict[int, tuple[Look, Floats]] = {}  # by the look's id, which holding the look keeps its own

    def signatures(self, tracks: Sequence[Track]) -> list[Floats]:
        """For each track, a row for each of `looks_in` it."""
        looks = [looks_in(track) for track in tracks]
        new = [
            (look, track[frame])
            for track, own in zip(tracks, looks, strict=True)
            for frame, look in own.items()
            if id(look) not in self._known
        ]
        side_by_side(self._describe, list(batched(new, _BATCH, strict=False)))
        rows = ([self._known[id(look)][1] for look in own.values()] for own in looks)
        return [np.array(own, np.float32).reshape(-1, SIGNATURE_SIZE) for own in rows]

    def likenesses(self, tracks: Sequence[Track]) -> Likenesses:
        """The frames of one track repeat each other, so its weight grows only with the root of their number."""
        faces = np.zeros((len(tracks), 3, SIGNATURE_SIZE), np.float32)
        attire = np.zeros((len(tracks), *ATTIRE_SHAPE), np.float32)
        for row, signatures in enumerate(self.signatures(tracks)):
            if repeats := len(signatures) ** 0.5:
                faces[row] = by_pose(signatures) / repeats
                attire[row] = np.sum([look.attire for look in looks_in(tracks[row]).values()], 0, np.float32) / repeats
        return Likenesses(faces, attire)

    def evidence(self, these: Likenesses, those: Likenesses) -> Floats:
        """(n, m) log-likelihood ratios from the faces, the hair and the clothes together."""
        attire = attire_evidence(these.attire, those.attire, self.measure.weights["attire"])
        return self.measure.evidence(these.faces, those.faces, "video") + attire

    def _describe(self, batch: Sequence[tuple[Look, Observation]]) -> None:
        views = Views.of(
            [look.embedding for look, _ in batch],
            [self._store.face(seen.slot).aligned() if seen.has_points else None for _, seen in batch],
            [abs(seen.window.side) for _, seen in batch],
            [seen.expected_error if seen.has_points else np.inf for _, seen in batch],
        )
        for (look, _), signature in zip(batch, self.measure.signatures(views), strict=True):
            self._known[id(look)] = look, signature
