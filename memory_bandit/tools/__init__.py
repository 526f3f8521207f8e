"""What a model can call: the registry, subtools and the built-in tools."""
