"""Holds calls and answers against the agent's rules, and tells the model of them."""
