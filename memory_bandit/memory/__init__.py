"""Notes, their revision log and search."""
