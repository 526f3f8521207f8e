"""The model's working history: how it is written, aged, cut and turned into messages."""
