"""From an allowed call to its receipt: alone, side by side, or in a child's thread."""
