"""Keeps the profile: a model chooses among the speaker's sentences, and code writes them."""
