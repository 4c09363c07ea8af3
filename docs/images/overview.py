"""Draw the README's picture from the demo's result: `python docs/images/overview.py facetrail-demo`."""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import facetrail
from facetrail.drawing.palette import person_colour
from facetrail.video.source import open_video

SHOWN_FRAME = 60
SERIES = {"roll": "head roll, degrees", "gaze_yaw": "gaze yaw, degrees", "AU45_r": "eye closure (AU45)"}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    table = facetrail.to_dataframe(folder / "demo.facetrail")
    frame = next(islice(open_video(folder / "demo.overlay.mp4").frames(), SHOWN_FRAME, None))
    figure = Figure(figsize=(10, 3.3), dpi=100, layout="constrained")
    axes = figure.subplot_mosaic([["frame", name] for name in SERIES], width_ratios=(1.15, 1))
    axes["frame"].imshow(frame.image())
    axes["frame"].set_axis_off()
    for name, title in SERIES.items():
        for person, rows in table[table.success == 1].groupby("face_id"):
            whole = rows.set_index("timestamp")[name].reindex(table.timestamp.unique())
            axes[name].plot(whole, color=0.8 * np.divide(person_colour(int(person)), 255), linewidth=1.3)
        axes[name].axvline(frame.timestamp, color="grey", linewidth=0.6)
        axes[name].set_title(title, fontsize=9, loc="left", pad=2)
        axes[name].set_xlim(0, table.timestamp.max())
        axes[name].tick_params(labelsize=8, labelbottom=name == "AU45_r")
    axes["AU45_r"].set_xlabel("seconds", fontsize=8)
    figure.savefig(Path(__file__).with_suffix(".png"))
