"""HTML for notebooks, and the parts that the report shares with it. It takes plain values."""
