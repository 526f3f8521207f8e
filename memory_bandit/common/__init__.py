"""Helpers that know nothing of agents or threads."""
