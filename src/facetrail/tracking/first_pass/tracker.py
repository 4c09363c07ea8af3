"""Step 1 over a whole video: detect sparsely, and follow each sure face forwards and backwards from there."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from facetrail.geometry.plane import Window
from facetrail.networks.detector import Detection, default_min_face
from facetrail.result import Step
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.first_pass.look_ahead import Appraise, LookAhead, Move
from facetrail.tracking.first_pass.scanner import Scanner
from facetrail.tracking.first_pass.shots import ShotWatcher
from facetrail.tracking.observations import NO_SLOT, Face, FaceStore, Observation, Track, runs_of
from facetrail.tracking.walk import walk
from facetrail.video.frame import Frame

MOST_FACES = 500
"""In one frame."""
_HELD_FRAMES = 150
_HELD_BYTES = 300 << 20
_LEAST_SCORE = 0.45
_SURE = 2.3  # crop pixels of expected error, below which a fit surely covers one whole face
_MUCH_WORSE = 1.3  # a fit gives way to a new one of the same face if its error is so many times as large
_SAME_LOOK = 0.8  # the correlation with the last frame's face that rules out a cut
_LOOK_IN_DOUBT = 30  # frames between the looks that the detector takes around an unsure fit
_LOOK_AFTER_LOSS = (0, 2, 5, 9, 14)  # frames after a face is lost on which the detector looks where it was


class CrowdError(Exception):
    """A frame has more than `MOST_FACES`."""


@dataclass
class TrackerState:
    """All that Step 1 knows part-way through a video, other than the frames it holds."""

    tracklets: list[Track] = field(default_factory=list)
    followers: list[tuple[FaceFollower, Track]] = field(default_factory=list)
    lost: list[tuple[int, Track]] = field(default_factory=list)
    """Tracklets of this shot that ended within the held frames, and the frame in which each was lost."""
    cuts: list[int] = field(default_factory=list)
    shots: ShotWatcher = field(default_factory=ShotWatcher)
    scanner: Scanner | None = None


class GenericTracker:
    """Go through `track`, then call `finish`."""

    def __init__(
        self,
        fitter: GenericFitter,
        appraise: Appraise,
        store: FaceStore,
        min_face: float | None,
        state: TrackerState,
    ) -> None:
        self._fitter, self._look_ahead, self._store = fitter, LookAhead(fitter, appraise), store
        self._min_face = min_face
        self.held: deque[Frame] = deque()
        self.state = state

    def track(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Yield each frame when it is done. Between two frames, `state` can be saved."""
        for frame in self._look_ahead.leading(frames, lambda: (follower for follower, _ in self.state.followers)):
            self._add(frame)
            yield frame

    def _add(self, frame: Frame) -> None:
        state, is_first = self.state, not self.held
        is_cut = state.shots.is_cut(frame)
        moves = (
            []
            if is_cut
            else [(self._look_ahead.forwards(follower, frame), track) for follower, track in state.followers]
        )
        came_through = any(move and move.follower.correlation > _SAME_LOOK for move, _ in moves)
        if is_cut or (moves and state.shots.may_be_cut and not came_through):
            self._begin_shot(frame)
            moves = []
        thumbnail, tracked = state.shots.thumbnail, [follower.window for follower, _ in state.followers]
        state.scanner = state.scanner or Scanner(frame, thumbnail, self._smallest(frame))
        due = state.scanner.due(frame, thumbnail, tracked)
        tiles = state.scanner.tiles if is_first else due
        self._advance(frame, moves)
        self.hold(frame)
        state.lost = [(when, track) for when, track in state.lost if when > self.held[0].index]
        self._adopt(frame, self._detect(frame, tiles) + self._detect(frame, self._second_looks(frame)))

    def hold(self, frame: Frame) -> None:
        """Keep a frame for following faces backwards."""
        self.held.append(frame)
        if len(self.held) > min(_HELD_FRAMES, _HELD_BYTES // frame.nbytes + 1):
            self.held.popleft()

    def finish(self) -> list[Track]:
        """The tracklets. The last frame gets a full sweep, as the first did."""
        if len(self.held) > 1 and self.state.scanner:
            self._adopt(self.held[-1], self._detect(self.held[-1], self.state.scanner.tiles))
        return [run for track in self.state.tracklets for run in runs_of(track)]

    def _begin_shot(self, frame: Frame) -> None:
        self.state.cuts.append(frame.index)
        self.state.followers, self.state.lost, self.state.scanner = [], [], None
        self.held.clear()

    def _second_looks(self, frame: Frame) -> list[Window]:
        """Tiles around faces that were just lost, or whose fit is unsure."""
        now, state = frame.index, self.state
        lost = [track.get(when - 1) for when, track in state.lost if now - when in _LOOK_AFTER_LOSS]
        doubtful = [
            track[now]
            for _, track in state.followers
            if len(track) % _LOOK_IN_DOUBT == 0 and track[now].expected_error > _SURE
        ]
        windows = [seen.window for seen in (*lost, *doubtful) if seen]
        return [
            window.scaled(4)
            for at, window in enumerate(windows)
            if not any(window.distance(other) < 1 for other in windows[:at])
        ]

    def _advance(self, frame: Frame, moves: list[tuple[Move | None, Track]]) -> None:
        kept: list[tuple[FaceFollower, Track]] = []
        # When two followers land on one face, it goes to the one whose look changed least.
        for move, track in sorted(moves, key=lambda item: _unexplained(item[0])):
            if move and not any(_same_place(move.follower.window, other.window) for other, _ in kept):
                before = track.get(frame.index - 1)
                self._record(track, frame, move, before.slot if before else NO_SLOT)
                kept.append((move.follower, track))
            else:
                self.state.lost.append((frame.index, track))
        self.state.followers = kept

    def _detect(self, frame: Frame, tiles: list[Window]) -> list[Detection]:
        return self._fitter.detector.search(frame, tiles, _LEAST_SCORE, self._smallest(frame)) if tiles else []

    def _smallest(self, frame: Frame) -> float:
        return self._min_face or default_min_face(frame)

    def _adopt(self, frame: Frame, detections: list[Detection]) -> None:
        """Start a tracklet at each detection that is a new face."""
        for hit in detections:
            window, too_small = hit.window, self._min_face and hit.width < 0.8 * self._min_face
            if too_small or any(_explains(track[frame.index], window) for track in self._tracks_in(frame)):
                continue
            fit = self._fitter.fit_new(frame, window)
            if fit and self._claim(frame, fit.face):
                follower, track = FaceFollower.starting_at(fit), Track()
                self._record(track, frame, self._look_ahead.arrival(follower, frame))
                self._follow_back(follower, track)
                self.state.tracklets.append(track)
                self.state.followers.append((follower, track))
                if len(self.state.followers) > MOST_FACES:
                    raise CrowdError(f"a frame has more than {MOST_FACES} faces")

    def _follow_back(self, follower: FaceFollower, track: Track) -> None:
        earlier = list(self.held)[-2::-1]

        def look(back: int, _: int) -> Move | None:
            move = self._look_ahead.move(follower, earlier[back])
            return move if move and self._claim(earlier[back], move.follower.fit.face) else None

        for back, move in walk(range(len(earlier)), look):
            self._record(track, earlier[back], move)
            follower = move.follower

    def _claim(self, frame: Frame, face: Face) -> bool:
        """Whether a face is new here. It displaces much worse fits of the same face, which lock onto a part of it."""
        rivals = [track for track in self._tracks_in(frame) if _same_place(track[frame.index].window, face.window)]
        if any(track[frame.index].expected_error < _MUCH_WORSE * face.expected_error for track in rivals):
            return False
        for track in rivals:
            del track[frame.index]
        state = self.state
        state.lost += [(frame.index, track) for _, track in state.followers if self.held[-1].index not in track]
        state.followers = [(follower, track) for follower, track in state.followers if self.held[-1].index in track]
        return True

    def _tracks_in(self, frame: Frame) -> list[Track]:
        return [track for _, track in (*self.state.followers, *self.state.lost) if frame.index in track]

    def _record(self, track: Track, frame: Frame, move: Move, moved_from: int = NO_SLOT) -> None:
        observation = self._store.add(move.follower.fit.face, Step.GENERIC, moved_from, move.motion)
        track[frame.index] = observation._replace(appraisal=move.appraisal)


def _unexplained(move: Move | None) -> float:
    return float(move.motion.errors.sum()) if move and move.motion else 0


def _explains(seen: Observation, detected: Window) -> bool:
    """Whether a detection needs no look: a tracked face matches it, or is too sure to have room for another."""
    return seen.window.distance(detected) < 0.22 or (seen.expected_error < _SURE and _same_place(seen.window, detected))


def _same_place(one: Window, other: Window) -> bool:
    """A looser test than `coincides`, for fits that differ in size or roll as two real faces side by side would not."""
    unlike = abs(one.side - other.side) > 0.3 * max(abs(one.side), abs(other.side))
    return one.coincides(other) or (unlike and one.coincides(other, within=0.33, size_ratio=3.5))
