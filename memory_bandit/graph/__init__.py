"""The state machine: its edges, its routers and the guard around a run."""
