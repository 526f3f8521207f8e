"""The ways in which a model is asked for calls and answers, and its replies are read."""
