"""What becomes of a change that was made without seeing another."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.edits.kinds import Absent, Correct, Delete, Merge, Rename, Split
from facetrail.review import views
from facetrail.review.merging import Clash, resolve
from facetrail.review.messages import Editing
from facetrail.store import ResultFile, save_result
from tests.edits.builders import face, person, result

SEEN = face(100, 7)


def new_file(folder):
    save_result(result(person(0, 100), person(1, 300, range(30)), person(2, 300, range(40, 60))), folder / "r")
    return ResultFile(folder / "r")


def send(file, basis, edit):
    edits, _ = resolve(file.read(), Editing.model_validate({"basis": basis, "edit": edit}, strict=False))
    return file.edit(edits).state


def basis_of(file):
    return views.overview(file.read())["basis"]


def change(moves, hidden=()):
    points = SEEN.copy()
    points[list(moves), 0] += list(moves.values())
    seen = {"points": SEEN.tolist(), "pinned": [], "hidden": []}
    mine = {"points": points.tolist(), "pinned": list(moves), "hidden": list(hidden)}
    return {"kind": "correct", "person": 0, "frame": 7, **mine, "seen": seen}


moves = st.dictionaries(st.integers(30, 35), st.sampled_from([1, 2]), min_size=1, max_size=3)
hiding = st.sets(st.integers(30, 35), max_size=2)


@settings(max_examples=30)
@given(moves, hiding, moves, hiding)
def test_no_point_of_either_side_is_lost_unasked(tmp_path_factory, theirs, they_hid, mine, i_hid):
    file = new_file(tmp_path_factory.mktemp("merge"))
    basis, disputed = basis_of(file), sorted(point for point in mine if theirs.get(point, mine[point]) != mine[point])
    send(file, basis, change(theirs, they_hid))
    if disputed:
        with pytest.raises(Clash) as clash:
            send(file, basis, change(mine, i_hid))
        assert clash.value.disputed["numbers"] == disputed
        basis = basis_of(file)
    stored, both = send(file, basis, change(mine, i_hid)).tracks[0].corrections[7], theirs | mine
    assert (set(np.flatnonzero(stored.pinned)), set(np.flatnonzero(stored.hidden))) == (set(both), they_hid | i_hid)
    np.testing.assert_allclose((stored.points - SEEN)[list(both), 0], list(both.values()), atol=1e-3)


def test_a_change_that_is_sent_twice_is_stored_once(tmp_path):
    file = new_file(tmp_path)
    for basis in [basis_of(file)] * 2:
        send(file, basis, change({8: 2}))
    assert file.read().head.actions == 1


@pytest.mark.parametrize(
    ("theirs", "mine", "clashes"),
    [
        (Correct(0, 7, SEEN), {"kind": "absent", "person": 0, "start": 8, "stop": 20}, False),
        (Correct(0, 7, SEEN), {"kind": "absent", "person": 0, "start": 5, "stop": 20}, True),
        (Correct(0, 7, SEEN), {"kind": "rename", "person": 0, "name": "Ada"}, False),
        (Correct(0, 7, SEEN), {"kind": "draw", "person": 0, "frame": 7, "points": SEEN.tolist()}, True),
        (Correct(3, 7, SEEN), {"kind": "draw", "person": None, "frame": 7, "points": SEEN.tolist()}, False),
        (Rename(0, "Bo"), {"kind": "rename", "person": 0, "name": "Ada"}, True),
        (Merge(2, 1), {"kind": "delete", "person": 1}, True),
        (Merge(2, 1), {"kind": "delete", "person": 0}, False),
        (Split(0, 30), {"kind": "absent", "person": 0, "start": 40, "stop": 45}, True),
        (Absent(0, 5, 9), change({8: 2}), True),
        (Delete(0), change({8: 2}), True),
    ],
)
def test_only_changes_that_touch_each_other_clash(tmp_path, theirs, mine, clashes):
    file = new_file(tmp_path)
    basis = basis_of(file)
    file.edit([theirs])
    if clashes:
        with pytest.raises(Clash):
            send(file, basis, mine)
    else:
        send(file, basis, mine)
    assert file.read().head.actions == (1 if clashes else 2)


def test_after_a_new_tracking_a_face_is_found_again_but_an_id_is_not_trusted(tmp_path):
    file = new_file(tmp_path)
    basis = basis_of(file)
    save_result(result(person(0, 300), person(1, 101)), file.path)
    assert list(send(file, basis, change({8: 2})).tracks[1].corrections) == [7]
    with pytest.raises(Clash) as clash:
        send(file, basis, {"kind": "delete", "person": 0})
    assert not clash.value.may_insist
