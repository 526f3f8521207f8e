"""Indexes and ranking: by words, by meaning and by keyword."""
