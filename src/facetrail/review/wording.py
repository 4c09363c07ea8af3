"""Edits and refits, in the words of the page."""

from itertools import chain
from typing import Any

from facetrail.edits.kinds import Absent, Correct, Delete, Merge, Rename, Split, Uncorrect
from facetrail.edits.state import EditState
from facetrail.runtime.wording import counted
from facetrail.store.file import Snapshot
from facetrail.store.log import Action


def describe_action(action: Action, snapshot: Snapshot) -> dict[str, Any]:
    """Its label, and where to look for its effect."""
    edit, frame = (*action[0].edits, action[0].edit)[0], None
    name = _name_before(action, edit.person, snapshot)
    match edit:
        case Correct() if len(action) > 1:
            label = f"{len(action)} imported corrections"
        case Correct():
            label, frame = f"correction of frame {edit.frame + 1} of {name}", edit.frame
        case Uncorrect():
            label, frame = f"reset of frame {edit.frame + 1} of {name}", edit.frame
        case Absent():
            frames = f"frames {edit.start + 1} to {edit.stop}" if edit.stop > edit.start + 1 else f"frame {edit.stop}"
            label, frame = f"absence in {frames} of {name}", edit.start
        case Split():
            label, frame = f"split at frame {edit.frame + 1} of {name}", edit.frame
        case Merge():
            label = f"merge of {name} into {_name_before(action, edit.into, snapshot)}"
        case Delete():
            label = f"deletion of {name}"
        case Rename():
            label = f"naming of {name} as {edit.name}" if edit.name else f"removal of the name {name}"
    return {"label": label, "person": edit.person, "frame": frame}


def describe_refit(before: EditState, after: EditState) -> str:
    """No face comes or goes without a word."""
    corrections = sum(len(track.corrections) for track in after.tracks.values())
    sentences = [f"Refitted from {counted(corrections, 'correction')}."]
    for person in before.ids:
        old, new = (set(state.tracks[person].frames.tolist()) for state in (before, after))
        if added := new - old:
            sentences.append(f"{before.name_of(person)} has {counted(len(added), 'more face')}.")
        if lost := old - new:
            faces = counted(len(lost), "face")
            sentences.append(f"{before.name_of(person)} has lost {faces}, followed from a correction that has changed.")
    return " ".join(sentences)


def _name_before(action: Action, person: int, snapshot: Snapshot) -> str:
    """The state cannot say, since a deleted or merged person has no name in it."""
    names = {one.id: one.name for one in snapshot.tracked.people}
    earlier = (entry.edits for entry in chain.from_iterable(snapshot.actions) if entry.key < action[0].key)
    for edit in chain.from_iterable(earlier):
        if isinstance(edit, Rename):
            names[edit.person] = edit.name
        elif isinstance(edit, Merge):
            names[edit.into] = names.get(edit.into) or names.get(edit.person, "")
    return names.get(person) or f"Person {person}"
