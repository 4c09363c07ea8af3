"""Reading XML as a stream, so that a file of any length needs little memory. No entity is ever expanded."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from facetrail.errors import FormatError
from facetrail.formats.limits import DEEPEST_ELEMENT, LONGEST_TAG
from facetrail.formats.text import coordinate, reading, whole_number

_CHUNK = 1 << 16
_LONGEST_TEXT = 200


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: Element | None
    depth: int
    file: str
    line: int
    text: str = ""
    """Only the beginning of a long one."""

    def __str__(self) -> str:
        """Its place, for messages."""
        return f"{self.file}: line {self.line}"

    def required(self, name: str) -> str:
        if name not in self.attributes:
            raise FormatError(f"{self}: <{self.tag}> has no attribute {name}")
        return self.attributes[name]

    def coordinate(self, name: str) -> float:
        return coordinate(self.required(name), self)

    def whole_number(self, name: str) -> int:
        return whole_number(self.required(name), self)


def root_tag(path: Path) -> str:
    element = next(read_elements(path))
    while element.parent:
        element = element.parent
    return element.tag


def read_elements(path: Path) -> Iterator[Element]:
    """Each element as it closes, so children come before their parent."""
    parser, name = expat.ParserCreate(intern=None), str(path)
    opened: list[Element] = []
    closed: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        depth, line = len(opened), parser.CurrentLineNumber
        if depth == DEEPEST_ELEMENT:
            raise FormatError(f"{name}: line {line}: elements are nested more than {DEEPEST_ELEMENT} deep")
        opened.append(Element(tag, attributes, opened[-1] if depth else None, depth, name, line))

    def add_text(text: str) -> None:
        if opened[-1].text or not text.isspace():
            opened[-1].text = (opened[-1].text + text).lstrip()[:_LONGEST_TEXT]

    def refuse_doctype(*_: object) -> None:
        raise FormatError(f"{name}: it has a DOCTYPE, which dlib and CVAT files do not; remove it")

    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _: closed.append(opened.pop())
    parser.StartDoctypeDeclHandler = refuse_doctype
    with reading(path), path.open("rb") as file:
        more = True
        while more:
            more = bool(chunk := file.read(_CHUNK))
            try:
                parser.Parse(chunk, not more)
            except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for unknown encodings
                raise FormatError(f"{name}: it is not valid XML: {error}") from error
            if more and file.tell() - parser.CurrentByteIndex > LONGEST_TAG:
                raise FormatError(f"{name}: a tag is longer than {LONGEST_TAG:,} characters")
            yield from closed
            closed.clear()
