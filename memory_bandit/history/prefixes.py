"""Caches what was computed from the start of a history, so that a step pays only for its end."""

import threading
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from cachetools import LRUCache

from memory_bandit.state import HistoryItem

T = TypeVar("T")

_HISTORIES = 128
_SHORTEST = 32  # items; a shorter history is quicker to go through again
_UNSETTLED = 8  # the last items, which a step may still change


class PrefixCache(Generic[T]):
    """Holds one value for each recent history. A value must not be changed once it is stored."""

    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, tuple[Sequence[HistoryItem], T]] = LRUCache(_HISTORIES)
        self._lock = threading.Lock()

    def get(self, history: Sequence[HistoryItem], key: Hashable, empty: T) -> tuple[int, T]:
        """Return the length of the longest known prefix, and its value."""
        if len(history) < _SHORTEST:
            return 0, empty
        with self._lock:
            prefix, value = self._entries.get((id(history[0]), key), ((), empty))
        return (len(prefix), value) if history[: len(prefix)] == prefix else (0, empty)

    def put(self, history: Sequence[HistoryItem], length: int, key: Hashable, value: T) -> None:
        if len(history) >= _SHORTEST:
            with self._lock:  # the entry keeps the first item alive, and so its id unique
                self._entries[id(history[0]), key] = history[:length], value


def settled_length(history: Sequence[HistoryItem]) -> int:
    return max(len(history) - _UNSETTLED, 0)
