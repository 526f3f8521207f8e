"""Limits open SQLite files: a server may have one for each tenant, and only so many open files."""

import threading
from itertools import count
from typing import Protocol
from weakref import WeakKeyDictionary

MAX_CONNECTED = 32


class Connected(Protocol):
    def close_if_idle(self) -> None: ...


_last_used: WeakKeyDictionary[Connected, int] = WeakKeyDictionary()
_uses = count()
_lock = threading.Lock()


def used(db: Connected) -> None:
    """Mark a connection as used, and close the longest idle ones if there are too many."""
    with _lock:
        is_new, _last_used[db] = db not in _last_used, next(_uses)
        idle = sorted(_last_used, key=_last_used.__getitem__)[:-MAX_CONNECTED] if is_new else []
    for other in idle:
        other.close_if_idle()


def closed(db: Connected) -> None:
    with _lock:
        _last_used.pop(db, None)
