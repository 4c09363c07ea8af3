"""Link tracklets into people, by adding up the evidence.

    log-odds of one person  =  face  +  hair and clothes  +  log(prior + odds from their places)

The prior falls as the number of people rises. Two faces in one frame are two people; they also show how alike this
video's strangers are, and whoever could as well be either of them is given to neither.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from facetrail.networks.identity import SamePersonMeasure
from facetrail.result import LikelyMerge, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.linking.changes import split_at_changes
from facetrail.tracking.linking.likeness import Describer
from facetrail.tracking.linking.places import Hints, continuations, seats
from facetrail.tracking.observations import Track

_SURE = 2.5  # log-odds that a merge needs, which is 12 to 1: a wrong merge is worse than a split
_LEVELS = (_SURE + 8, _SURE + 4, _SURE + 1.5, _SURE)  # the surest come first, and make the rest easier to judge
_WORTH_A_LOOK = -2.0  # log-odds from which a merge is suggested to the user
_CONTINUING, _SEATED = 0.99, 0.9  # how often such a place shows the same person, until the video says otherwise
_CHANGED = 0.05  # what a place counts for where a tracklet was split
_HINTS_OF_HABIT = 6  # that belief counts as much as so many pairs from the video
_STRANGERS_ALIKE = -1.0  # the evidence that three in four pairs of strangers stay under, as a rule
_MUCH_ALIKE = 5.0  # evidence that under one pair of strangers in a thousand reaches
_SAMPLE, _RIVALS, _BLOCK = 200, 6, 64
_FULL_PERSON = 12  # frames; a shorter fragment adds less to the number of people, unless its shot is as short


class Linker:
    """Serves one video."""

    def __init__(self, video: VideoInfo, store: FaceStore, measure: SamePersonMeasure) -> None:
        self._video, self._store, self.describer = video, store, Describer(store, measure)

    def link(self, tracklets: Sequence[Track]) -> list[Track]:
        """The people. When in doubt, a person is left in two parts."""
        tracklets = [tracklet for tracklet in tracklets if tracklet]
        pieces: list[Track] = []
        changes: set[tuple[int, int]] = set()
        for tracklet, signatures in zip(tracklets, self.describer.signatures(tracklets), strict=True):
            parts = split_at_changes(tracklet, signatures, self._store, self.describer.measure)
            changes.update(pairwise(range(len(pieces), len(pieces) + len(parts))))
            pieces += parts
        groups = _Groups(pieces, self._video, self.describer, changes)
        for level in _LEVELS:
            while groups.merge(level):
                pass
        return [track for track in groups.tracks if track]

    def likely_merges(self, people: dict[int, Track]) -> tuple[LikelyMerge, ...]:
        """Between people with these ids, the likeliest first."""
        ids, groups = list(people), _Groups(list(people.values()), self._video, self.describer, set())
        return tuple(
            LikelyMerge(ids[one], ids[other], round(float(1 / (1 + np.exp(-odds))), 3))
            for odds, one, other in groups.candidates()
            if odds > _WORTH_A_LOOK
        )


class _Place(NamedTuple):
    """The best odds that two groups are one person, by each kind of hint."""

    continuing: float
    seated: float

    def odds(self, evidence: float, sitters: int, appearances: int) -> float:
        """A seat says less the more `sitters` have had it, and little of two who look only a bit alike.

        One camera shows one person much alike each time. And the more `appearances` both have, the likelier it is that
        one of them once followed the other by chance, as at a cut that was missed.
        """
        return max(
            self.continuing / appearances, self.seated / max(sitters, 1) * math.exp(min(evidence - _MUCH_ALIKE, 0))
        )


class _Groups:
    """Tracks that grow by merging. One that was merged into another stays behind empty."""

    def __init__(self, tracks: list[Track], video: VideoInfo, describer: Describer, changes: set[tuple[int, int]]):
        """`changes` are pairs that were one tracklet until its face changed, so that their place says little."""
        self.tracks, self._describer, self._likenesses = [*map(dict, tracks)], describer, describer.likenesses(tracks)
        starts = np.array([min(track) for track in tracks], np.int64)
        lengths = np.diff(video.shot_bounds)[video.shots_of(starts)]
        self._full = np.minimum(lengths, _FULL_PERSON)
        self._parts = np.ones(len(tracks))
        """Into about how many groups each one's person is still split, so that they count as one person."""
        self._joined = [1] * len(tracks)
        """Of how many tracks each group is made."""
        self._hopeful = set(range(len(tracks)))
        self._excess = 0.0
        if len(strangers := self._evidence_of(list(self._seen_together(starts)))):
            self._excess = (
                max(np.quantile(strangers, 0.75) - _STRANGERS_ALIKE, 0) * len(strangers) / (len(strangers) + 2)
            )
        self._places: defaultdict[int, dict[int, _Place]] = defaultdict(dict)
        continuing = continuations(tracks, video)
        for pair in changes & continuing.keys():
            continuing[pair] *= _CHANGED
        for pair, odds in self._odds_of(continuing, _CONTINUING).items():
            self._note_place(*pair, _Place(odds, 0))
        for pair, odds in self._odds_of(seats(tracks), _SEATED).items():
            self._note_place(*pair, _Place(0, odds * (_CHANGED if pair in changes else 1)))

    def merge(self, level: float) -> bool:
        """Make the merges above this level that do not bear on each other. Whether there was one."""
        touched: set[int] = set()
        for odds, one, other in self.candidates():
            if odds > level and not touched & {one, other}:
                touched |= {one, other}
                self._join(*sorted((one, other), key=lambda group: -len(self.tracks[group])))
        return bool(touched)

    def candidates(self) -> list[tuple[float, int, int]]:
        """Log-odds and pairs, the likeliest first, with the rivals of both taken into account."""
        found: defaultdict[int, dict[int, float]] = defaultdict(dict)
        for one, other, odds in self._best_matches():
            if self._could_be_one(one, other):
                found[one][other] = found[other][one] = odds
        self._hopeful = set(found)

        def rivalry(one: int, other: int) -> list[float]:
            strongest = sorted(found[one].items(), key=lambda match: -match[1])[:_RIVALS]
            return [odds for rival, odds in strongest if rival != other and not self._could_be_one(rival, other)]

        pairs = [(one, other) for one in found for other in found[one] if one < other]
        doubts = [np.logaddexp.reduce([0, *rivalry(one, other), *rivalry(other, one)]) for one, other in pairs]
        scored = [(found[one][other] - doubt, one, other) for (one, other), doubt in zip(pairs, doubts, strict=True)]
        return sorted(scored, reverse=True)

    def _best_matches(self) -> Iterator[tuple[int, int, float]]:
        """A group that nobody came near last time does not look again, but can still be found by others."""
        groups = [group for group, track in enumerate(self.tracks) if track]
        people = sum(min(len(self.tracks[one]) / self._full[one], 1) / self._parts[one] for one in groups)
        prior = (2 / max(people, 2)) ** 1.5  # faster than 1 / people, since the pairs that could go wrong grow faster
        everyone, column_of = self._likenesses.take(groups), {group: column for column, group in enumerate(groups)}
        sitters = {group: sum(place.seated > 1 for place in self._places[group].values()) for group in groups}
        looking = [group for group in groups if group in self._hopeful]
        for block in (looking[start : start + _BLOCK] for start in range(0, len(looking), _BLOCK)):
            evidence = self._describer.evidence(self._likenesses.take(block), everyone) - self._excess
            self._parts[block] = np.maximum((evidence > _MUCH_ALIKE).sum(1), 1)
            for group, likeness, odds in zip(block, evidence, evidence + np.log(prior), strict=True):
                for other, place in self._places[group].items():
                    crowding = max(sitters[group], sitters[other]), min(self._joined[group], self._joined[other])
                    by_place = place.odds(float(likeness[column_of[other]]), *crowding)
                    odds[column_of[other]] += np.log1p(by_place / prior)
                odds[column_of[group]] = -np.inf
                near = np.flatnonzero(odds > min(_WORTH_A_LOOK - 2, np.log(prior) + _MUCH_ALIKE))
                for column in near[np.argsort(-odds[near], kind="stable")[: 2 * _RIVALS]].tolist():
                    yield group, groups[column], float(odds[column])

    def _could_be_one(self, one: int, other: int) -> bool:
        return self.tracks[one].keys().isdisjoint(self.tracks[other].keys())

    def _join(self, kept: int, gone: int) -> None:
        self.tracks[kept].update(self.tracks[gone])
        self.tracks[gone] = {}
        self._joined[kept] += self._joined[gone]
        for sums in self._likenesses:
            sums[kept] += sums[gone]
        for other, place in self._places.pop(gone, {}).items():
            del self._places[other][gone]
            if other != kept:
                self._note_place(kept, other, place)

    def _odds_of(self, hints: Hints, usually: float) -> Hints:
        """Give a kind of hint the weight that it earns here: in a photo booth, each face in the seat is a new one."""
        evidence = self._evidence_of([pair for pair, agreement in hints.items() if agreement > 0.5])
        ratios, share = np.exp(evidence.clip(-30, 30)), usually
        for _ in range(20):  # expectation maximisation
            same = (share * ratios / (share * ratios + 1 - share)).sum()
            share = min((same + _HINTS_OF_HABIT * usually) / (len(ratios) + _HINTS_OF_HABIT), usually)
        return {pair: agreement * share / (1 - share) for pair, agreement in hints.items()}

    def _note_place(self, one: int, other: int, place: _Place) -> None:
        known = self._places[one].get(other, place)
        self._places[one][other] = self._places[other][one] = _Place(*map(max, known, place, strict=False))

    def _seen_together(self, starts: np.ndarray) -> Iterator[tuple[int, int]]:
        """Some pairs that share a frame."""
        order = np.argsort(starts, kind="stable").tolist()
        near = chain.from_iterable(zip(order, order[step:], strict=False) for step in (1, 2, 3))
        return (pair for pair in near if not self._could_be_one(*pair))

    def _evidence_of(self, pairs: list[tuple[int, int]]) -> Floats:
        """For a sample of the pairs."""
        if not pairs:
            return np.zeros(0, np.float32)
        these, those = np.array(pairs[:: len(pairs) // _SAMPLE + 1]).T
        evidence = self._describer.evidence(self._likenesses.take(these), self._likenesses.take(those))
        return np.asarray(evidence.diagonal() - self._excess)
