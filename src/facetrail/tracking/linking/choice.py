"""Keep one person, chosen by id or by a photo."""

from pathlib import Path

from facetrail.errors import InputError, PersonNotFoundError
from facetrail.networks.detector import default_min_face, pyramid
from facetrail.networks.interfaces import SamePersonMeasure
from facetrail.runtime.arrays import Floats
from facetrail.tracking.linking.linker import track_signature
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import FaceStore, Track
from facetrail.video.source import open_video


def photo_signature(photo: Path, models: GenericModels) -> Floats:
    """The signature of the largest face in a photo."""
    frame = next(iter(open_video(photo).frames()))
    if faces := models.fitter.faces_in(frame, pyramid(frame, 3 * default_min_face(frame))):
        return models.identity.signature(*max(faces, key=lambda face: abs(face.window.side)).aligned())
    raise InputError(f"{photo}: no face was found in this photo")


def chosen_id(
    wanted: int | Floats, tracks: list[Track], store: FaceStore, measure: SamePersonMeasure, video: Path
) -> int:
    """The id of the person with this id or signature."""
    if isinstance(wanted, int):
        if not 0 <= wanted < len(tracks):
            raise PersonNotFoundError(
                f"{video}: there is no person {wanted}; ids count from 0, and {len(tracks)} were found"
            )
        return wanted
    signatures = (track_signature(track, store, measure) for track in tracks)
    similarity = [0.0 if signature is None else float(signature @ wanted) for signature in signatures]
    if max(similarity, default=0) < measure.same_person_elsewhere:
        raise PersonNotFoundError(f"{video}: nobody looks like the person in the photo")
    return similarity.index(max(similarity))
