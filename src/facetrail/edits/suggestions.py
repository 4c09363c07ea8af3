"""The merges that tracking thought likely, but not likely enough to make."""

import numpy as np

from facetrail.edits.state import EditState
from facetrail.result import LikelyMerge


def open_merges(state: EditState) -> list[LikelyMerge]:
    """Those that still apply after the edits, the likeliest first. Ids follow people into whoever they were merged."""
    if not state.tracked.likely_merges:
        return []
    tracked = state.tracked.people
    starts = np.cumsum([0, *(len(person.frames) for person in tracked)])
    owners = np.full(starts[-1], -1)
    for person in state.ids:
        rows = state.tracks[person].rows
        owners[rows[rows < starts[-1]]] = person
    parts = {person.id: owners[starts[at] : starts[at + 1]] for at, person in enumerate(tracked)}
    heirs = {old: int(np.bincount(part + 1, minlength=1).argmax()) - 1 for old, part in parts.items()}

    found: dict[frozenset[int], LikelyMerge] = {}
    for merge in state.tracked.likely_merges:
        ids = heirs.get(merge.one, -1), heirs.get(merge.other, -1)
        if min(ids) >= 0:
            one, other = (state.tracks[person] for person in ids)
            named_apart = one.name and other.name and one.name != other.name
            if not (named_apart or np.isin(one.frames, other.frames).any()):
                found.setdefault(frozenset(ids), LikelyMerge(*ids, merge.probability))
    return list(found.values())
