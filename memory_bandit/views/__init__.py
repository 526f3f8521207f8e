"""Threads as pages for people: the report, and the displays in notebooks."""
