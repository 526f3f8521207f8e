"""The bear-and-sword maze, and a rule-based player for it."""
