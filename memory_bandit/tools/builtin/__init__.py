"""The tools that the harness brings."""
