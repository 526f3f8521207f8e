"""What happens around a run: locks, checks of input, Studio's edits and parent graphs."""
