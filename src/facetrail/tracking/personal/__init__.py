"""Steps 2 to 4 of Chrysos et al.: models of one person, learnt from the video."""
