"""How a table of format 1, as 0.2.0 wrote it, reads today. The numbers here are that release's, and never change."""

import numpy as np

from facetrail.store.records import Records
from facetrail.table import Column, Values

_POSE_LABELS = ("pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz")
COLUMNS = [Column("pose", "millimetres, then radians", (6,), _POSE_LABELS, version=1)]
"""Besides the core."""
NEW_COLUMNS = ("errors", "visibility")
"""Format 1 folded these into the points' confidence."""
_ERRORS = np.geomspace(8, 0.3, 200)
_CONFIDENCES = 1 - np.exp(-((4.8 / _ERRORS) ** 1.5) * 0.86)


def get_column(records: Records, table: str, name: str) -> Values:
    stored = records.get_array(f"{table}/{'point_confidence' if name in NEW_COLUMNS else name}")
    if name == "errors":
        return np.asarray(np.interp(stored, _CONFIDENCES, _ERRORS), np.float32)
    if name == "visibility":  # only a point beyond the frame had a confidence of 0; whether others showed is not known
        return np.where(stored == 0, stored, np.nan)
    return stored
