"""The checkpointer on a SQLite file."""

import sqlite3
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from langgraph.checkpoint.sqlite import SqliteSaver

from memory_bandit.storage.checkpoints.saver import Saver

if TYPE_CHECKING:
    from memory_bandit.storage.backends.sqlite import SqliteDatabase


class SqliteCheckpointer(Saver, SqliteSaver):
    writes_table = "writes"
    writes_value_column = "value"
    db: "SqliteDatabase"

    def __init__(self, db: "SqliteDatabase") -> None:
        with db.cursor():
            super().__init__(db, db.connection)  # which only `setup` uses
            if not db.read_only:
                self.setup()

    def cursor(self, transaction: bool = True) -> AbstractContextManager[sqlite3.Cursor]:  # type: ignore[override]
        """The database's own cursor, so that the stock saver joins its transactions."""
        return self.db.cursor()
