"""All randomness: pure functions of the thread's seed and a counter."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Separate streams, so that calling a random tool does not change the draws."""

    DRAWS = 0
    TOOLS = 1


def generator(seed: int, stream: Stream, counter: int) -> np.random.Generator:
    return np.random.default_rng([int(stream), counter, seed])


def draw(prob: float, times: int, seed: int, counter: int) -> int:
    """Count how many of `times` independent draws come up."""
    return int((generator(seed, Stream.DRAWS, counter).random(times) < prob).sum())
