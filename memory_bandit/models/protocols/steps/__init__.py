"""The `steps` protocol, which limits what a small model may write at each step."""
