"""The checkpointer, and what it stores of each step."""
