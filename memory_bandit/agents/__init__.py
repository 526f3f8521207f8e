"""Defining, loading and running agents."""
