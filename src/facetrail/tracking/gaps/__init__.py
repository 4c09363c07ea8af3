"""Look for each person in the frames in which the first pass missed them."""
