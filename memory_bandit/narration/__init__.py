"""What people see of a run: events in words, and the answer as it is written."""
