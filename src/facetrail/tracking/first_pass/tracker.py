"""Step 1 over consecutive frames: detect sparsely, and follow each sure face forwards and backwards from there."""

from collections import deque
from functools import partial
from typing import NamedTuple

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import Window
from facetrail.networks.calibration import CONVINCING
from facetrail.networks.detector import USUAL_IN_LEVEL, Detection, Tile, default_min_face
from facetrail.result import Step
from facetrail.runtime.threads import side_by_side
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.first_pass.fitter import Fit
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.first_pass.rejections import Rejections
from facetrail.tracking.first_pass.scanner import Scanner
from facetrail.tracking.first_pass.shots import ShotWatcher
from facetrail.tracking.first_pass.weeding import is_on
from facetrail.tracking.flow import Motion
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import NO_SLOT, Appraisal, Track
from facetrail.tracking.portraits import AS_SURE, portrait_of
from facetrail.tracking.walk import walk
from facetrail.video.frame import Frame

MOST_FACES = 500
"""In one frame."""
_HELD_FRAMES = 150
_HELD_BYTES = 300 << 20
_SIZE_SLACK = 0.8  # of a `min_face` that the user gave; a detection's size is rough
_SETTLED = 25  # frames; a younger track may have begun on a hat or a hand, and slid onto the face
_SAME_LOOK = 0.8  # the correlation with the last frame's face that rules out a cut
_LOOK_AFTER_LOSS = (0, 2, 5, 9, 14)  # frames after a face is lost on which the detector looks where it was
_SIDES_AFTER_LOSS = 3.5  # how much of the picture those looks take in, in sides of the face's window
_FIRST_KEYS, _APPRAISE_EVERY = 12, 4  # a tracklet's first 12 key frames are appraised, and then every fourth
_FIRST_FEW = 3  # key frames; even a brief tracklet needs some appraisals, so these may come closer together
_ALIKE = 2, 6  # frames beside an appraised one that show much the same: among those first few, and later
_FACES_FOR_TWO_THREADS = 4


class CrowdError(Exception):
    """A frame has more than `MOST_FACES`."""


class _Move(NamedTuple):
    follower: FaceFollower
    """As it is after the move."""
    motion: Motion | None
    """None at the start of a tracklet."""


