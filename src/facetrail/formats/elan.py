"""Writing events as an ELAN annotation file (EAF 3.0), with a tier for each person and kind of event."""

import mimetypes
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from facetrail.formats.events import Event
from facetrail.result import VideoInfo

_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write_elan(events: Sequence[Event], video: VideoInfo, path: Path, folder: Path) -> None:
    """`folder` is where the file will lie. From there the video is linked too, so the two can be moved together."""
    date = datetime.now(UTC).isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="facetrail", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    mime = mimetypes.guess_type(video.path.name)[0] or "video/*"
    media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video.path.absolute().as_uri(), MIME_TYPE=mime)
    with suppress(ValueError):  # on another drive of Windows
        relative = quote(os.fsencode(Path(os.path.relpath(video.path, folder)).as_posix()))
        media.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(events))

    # Each end has a slot of its own, so that dragging one annotation moves no other.
    ends = sorted((round(1000 * time), event, end) for event in events for end, time in enumerate(_span(event)))
    order, slots = SubElement(document, "TIME_ORDER"), {}
    for number, (time, event, end) in enumerate(ends, 1):
        slots[event, end] = f"ts{number}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))

    numbers = iter(range(1, len(events) + 1))
    for (person, name, kind), own in groupby(sorted(events), lambda event: event[:3]):
        who = _NOT_XML.sub(" ", f"{person} {name}" if name else f"person {person}")
        tier = SubElement(document, "TIER", TIER_ID=f"{kind}@{who}", PARTICIPANT=who, LINGUISTIC_TYPE_REF="event")
        tier.set("ANNOTATOR", "facetrail")
        for event in own:
            annotation = SubElement(
                SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{next(numbers)}",
                TIME_SLOT_REF1=slots[event, 0],
                TIME_SLOT_REF2=slots[event, 1],
            )
            strength = f" {event.peak_value:.1f}" if kind.startswith("AU") else ""
            SubElement(annotation, "ANNOTATION_VALUE").text = kind + strength
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="event", TIME_ALIGNABLE="true")
    indent(document)
    ElementTree(document).write(path, "UTF-8", xml_declaration=True)


def _span(event: Event) -> tuple[float, float]:
    return max(event.onset, 0), max(event.offset, 0)
