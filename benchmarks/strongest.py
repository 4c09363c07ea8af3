"""See what each action unit responds to: `python benchmarks/strongest.py SHEET.png RESULT...`.

The sheet has a row for each unit, with each video's weakest and strongest faces. The table gives each unit's
correlation with the head's angles and the forehead's brightness, as the median size over the videos.
"""

import sys

import cv2
import numpy as np

from facetrail import load_result
from facetrail.geometry.crop import face_window
from facetrail.measures.facs import UNITS
from facetrail.store.footage import open_footage

SIZE, STRONGEST, APART = 112, 3, 25  # pixels; faces for each video; frames between them


def chosen_rows(values):
    rows, left = [int(np.nanargmin(values))], np.nan_to_num(values, nan=-1)
    for _ in range(STRONGEST):
        rows.append(int(left.argmax()))
        left[max(rows[-1] - APART, 0) : rows[-1] + APART] = -1
    return rows


def examine(path):
    result = load_result(path)
    person, video = result.people[0], result.video
    person = person.take(np.isfinite(person.AU01_r + person.AU12_r))
    with open_footage(result).reader(video.timestamps, video.first_frame) as reader:
        windows = map(face_window, person.points)
        crops = np.array(
            [reader.frame(int(at)).grey(one, SIZE) for at, one in zip(person.frames, windows, strict=True)]
        )
    causes, strips, correlations = [person.yaw, person.pitch, crops[:, 4:16, 44:68].mean((1, 2))], [], []
    for unit in UNITS:
        values = person.faces[f"{unit}_r"]
        labelled = ((crops[row].copy(), f"{unit} {values[row]:.1f}") for row in chosen_rows(values))
        strips.append(np.hstack([cv2.putText(crop, text, (1, 11), 0, 0.42, 255) for crop, text in labelled]))
        correlations.append([*abs(np.corrcoef(values, causes)[0, 1:]), person.faces[f"{unit}_c"].mean()])
    return np.vstack(strips), correlations


if __name__ == "__main__":
    sheets, figures = zip(*map(examine, sys.argv[2:]), strict=True)
    cv2.imwrite(sys.argv[1], np.hstack(sheets))
    print("unit  yaw   pitch light present")
    for unit, row in zip(UNITS, np.median(figures, 0), strict=True):
        print(unit, *(f"{figure:5.2f}" for figure in row))
