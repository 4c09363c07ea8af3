"""How much of each eye and of the mouth can be seen: the mean visibility of its points."""

from facetrail.geometry.markup import GROUPS
from facetrail.measures.kinds import PointMeasure
from facetrail.table import Column

_PARTS = {"eye_right_visible": "right_eye", "eye_left_visible": "left_eye", "mouth_visible": "mouth"}

VISIBILITY = PointMeasure(
    name="visibility",
    version=1,
    columns=tuple(Column(name, "0 to 1") for name in _PARTS),
    title="Visibility",
    limits=(0, 1),
    compute=lambda faces, _: [faces.visibility[:, GROUPS[group]].mean(1) for group in _PARTS.values()],
)
