"""Step 1 over a whole video: detect sparsely, and follow each sure face forwards and backwards from there."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES
from facetrail.geometry.plane import ON_TARGET, Window
from facetrail.networks.calibration import CONVINCING
from facetrail.networks.detector import Tile, default_min_face
from facetrail.result import Step
from facetrail.runtime.threads import side_by_side
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING, GenericFitter
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.first_pass.look_ahead import Appraise, LookAhead, Move
from facetrail.tracking.first_pass.scanner import Scanner
from facetrail.tracking.first_pass.shots import ShotWatcher
from facetrail.tracking.observations import NO_SLOT, FaceStore, Track, runs_of
from facetrail.tracking.walk import walk
from facetrail.video.frame import Frame

MOST_FACES = 500
"""In one frame."""
_HELD_FRAMES = 150
_HELD_BYTES = 300 << 20
_SIZE_SLACK = 0.8  # of a `min_face` that the user gave; a detection's size is rough
_PART = 1.4  # a candidate inside a face that is this many times its size is taken for a part of that face
_SETTLED = 25  # frames; a younger track may have begun on a hat or a hand, and slid onto the face
_SAME_LOOK = 0.8  # the correlation with the last frame's face that rules out a cut
_LOOK_AFTER_LOSS = (0, 2, 5, 9, 14)  # frames after a face is lost on which the detector looks where it was
_SIDES_AFTER_LOSS = 3.5  # how much of the picture those looks take in, in sides of the face's window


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
        state = self.state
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
        if state.scanner:
            tiles = state.scanner.due(
                frame, state.shots.thumbnail, [follower.window for follower, _ in state.followers]
            )
        else:
            state.scanner = Scanner(frame, state.shots.thumbnail, self._min_face or default_min_face(frame))
            tiles = state.scanner.tiles
        self._advance(frame, moves)
        self.hold(frame)
        state.lost = [(when, track) for when, track in state.lost if when > self.held[0].index]
        self._search(frame, tiles + self._around_lost_faces(frame))

    def hold(self, frame: Frame) -> None:
        """Keep a frame for following faces backwards."""
        self.held.append(frame)
        if len(self.held) > min(_HELD_FRAMES, _HELD_BYTES // frame.nbytes + 1):
            self.held.popleft()

    def finish(self) -> list[Track]:
        """The tracklets that are likelier than not to show a face."""
        self._end_shot()
        tracks = _without_parts([_without_loose_ends(track) for track in self.state.tracklets])
        runs = (run for track in tracks for run in runs_of(track))
        return [run for run in runs if track_evidence(run) > 0]

    def _end_shot(self) -> None:
        if self.held and self.state.scanner:
            self._search(self.held[-1], self.state.scanner.overdue(self.held[-1]))

    def _begin_shot(self, frame: Frame) -> None:
        self._end_shot()
        self.state.cuts.append(frame.index)
        self.state.followers, self.state.lost, self.state.scanner = [], [], None
        self.held.clear()

    def _around_lost_faces(self, frame: Frame) -> list[Tile]:
        lost = (track.get(when - 1) for when, track in self.state.lost if frame.index - when in _LOOK_AFTER_LOSS)
        return [Tile.around(seen.window, _SIDES_AFTER_LOSS) for seen in lost if seen]

    def _advance(self, frame: Frame, moves: list[tuple[Move | None, Track]]) -> None:
        kept: list[tuple[FaceFollower, Track]] = []
        # When two followers land on one face, it goes to a settled one, and then to the one whose look changed least.
        for move, track in sorted(moves, key=lambda item: (len(item[1]) < _SETTLED, _unexplained(item[0]))):
            if move and not any(_is_on(move.follower.window, other.window) for other, _ in kept):
                before = track.get(frame.index - 1)
                self._record(track, frame, move, before.slot if before else NO_SLOT)
                kept.append((move.follower, track))
            else:
                self.state.lost.append((frame.index, track))
        self.state.followers = kept

    def _search(self, frame: Frame, tiles: list[Tile]) -> None:
        """Start a tracklet at each new face in the tiles."""
        hits = self._fitter.detector.detect(frame, tiles) if tiles else []
        if sum(hit.score > 0 for hit in hits) > MOST_FACES:
            raise CrowdError(f"a frame has more than {MOST_FACES} faces")
        smallest = _SIZE_SLACK * (self._min_face or 0)
        new = [hit.window for hit in hits if hit.width >= smallest and self._is_free(frame, hit.window)]
        for fit in side_by_side(lambda window: self._fitter.fit_new(frame, window), new):
            if not fit or abs(fit.face.window.side) * FACE_WIDTH_IN_SIDES < smallest:
                continue
            if fit.face.is_in_view(frame) and self._is_free(frame, fit.face.window):
                follower, track = FaceFollower.starting_at(fit), Track()
                self._record(track, frame, self._look_ahead.arrival(follower, frame))
                self._follow_back(follower, track)
                self.state.tracklets.append(track)
                if self.state.scanner and fit.face.evidence > CONVINCING:
                    self.state.scanner.wake()
                self.state.followers.append((follower, track))

    def _follow_back(self, follower: FaceFollower, track: Track) -> None:
        earlier = list(self.held)[-2::-1]

        def look(back: int, _: int) -> Move | None:
            move = self._look_ahead.move(follower, earlier[back])
            return move if move and self._is_free(earlier[back], move.follower.window) else None

        for back, move in walk(range(len(earlier)), look):
            self._record(track, earlier[back], move)
            follower = move.follower

    def _is_free(self, frame: Frame, window: Window) -> bool:
        others = (track.get(frame.index) for _, track in (*self.state.followers, *self.state.lost))
        return not any(seen and _is_on(window, seen.window) for seen in others)

    def _record(self, track: Track, frame: Frame, move: Move, moved_from: int = NO_SLOT) -> None:
        observation = self._store.add(move.follower.fit.face, Step.GENERIC, moved_from, move.motion)
        track[frame.index] = observation._replace(appraisal=move.appraisal)


def _unexplained(move: Move | None) -> float:
    return float(move.motion.errors.sum()) if move and move.motion else 0


def _is_on(window: Window, face: Window) -> bool:
    """Whether a window shows this face, or a part of it: a mouth or an ear can pass for a small face."""
    return window.coincides(face) or (_PART * abs(window.side) < abs(face.side) and window.separation(face) < ON_TARGET)


def _without_parts(tracks: list[Track]) -> list[Track]:
    """Without the tracks that mostly lie on a surer face, as when an eye was found before the face around it."""
    kept: list[Track] = []
    by_stretch: dict[int, list[Track]] = defaultdict(list)  # the kept tracks in each stretch of frames
    for track in sorted(tracks, key=track_evidence, reverse=True):
        sample = list(track)[:: len(track) // 9 + 1]
        covered = (
            any(
                frame in other and _is_on(track[frame].window, other[frame].window)
                for other in by_stretch[frame // _HELD_FRAMES]
            )
            for frame in sample
        )
        if 2 * sum(covered) <= len(sample):
            kept.append(track)
            for stretch in {frame // _HELD_FRAMES for frame in track}:
                by_stretch[stretch].append(track)
    return sorted(kept, key=min)


def _without_loose_ends(track: Track) -> Track:
    """The track without its ends beyond the first and last sure looks, from where the networks doubted the face."""
    looks = [(frame, seen.evidence > WORTH_FOLLOWING) for frame, seen in sorted(track.items()) if seen.was_judged]
    seen = [frame for frame, is_seen in looks if is_seen]
    start = max((frame + 1 for frame, _ in looks if frame < seen[0]), default=min(track))
    stop = min((frame for frame, _ in looks if frame > seen[-1]), default=max(track) + 1)
    return {frame: track[frame] for frame in range(start, stop)}
