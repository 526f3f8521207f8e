"""Writes what is made from other files: the reference, the notebooks and the site."""
