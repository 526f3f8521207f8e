"""Models that run on this machine's CPU, through onnxruntime."""
