"""Remember what looked a little like a face and was not, so that a lamp is not fitted at every search."""

from facetrail.networks.detector import Detection

_REMEMBERED = 250  # frames
_STRONGER = 0.75  # a sign that scores this much more than before gets a new look
_CLEAR = 1.0  # and so does any with this score
_SAME_SIZE = 1.3


class Rejections:
    """Serves one shot."""

    def __init__(self) -> None:
        self._hits: list[tuple[int, Detection]] = []

    def add(self, frame: int, hit: Detection) -> None:
        self._hits.append((frame, hit))

    def worth_a_look(self, frame: int, hits: list[Detection]) -> list[Detection]:
        self._hits = [(when, old) for when, old in self._hits if frame - when < _REMEMBERED]
        return [hit for hit in hits if hit.score > _CLEAR or not self._was_rejected(hit)]

    def _was_rejected(self, hit: Detection) -> bool:
        return any(
            hit.window.coincides(old.window, size_ratio=_SAME_SIZE) and hit.score < old.score + _STRONGER
            for _, old in self._hits
        )
