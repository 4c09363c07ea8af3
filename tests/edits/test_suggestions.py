from dataclasses import replace

from facetrail.edits.kinds import Merge, Rename
from facetrail.edits.suggestions import open_merges
from facetrail.result import LikelyMerge
from facetrail.store import ResultFile, save_result
from tests.formats.results import person, result

MERGES = LikelyMerge(1, 2, 0.8), LikelyMerge(0, 1, 0.6), LikelyMerge(2, 3, 0.3)


def test_suggestions_are_stored_and_follow_the_edits(tmp_path):
    people = person(0, [0, 1]), person(1, [2, 3]), person(2, [4, 5]), person(3, [2])
    save_result(replace(result(*people), likely_merges=MERGES), tmp_path / "a.facetrail")
    file = ResultFile(tmp_path / "a.facetrail")
    assert open_merges(file.read().state) == list(MERGES)
    file.edit([Merge(1, 2)])  # who is now in one frame with 3
    assert open_merges(file.read().state) == [LikelyMerge(0, 2, 0.6)]
    file.edit([Rename(0, "Ann"), Rename(2, "Bo")])
    assert open_merges(file.read().state) == []