class GenericTracker:
    """`add` each frame, then call `finish`."""

    def __init__(self, models: GenericModels, store: FaceStore, min_face: float | None) -> None:
        self._models, self._fitter, self._store, self._min_face = models, models.fitter, store, min_face
        self._tracklets: list[Track] = []
        self._followers: list[tuple[FaceFollower, Track]] = []
        self._lost: list[tuple[int, Track]] = []
        """Tracklets of this shot that ended within the held frames, and the frame in which each was lost."""
        self._held: deque[Frame] = deque()
        """For following faces backwards."""
        self._shots, self._rejections = ShotWatcher(), Rejections()
        self._scanner: Scanner | None = None
        self._is_mid_shot = False
        self.cuts: list[int] = []

    def watch(self, frame: Frame) -> None:
        """For the frames just before the first: learn how much this shot usually changes from frame to frame."""
        self._shots.is_cut(frame)
        self._is_mid_shot = True

    def add(self, frame: Frame) -> None:
        shots = self._shots
        is_cut = shots.is_cut(frame) and bool(self._held)
        moves = [] if is_cut else self._moves_into(frame)
        came_through = any(move and move.follower.correlation > _SAME_LOOK for move, _ in moves)
        if is_cut or (moves and shots.may_be_cut and not came_through):
            self._begin_shot(frame)
            moves = []
        begins_shot = not (self._scanner or self._is_mid_shot)
        if self._scanner:
            tiles = self._scanner.due(frame, shots.thumbnail, self._windows)
        else:
            self._scanner = Scanner(frame, shots.thumbnail, self._min_face or default_min_face(frame))
            tiles = self._scanner.tiles
        self._advance(frame, moves)
        self._held.append(frame)
        if len(self._held) > min(_HELD_FRAMES, _HELD_BYTES // frame.nbytes + 1):
            self._held.popleft()
        self._lost = [(when, track) for when, track in self._lost if when > self._held[0].index]
        self._search(frame, tiles + self._around_lost_faces(frame), thorough=begins_shot)
        if self._is_mid_shot:
            self._is_mid_shot = False
            self._scanner.settle()

    def finish(self, is_mid_shot: bool = False) -> list[Track]:
        """All that was followed, faces or not. If the shot goes on, what has not changed is left to the next search."""
        if is_mid_shot and self._scanner:
            self._search(self._held[-1], self._scanner.changed(self._held[-1], self._shots.thumbnail, self._windows))
        else:
            self._end_shot()
        return self._tracklets

    @property
    def _windows(self) -> list[Window]:
        return [follower.window for follower, _ in self._followers]

    def _end_shot(self) -> None:
        if self._held and self._scanner:
            self._search(self._held[-1], self._scanner.overdue(self._held[-1]))

    def _begin_shot(self, frame: Frame) -> None:
        self._end_shot()
        self.cuts.append(frame.index)
        self._followers, self._lost, self._scanner = [], [], None
        self._held.clear()
        self._rejections = Rejections()

    def _around_lost_faces(self, frame: Frame) -> list[Tile]:
        lost = (track.get(when - 1) for when, track in self._lost if frame.index - when in _LOOK_AFTER_LOSS)
        return [Tile.around(seen.window, _SIDES_AFTER_LOSS, USUAL_IN_LEVEL) for seen in lost if seen]

    def _moves_into(self, frame: Frame) -> list[tuple[_Move | None, Track]]:
        def move(pair: tuple[FaceFollower, Track]) -> tuple[_Move | None, Track]:
            return self._move(pair[0], frame), pair[1]

        is_crowd = len(self._followers) >= _FACES_FOR_TWO_THREADS
        return side_by_side(move, self._followers) if is_crowd else list(map(move, self._followers))

    def _move(self, follower: FaceFollower, frame: Frame) -> _Move | None:
        """Into a neighbouring frame, or None if the face is lost. The follower itself stays as it is."""
        moved = follower.fork()
        motion = moved.advance(frame, self._fitter)
        return motion and _Move(moved, motion)

    def _advance(self, frame: Frame, moves: list[tuple[_Move | None, Track]]) -> None:
        kept: list[tuple[FaceFollower, Track]] = []
        # When two followers land on one face, it goes to a settled one, and then to the one whose look changed least.
        for move, track in sorted(moves, key=lambda item: (len(item[1]) < _SETTLED, _unexplained(item[0]))):
            if move and not any(is_on(move.follower.window, other.window) for other, _ in kept):
                before = track.get(frame.index - 1)
                self._record(track, frame, move, before.slot if before else NO_SLOT)
                kept.append((move.follower, track))
            else:
                self._lost.append((frame.index, track))
        self._followers = kept

    def _search(self, frame: Frame, tiles: list[Tile], thorough: bool = False) -> None:
        """Start a tracklet at each new face in the tiles. `thorough` is for a frame that may have no neighbours."""
        if not tiles:
            return
        detector, is_free = self._fitter.detector, partial(self._is_free, frame)
        hits = detector.detect(frame, tiles) if thorough else detector.propose(frame, tiles)
        if sum(hit.score > 0 for hit in hits) > MOST_FACES:
            raise CrowdError(f"a frame has more than {MOST_FACES} faces")
        smallest = _SIZE_SLACK * (self._min_face or 0)
        free = [hit for hit in hits if hit.width >= smallest and is_free(hit.window)]
        new = self._rejections.worth_a_look(frame.index, free)

        def fitted(hit: Detection) -> Fit | None:
            found = hit if thorough else detector.confirm(frame, hit.window)
            return found and self._fitter.fit_new(frame, found.window, score=found.score, thorough=thorough)

        for hit, fit in zip(new, side_by_side(fitted, new), strict=True):
            if not fit or abs(fit.face.window.side) * FACE_WIDTH_IN_SIDES < smallest:
                self._rejections.add(frame.index, hit)
            elif fit.face.is_in_view(frame) and is_free(fit.face.window):
                follower, track = FaceFollower.starting_at(fit), Track()
                # The stretch before has appraised this face, so a few more appraisals will do.
                if self._is_mid_shot and fit.face.evidence > CONVINCING:
                    follower.keys = _FIRST_KEYS - _FIRST_FEW
                self._record(track, frame, _Move(follower, None))
                self._follow_back(follower, track)
                self._tracklets.append(track)
                if self._scanner and fit.face.evidence > CONVINCING:
                    self._scanner.wake()
                self._followers.append((follower, track))

    def _follow_back(self, follower: FaceFollower, track: Track) -> None:
        earlier = list(self._held)[-2::-1]

        def look(back: int, _: int) -> _Move | None:
            move = self._move(follower, earlier[back])
            return move if move and self._is_free(earlier[back], move.follower.window) else None

        for back, move in walk(range(len(earlier)), look):
            self._record(track, earlier[back], move)
            follower = move.follower

    def _is_free(self, frame: Frame, window: Window) -> bool:
        others = (track.get(frame.index) for _, track in (*self._followers, *self._lost))
        return not any(seen and is_on(window, seen.window) for seen in others)

    def _record(self, track: Track, frame: Frame, move: _Move, moved_from: int = NO_SLOT) -> None:
        follower = move.follower
        seen = self._store.add(follower.fit.face, Step.GENERIC, moved_from, move.motion)
        is_due = follower.since_key == 0 and (follower.keys < _FIRST_KEYS or follower.keys % _APPRAISE_EVERY == 0)
        near = _ALIKE[follower.keys >= _FIRST_FEW]
        beside = (track.get(frame.index + step) for step in range(-near, near + 1))
        if is_due and not any(other and other.appraisal.look for other in beside):
            appraisal = Appraisal(look=self._models.look_at(frame, follower.window, follower.looks))
            follower.looks += 1
            if seen.expected_error <= AS_SURE * follower.least_error:  # or it could never be chosen as the portrait
                follower.least_error = min(follower.least_error, seen.expected_error)
                portrait = self._store.add_bytes(portrait_of(frame, follower.window))
                appraisal = Appraisal(self._models.meter(frame, follower.window).score, appraisal.look, portrait)
            seen = seen._replace(appraisal=appraisal)
        track[frame.index] = seen


def _unexplained(move: _Move | None) -> float:
    return float(move.motion.errors.sum()) if move and move.motion else 0
