"""The checkpointer on PostgreSQL."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from langgraph.checkpoint.postgres import PostgresSaver
from psycopg import Cursor
from psycopg.rows import DictRow, dict_row

from memory_bandit.errors import ThreadBusyError
from memory_bandit.storage.checkpoints.saver import Saver
from memory_bandit.upstream import OwnPostgresCursor

if TYPE_CHECKING:
    from memory_bandit.storage.backends.postgres import PostgresDatabase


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
        """The database's own connection, so that the stock saver joins its transactions."""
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
