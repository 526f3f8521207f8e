"""A PostgreSQL database, for many workers on many machines."""

import hashlib
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from langgraph.checkpoint.postgres import PostgresSaver
from psycopg import Cursor
from psycopg.rows import DictRow, dict_row

from memory_bandit.common.upstream import OwnPostgresCursor
from memory_bandit.errors import InputError, StorageError, ThreadBusyError
from memory_bandit.migrations.tables import TABLE_NAMES
from memory_bandit.storage import schema
from memory_bandit.storage.backends.postgres_connections import Connection, Connections, has_hung_up
from memory_bandit.storage.backends.postgres_locks import ThreadLocks
from memory_bandit.storage.checkpoints.saver import Saver
from memory_bandit.storage.database import Row
from memory_bandit.storage.locations import PostgresUrl
from memory_bandit.storage.threads import busy_error


class PostgresDatabase:
    dialect: Literal["sqlite", "postgres"] = "postgres"
    read_only = False
    derived_folder: Path

    def __init__(self, url: PostgresUrl) -> None:
        self._connections = Connections(url)
        self.location = self._connections.location
        self._pinned = threading.local()  # the connection that an OS thread is in the middle of
        self._locks = ThreadLocks(self._connections)
        self._saver = PostgresCheckpointer(self)
        [(self._schema,)] = self.rows("SELECT current_schema()")

    @classmethod
    def open(cls, url: PostgresUrl, *, create: bool) -> "PostgresDatabase":
        with ExitStack() as on_failure:
            db = on_failure.enter_context(closing(cls(url)))
            version = schema.stored_format(db)
            if version == 0 and not create:
                raise InputError(f"The database {db.location} holds no threads or banks yet.")
            if not schema.is_current(version):
                schema.migrate(db)
            db._saver.setup()
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            db.derived_folder = cache / "memory-bandit" / schema.identity(db)
            on_failure.pop_all()
        return db

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        with self.connection() as connection:
            return connection.execute(_translated(sql), values).fetchall()

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        with self.connection() as connection:
            return connection.execute(_translated(sql), values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction(), self.connection() as connection:
            connection.cursor().executemany(_translated(sql), rows)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Lend a connection: that of this OS thread's transaction, or else any."""
        with self._connections.explained():
            if pinned := getattr(self._pinned, "connection", None):
                yield pinned
            else:
                with self._connections.borrow() as borrowed, self._pin(borrowed):
                    yield borrowed

    @contextmanager
    def transaction(self, serialize_on: str | None = None) -> Iterator[None]:
        with self.connection() as connection, connection.transaction():
            if serialize_on is not None:
                self.rows("SELECT pg_advisory_xact_lock(?)", [self._key("serial", serialize_on)])
            yield

    @contextmanager
    def lock_thread(self, thread_id: str) -> Iterator[None]:
        if not self._locks.take(thread_id, self._key("thread", thread_id)):
            raise busy_error(self, thread_id)
        try:
            yield
        finally:
            self._locks.release(thread_id)

    @contextmanager
    def fenced(self, thread_id: str) -> Iterator[None]:
        """Write on the connection that holds the thread's lock, so that both are lost together."""
        holder = self._locks.holder_of(thread_id)
        if holder is None:
            yield
            return
        with holder.turn, self._pin(holder.connection):
            if has_hung_up(holder.connection):
                raise StorageError(
                    f"The connection to the database {self.location} was lost, and the thread's "
                    "lock with it."
                )
            yield

    def checkpointer(self) -> "PostgresCheckpointer":
        return self._saver

    def table_names(self) -> set[str]:
        tables = self.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        return {name for (name,) in tables}

    def size(self) -> int:
        sql = "SELECT sum(pg_total_relation_size(name::regclass)) FROM unnest(?::text[]) name"
        return int(self.rows(sql, [self._tables])[0][0])

    def reclaim_space(self) -> None:
        # A table that is in use is left to autovacuum.
        self.execute(
            f"VACUUM (FULL, SKIP_LOCKED) checkpoints, {self._saver.writes_table}, snapshots"
        )

    def durably(self) -> AbstractContextManager[None]:
        return nullcontext()  # every commit is

    def wipe_free_space(self) -> None:
        """Vacuum dead rows. The server's own log and backups are beyond a client's reach."""
        self.execute(f"VACUUM (SKIP_LOCKED) {', '.join(self._tables)}")

    @property
    def _tables(self) -> list[str]:
        return [*TABLE_NAMES, "checkpoints", self._saver.writes_table]

    def close(self) -> None:
        self._locks.close()
        self._connections.close()

    @contextmanager
    def _pin(self, connection: Connection) -> Iterator[None]:
        outer = getattr(self._pinned, "connection", None)
        self._pinned.connection = connection
        try:
            yield
        finally:
            self._pinned.connection = outer

    def _key(self, kind: str, name: str) -> int:
        """Return the number of an advisory lock.

        All the schemas of a database share those numbers.
        """
        digest = hashlib.sha256(ascii((self._schema, kind, name)).encode()).digest()
        return int.from_bytes(digest[:8], signed=True)


@lru_cache(maxsize=256)
def _translated(sql: str) -> str:
    """Return psycopg's placeholders for ours, outside quoted text."""
    escaped = sql.replace("%", "%%")
    return re.sub(r"'[^']*'|\?", lambda found: "%s" if found[0] == "?" else found[0], escaped)


class PostgresCheckpointer(Saver, OwnPostgresCursor, PostgresSaver):
    writes_table = "checkpoint_writes"
    writes_value_column = "blob"
    db: "PostgresDatabase"

    def __init__(self, db: "PostgresDatabase") -> None:
        super().__init__(db, connection=None)

    def setup(self) -> None:
        """Run LangGraph's migrations if any are due, in one process at a time."""
        # They build indexes concurrently, which deadlocks with a session that waits for a lock.
        while not self._is_set_up():
            try:
                with self.db.lock_thread("checkpoint_migrations"):
                    super().setup()
            except ThreadBusyError:
                time.sleep(0.05)

    @contextmanager
    def writing(self, thread_id: str) -> Iterator[None]:
        with self.db.fenced(thread_id), self.db.transaction():
            yield

    @contextmanager
    def open_cursor(self) -> Iterator[Cursor[DictRow]]:
        """Return the database's own connection, so that the stock saver joins its transactions."""
        with (
            self.db.connection() as connection,
            connection.cursor(binary=True, row_factory=dict_row) as cursor,
        ):
            yield cursor

    def _is_set_up(self) -> bool:
        if "checkpoint_migrations" not in self.db.table_names():
            return False
        [(applied,)] = self.db.rows("SELECT count(*) FROM checkpoint_migrations")
        return bool(applied >= len(self.MIGRATIONS))
