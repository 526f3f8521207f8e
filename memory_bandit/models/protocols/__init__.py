"""Ways to call tools for a model without function calling."""
