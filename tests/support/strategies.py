"""Strategies for Hypothesis."""

from hypothesis import strategies as st


def any_text(max_size):
    """The alphabet of `st.text()`, which finds it by encoding a million characters in turn."""
    return st.text(st.characters(exclude_categories=["Cs"]), max_size=max_size)
