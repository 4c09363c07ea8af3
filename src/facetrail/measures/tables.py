"""From the finished tracks to each person's table, with every default measure."""

from collections.abc import Sequence
from functools import partial

from facetrail.measures import is_of_whole_person, measures_of, with_measures
from facetrail.measures.kinds import Context
from facetrail.measures.pixels import measure_track
from facetrail.runtime.workers import Workers
from facetrail.settings import Progress
from facetrail.table import Faces, join
from facetrail.tracking.assembly import Piece, assemble, pieces_of, without_guesses
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import Track


def tables_of(
    tracks: Sequence[Track], store: FaceStore, context: Context, raw: bool, workers: Workers, progress: Progress
) -> list[Faces]:
    """The workers smooth and measure the pieces. Only the measures that need all of a person are left to the caller."""
    pieces = [pieces_of(track) for track in tracks]
    work, everything = partial(_table_of, store, context, raw), [piece for own in pieces for piece in own]
    finished = workers.map(work, everything, lambda done: progress("Measuring", done, len(everything)))[::-1]
    whole = list(filter(is_of_whole_person, measures_of()))
    return [with_measures(join([finished.pop() for _ in own]).load(), whole, context).load() for own in pieces]


def _table_of(store: FaceStore, context: Context, raw: bool, piece: Piece) -> Faces:
    faces = without_guesses(assemble(piece, store, context.video, raw))
    measures = [measure for measure in measures_of() if not is_of_whole_person(measure)]
    return measure_track(faces, piece.track, store, measures, context)
