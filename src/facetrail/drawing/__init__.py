"""Faces drawn on frames, for the overlay, the report and the editor."""
