"""The rules of bandits and workflows, as pure functions over plain values."""
