"""Raise a short note's score by that of the notes written just before and after it."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]

SKETCH_BYTES = 32
SHORT = 80  # terms; a longer note stands on its own, and borrows and lends less
SHARES = ((0.5, (1,)), (0.35, (2,)), (0.15, (3, 4)))  # of the best score at these distances

_APART = 30
_STRETCH = 100  # notes on either side
_CHANCE, _CERTAIN = 2.5, 4  # standard deviations of the sign test


def sketch(terms: Iterable[str]) -> bytes:
    """Return a bit for each longer term. Two notes share about as many bits as they share terms."""
    longer = [data for data in map(str.encode, terms) if len(data) > 3]
    bits = {zlib.crc32(data) % (8 * SKETCH_BYTES) for data in longer}
    return sum(1 << bit for bit in bits).to_bytes(SKETCH_BYTES)


def closeness(sketches: NDArray[np.uint64], lengths: NDArray[np.int64]) -> Scores:
    """Return how much each note belongs with its neighbours, from 0 to 1."""
    size = len(sketches)
    words = np.ascontiguousarray(sketches.T)

    def likeness(distance: int) -> Scores:
        other = np.roll(words, distance, axis=1)
        shared = np.bitwise_count(words & other).sum(axis=0, dtype=np.float64)
        return np.asarray(shared / np.bitwise_count(words | other).sum(axis=0).clip(1))

    apart = min(_APART, size // 2)
    votes = np.sign(likeness(1) + likeness(2) - likeness(apart) - likeness(apart + 1))
    deviations = _stretch_sums(votes) / np.sqrt(_stretch_sums(np.abs(votes)).clip(1))
    ordered = np.interp(deviations, (_CHANCE, _CERTAIN), (0, 1))
    return np.asarray(ordered * SHORT / lengths.clip(SHORT))


def with_neighbours(scores: Scores, close: Scores) -> Scores:
    total = scores.copy()
    for share, distances in SHARES if close.any() else ():
        best = np.zeros_like(scores)
        for gap in distances:
            bond = np.minimum(close[gap:], close[:-gap])
            np.maximum(best[gap:], bond * scores[:-gap], out=best[gap:])
            np.maximum(best[:-gap], bond * scores[gap:], out=best[:-gap])
        total += share * best
    return total


def _stretch_sums(values: Scores) -> Scores:
    running = np.cumsum(np.pad(values, (_STRETCH + 1, _STRETCH)))
    return running[2 * _STRETCH + 1 :] - running[: len(values)]
