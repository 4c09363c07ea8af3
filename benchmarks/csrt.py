"""OpenCV's CSRT, forwards and backwards from one box, for benchmarks/nose.py. Needs opencv-contrib, not facetrail.

usage: python benchmarks/csrt.py VIDEO FRAME X Y W H

FRAME counts from 0. Prints JSON: a box for every frame, and the seconds of CPU time that tracking took.
"""

import json
import sys
import time

import cv2


def main() -> None:
    video, start, first = cv2.VideoCapture(sys.argv[1]), int(sys.argv[2]), [round(float(x)) for x in sys.argv[3:]]
    frames = []
    while video.grab():
        frames.append(video.retrieve()[1])
    cv2.setNumThreads(1)
    boxes, began = [first] * len(frames), time.process_time()
    for step, stop in ((-1, -1), (1, len(frames))):
        tracker = cv2.TrackerCSRT.create()
        tracker.init(frames[start], first)
        for index in range(start + step, stop, step):
            found, box = tracker.update(frames[index])
            boxes[index] = box if found else boxes[index - step]
    print(json.dumps([boxes, time.process_time() - began]))


if __name__ == "__main__":
    main()
