"""The records of what was tracked, and of the last refit."""

import os
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from facetrail.edits.faces import Refit
from facetrail.result import LikelyMerge, Person, Result, VideoInfo
from facetrail.store.faces import REFITTED, TRACKED, Reopen, get_faces, put_faces
from facetrail.store.records import Records
from facetrail.store.soundness import are_counts, check_people, check_refit, check_video, require
from facetrail.table import Faces

_VIDEO_ARRAYS = ("timestamps", "sizes", "pixel_aspects")
_VIDEO_LISTS = ("cuts", "file_names")


@dataclass(frozen=True)
class Summary:
    """What can be told of a result without reading its faces."""

    fingerprint: str
    settings: dict[str, Any]
    """As JSON holds them: paths are strings and tuples are lists."""
    video_paths: tuple[Path, ...]
    """Where the video may be: where it was, then where it is if it moved with the result."""
    release: dict[str, str]
    """As `Result.release`."""
    modified: str
    """As `VideoInfo.modified`."""


def get_summary(records: Records) -> Summary:
    with records.decoding("the video"):
        source = records.get("source")
        folder = records.path.resolve().parent
        paths = folder / source["path"], Path(os.path.normpath(folder / source["relative_path"]))
        settings, release = source["settings"], source.get("release", {})
        require(isinstance(settings, dict) and isinstance(release, dict), "the settings have no names")
        modified = source.get("modified", "")
        return Summary(source["fingerprint"], settings, tuple(dict.fromkeys(paths)), release, modified)


def put_source(records: Records, result: Result) -> None:
    """A path that is not absolute is meant from the result's folder, wherever that will be."""
    video, folder = result.video.path, records.path.resolve().parent
    same_drive = video.is_absolute() and video.drive == folder.drive
    relative = Path(os.path.relpath(video.parent.resolve() / video.name, folder)) if same_drive else video
    place = {"path": video, "relative_path": relative.as_posix(), "fingerprint": result.video.fingerprint}
    records.put(
        "source", place | {"settings": result.settings, "release": result.release, "modified": result.video.modified}
    )


def get_video(records: Records, path: Path) -> VideoInfo:
    with records.decoding("the video"):
        facts = records.get("tracked/video")
        facts |= {name: tuple(facts[name]) for name in _VIDEO_LISTS}
        facts |= {name: records.get_array(f"tracked/video/{name}") for name in _VIDEO_ARRAYS}
        summary = get_summary(records)
        video = VideoInfo(path, summary.fingerprint, **facts | {"modified": summary.modified})
        check_video(video)
        return video


def get_tracking(records: Records, video_path: Path, later: Reopen | None = None) -> tuple[Result, Faces]:
    """The result as it was tracked, and the one table of which its people are slices."""
    video = get_video(records, video_path)
    with records.decoding("the faces"):
        faces, portraits = get_faces(records, TRACKED, later), records.get_array("tracked/portraits").tobytes()
        people, merges, row, byte = [], [], 0, 0
        for person in records.get("tracked/people"):
            require(are_counts([person["faces"], person["portrait_bytes"]]), "a length is not a whole number")
            own = faces.take(slice(row, row := row + person["faces"]))
            portrait = portraits[byte : (byte := byte + person["portrait_bytes"])]
            people.append(Person(person["id"], own, person["name"], portrait))
            merges += [
                LikelyMerge(person["id"], int(other), float(chance)) for other, chance in person.get("alike", ())
            ]
        require(row == len(faces), "the people have more or fewer faces than there are")
        check_people(people, video.frames)
        summary = get_summary(records)
        merges.sort(key=lambda merge: -merge.probability)
        return Result(video, tuple(people), summary.settings, summary.release, tuple(merges)), faces


def put_tracking(records: Records, result: Result) -> None:
    records.remove("tracked/*")
    video = {part.name: getattr(result.video, part.name) for part in fields(VideoInfo)}
    del video["path"], video["fingerprint"], video["modified"]
    put_source(records, result)
    for name in _VIDEO_ARRAYS:
        array = video.pop(name)
        records.put_array(f"tracked/video/{name}", [array], like=array)
    video |= {"fps": float(video["fps"]), "first_frame": int(video["first_frame"]), "cuts": [*map(int, video["cuts"])]}
    records.put("tracked/video", video)
    people = [
        {"id": int(person.id), "name": person.name, "faces": len(person.frames), "portrait_bytes": len(person.portrait)}
        for person in result.people
    ]
    by_id: dict[object, dict[str, Any]] = {person["id"]: person for person in people}
    for one, other, probability in result.likely_merges:
        if one in by_id and other in by_id:
            by_id[one].setdefault("alike", []).append([int(other), float(probability)])
    records.put("tracked/people", people)
    portraits = (np.frombuffer(person.portrait, np.uint8) for person in result.people)
    records.put_array("tracked/portraits", portraits, like=np.zeros(0, np.uint8))
    put_faces(records, TRACKED, [person.faces for person in result.people])


def tracking_digest(result: Result) -> int:
    """Tells whether tracking again gave the same people and faces."""
    digest = zlib.crc32(repr((result.video.frames, [(int(one.id), len(one.frames)) for one in result.people])).encode())
    for person in result.people:
        for array in (person.frames, person.points, person.boxes):
            digest = zlib.crc32(np.ascontiguousarray(array).data, digest)
    return digest


def get_refit(records: Records, tracked: Result) -> Refit:
    with records.decoding("the refit"):
        replaces, seeds = records.get_array("refit/replaces"), records.get_array("refit/seeds")
        refit = Refit(get_faces(records, REFITTED), replaces, seeds, records.get("refit/edits"))
        check_refit(refit, tracked)
        return refit


def put_refit(records: Records, refit: Refit) -> None:
    records.remove("refit/*")
    put_faces(records, REFITTED, [refit.faces])
    records.put_array("refit/replaces", [refit.replaces], like=refit.replaces)
    records.put_array("refit/seeds", [refit.seeds], like=refit.seeds)
    records.put("refit/edits", refit.edits)
