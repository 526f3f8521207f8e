"""Threads' locks on PostgreSQL: advisory locks, many to a connection, so that those stay few."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

import psycopg

from memory_bandit.storage.backends.postgres_connections import Connection, Connections, has_hung_up

LOCK_CONNECTIONS = 4

# Has the server drop, within half a minute, the locks of a machine that went silent.
_WATCH_CLIENT = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
)
# The connection is idle for as long as a model takes. Servers before version 14 lack the setting.
_STAY_OPEN = (
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)


@dataclass(eq=False)
class Holder:
    connection: Connection
    turn: threading.RLock = field(default_factory=threading.RLock)
    locks: int = 0


class ThreadLocks:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._holders: list[Holder] = []
        self._held: dict[str, tuple[Holder, int]] = {}
        self._choosing = threading.Lock()

    def take(self, thread_id: str, key: int) -> bool:
        with self._choosing:
            # A runner here that lost its lock is still listed, and so stays fenced off.
            if thread_id in self._held:
                return False
            holder = self._least_used()
            holder.locks += 1
            self._held[thread_id] = holder, key
        taken = False
        try:
            with holder.turn, self._connections.explained():
                asked = holder.connection.execute("SELECT pg_try_advisory_lock(%s)", [key])
                taken = asked.fetchone() == (True,)
        finally:
            if not taken:
                self._forget(thread_id)
        return taken

    def release(self, thread_id: str) -> None:
        holder, key = self._held[thread_id]
        try:
            with holder.turn, suppress(psycopg.Error):  # a lost connection holds no lock
                holder.connection.execute("SELECT pg_advisory_unlock(%s)", [key])
        finally:
            self._forget(thread_id)

    def holder_of(self, thread_id: str) -> Holder | None:
        held = self._held.get(thread_id)
        return held[0] if held else None

    def close(self) -> None:
        with self._choosing:
            while self._holders:
                self._holders.pop().connection.close()

    def _forget(self, thread_id: str) -> None:
        with self._choosing:
            holder, _ = self._held.pop(thread_id)
            holder.locks -= 1
            if not holder.locks and holder not in self._holders:
                holder.connection.close()

    def _least_used(self) -> Holder:
        for lost in [holder for holder in self._holders if _is_lost(holder)]:
            self._holders.remove(lost)
            if not lost.locks:
                lost.connection.close()
        best = min(self._holders, key=lambda holder: holder.locks, default=None)
        if best is None or (best.locks and len(self._holders) < LOCK_CONNECTIONS):
            best = Holder(self._connections.connect())
            with self._connections.explained():
                best.connection.execute(_WATCH_CLIENT, prepare=False)
                best.connection.execute(_STAY_OPEN, prepare=False)
            self._holders.append(best)
        return best


def _is_lost(holder: Holder) -> bool:
    """Return whether the connection is lost.

    One in use is not asked, as its answer may be unread.
    """
    if not holder.turn.acquire(blocking=False):
        return False
    try:
        return has_hung_up(holder.connection)
    finally:
        holder.turn.release()
