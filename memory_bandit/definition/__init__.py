"""An agent and its task, as the engine takes them."""
