"""Runs an agent over many seeds or cases, under variants, and compares them."""
