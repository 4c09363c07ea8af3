"""Which of the survey's chains show the same person."""

from dataclasses import dataclass, field

import numpy as np

from facetrail.arrays import Floats
from facetrail.following.survey import Chain, Glimpse
from facetrail.people.signature import SAME_PERSON, combine

_CONTINUITY_WORTH = 0.35  # in likeness
_NOSES_FOR_A_FACE = 3  # without landmarks to confirm it, a face must show a nose this often


@dataclass(eq=False)
class Member:
    """One person of the video."""

    glimpses: dict[int, Glimpse] = field(default_factory=dict)
    """By frame."""
    signature_sum: Floats | None = None

    @property
    def prominence(self) -> float:
        """Size times time on screen."""
        return sum(abs(glimpse.window.side) for glimpse in self.glimpses.values())

    @property
    def noses(self) -> int:
        return sum(glimpse.quality.nose is not None for glimpse in self.glimpses.values())

    def is_seen_with(self, other: "Member") -> bool:
        return not self.glimpses.keys().isdisjoint(other.glimpses.keys())

    def likeness(self, other: "Member", unknown: float) -> float:
        """-1 for two who are seen together; `unknown` if either has no signature."""
        if self.is_seen_with(other):
            return -1
        if self.signature_sum is None or other.signature_sum is None:
            return unknown
        return float(combine(self.signature_sum[None]) @ combine(other.signature_sum[None]))

    def absorb(self, other: "Member") -> None:
        self.glimpses.update(other.glimpses)
        self.signature_sum = _total([part.signature_sum for part in (self, other) if part.signature_sum is not None])


def cast_of(chains: list[Chain]) -> list[Member]:
    """The people, the most prominent first. When in doubt, a person is left in two parts."""
    members: dict[Chain, Member] = {}
    for chain in chains:
        member = Member({glimpse.frame: glimpse for glimpse in chain.glimpses}, _total(chain.signatures))
        earlier = members[chain.follows] if chain.follows and member.noses else None
        if earlier and earlier.likeness(member, unknown=SAME_PERSON) > SAME_PERSON - _CONTINUITY_WORTH:
            earlier.absorb(member)
            member = earlier
        members[chain] = member

    people: list[Member] = []
    for member in _by_prominence([member for member in dict.fromkeys(members.values()) if _is_a_face(member)]):
        alike = [person.likeness(member, 0) for person in people]
        if max(alike, default=0) > SAME_PERSON:
            people[np.argmax(alike)].absorb(member)
        else:
            people.append(member)
    return _by_prominence(people)


def _total(signatures: list[Floats]) -> Floats | None:
    return np.sum(signatures, 0) if signatures else None


def _is_a_face(member: Member) -> bool:
    return member.signature_sum is not None or member.noses >= _NOSES_FOR_A_FACE


def _by_prominence(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: -member.prominence)
