"""Where a result's video is."""

from contextlib import suppress
from pathlib import Path

from facetrail.errors import InputError
from facetrail.store.tracking import Summary


def find_video(summary: Summary) -> Path:
    """The place where the video is, or else the place where it was."""
    present = []
    for path in summary.video_paths:
        with suppress(OSError):
            present += [path] if path.exists() else []
    if len(present) > 1 and not present[0].samefile(present[1]):
        from facetrail.video.source import open_video  # only here does reading a result need the decoders

        for path in present:
            with suppress(InputError):
                if open_video(path).fingerprint == summary.fingerprint:
                    return path
    return (present or summary.video_paths)[0]
