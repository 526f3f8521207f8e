"""Read by each Python that a test starts, which would spend a quarter of its time on garbage."""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)  # the first to be registered runs last
