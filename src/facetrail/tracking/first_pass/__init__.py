"""Step 1 of Chrysos et al.: find and follow faces with models of faces in general."""
