"""Building requests to the model, and taking its answers in."""
