"""What others see of a run as it goes: spans, messages and the `step` line."""
