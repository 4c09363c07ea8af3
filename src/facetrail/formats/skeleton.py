"""The 68 points as the formats with a skeleton describe them."""

from itertools import pairwise

from facetrail.geometry.markup import OUTLINES, POINT_COUNT

POINT_NAMES = [f"{point:02d}" for point in range(POINT_COUNT)]
"""Padded, because dlib sorts them as text."""
EDGES = [edge for outline in OUTLINES for edge in pairwise(outline)]
