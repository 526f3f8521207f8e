"""Erasing a note, from the notes and from the threads that met it. `erase.py` is the way in."""
