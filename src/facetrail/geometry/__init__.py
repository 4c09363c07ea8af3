"""Geometry of the 68 points: mark-up, similarity transforms, shape models and head pose."""
