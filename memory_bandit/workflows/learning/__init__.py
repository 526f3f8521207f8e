"""Entries whose odds follow the reward."""
