"""Maps: their tiles and paths, and how they are read or generated."""
