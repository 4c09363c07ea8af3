"""Which of the survey's chains show the same person."""

from dataclasses import dataclass, field

import numpy as np

from facetrail.networks.identity import SAME_PERSON, combine
from facetrail.nose.survey import Chain, Glimpse
from facetrail.runtime.arrays import Floats

_NEARNESS_WORTH = 0.35  # in likeness
_UNKNOWN_LIKENESS = 0.3
_NOSES_FOR_A_FACE = 3  # without landmarks to confirm it, a face must show a nose this often


@dataclass(eq=False)
class Member:
    """One person of the video."""

    glimpses: dict[int, Glimpse] = field(default_factory=dict)
    """By frame."""
    signature_sum: Floats | None = None
    part_of: "Member | None" = None

    @property
    def prominence(self) -> float:
        """Size times time on screen."""
        return sum(abs(glimpse.window.side) for glimpse in self.glimpses.values())

    def whole(self) -> "Member":
        member = self
        while member.part_of:
            member = member.part_of
        return member

    def likeness(self, other: "Member", unknown: float) -> float:
        """-1 for two who are seen together; `unknown` if either has no signature."""
        if not self.glimpses.keys().isdisjoint(other.glimpses.keys()):
            return -1
        if self.signature_sum is None or other.signature_sum is None:
            return unknown
        return float(combine(self.signature_sum[None]) @ combine(other.signature_sum[None]))

    def absorb(self, other: "Member") -> None:
        other.part_of = self
        self.glimpses.update(other.glimpses)
        self.signature_sum = _total([part.signature_sum for part in (self, other) if part.signature_sum is not None])


def cast_of(chains: list[Chain]) -> list[Member]:
    """The people, the most prominent first. When in doubt, a person is left in two parts."""
    members = {chain: Member({one.frame: one for one in chain.glimpses}, _total(chain.signatures)) for chain in chains}
    _join_by_look(list(members.values()))
    for chain, member in members.items():
        if chain.follows and any(one.quality.nose is not None for one in chain.glimpses):
            earlier, later = members[chain.follows].whole(), member.whole()
            if earlier.likeness(later, unknown=_UNKNOWN_LIKENESS) + _NEARNESS_WORTH * chain.nearness > SAME_PERSON:
                earlier.absorb(later)
    people = _join_by_look([member for member in members.values() if not member.part_of and _is_a_face(member)])
    return _by_prominence(people)


def _join_by_look(members: list[Member]) -> list[Member]:
    """Give each member, the most prominent first, to the likest earlier one. Returns those that remain."""
    signed: list[Member] = []
    for member in _by_prominence([member for member in members if member.signature_sum is not None]):
        alike = [person.likeness(member, unknown=0) for person in signed]
        if max(alike, default=0) > SAME_PERSON:
            signed[np.argmax(alike)].absorb(member)
        else:
            signed.append(member)
    return [member for member in members if not member.part_of]


def _total(signatures: list[Floats]) -> Floats | None:
    return np.sum(signatures, 0) if signatures else None


def _is_a_face(member: Member) -> bool:
    noses = sum(glimpse.quality.nose is not None for glimpse in member.glimpses.values())
    return member.signature_sum is not None or noses >= _NOSES_FOR_A_FACE


def _by_prominence(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: -member.prominence)
