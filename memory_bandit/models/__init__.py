"""Chat and embedding providers, retries and the protocols spoken with a model."""
