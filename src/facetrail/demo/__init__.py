"""A short clip with trouble in it, tracked from end to end."""
