"""Step 2: the person's own face detector, a deformable part model."""
