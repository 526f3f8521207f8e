"""The default database: one SQLite file, shared by any number of processes and threads."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from filelock import FileLock, Timeout
from langgraph.checkpoint.sqlite import SqliteSaver

from memory_bandit.common.files import make_private_file
from memory_bandit.errors import InputError, StorageError
from memory_bandit.migrations.tables import MIGRATIONS
from memory_bandit.storage import schema
from memory_bandit.storage.backends import idle_connections
from memory_bandit.storage.checkpoints.saver import Saver
from memory_bandit.storage.compression import content_id
from memory_bandit.storage.database import Row
from memory_bandit.storage.threads import busy_error

BUSY_SECONDS = 60
CHECKED_BYTES = 32 * 2**20  # in a larger file, damage is found when it is read
ADVICE = {
    sqlite3.SQLITE_FULL: "Free some disk space.",
    sqlite3.SQLITE_IOERR: "The disk may be full or failing, or a limit on file size was reached.",
    sqlite3.SQLITE_BUSY: f"Another process kept it locked for {BUSY_SECONDS} seconds.",
    sqlite3.SQLITE_CANTOPEN: "Check the path, its permissions and the free disk space.",
    sqlite3.SQLITE_READONLY: "Check the permissions of the file and its folder.",
    sqlite3.SQLITE_NOTADB: "It is damaged or another kind of file, and was left as it is.",
    sqlite3.SQLITE_CORRUPT: "It is damaged. Restore a backup, or use another `db`.",
}


class SqliteDatabase:
    """One connection, which the threads of a process take turns on. It is closed when idle."""

    dialect: Literal["sqlite", "postgres"] = "sqlite"
    derived_folder: Path

    def __init__(self, path: Path, mode: str) -> None:
        """Open the file. `mode` is as in SQLite's URIs."""
        self.location = str(path)
        self._path, self._mode = path, mode
        self._turn = threading.RLock()
        self._abandoned = self._closed = False
        self._connection: sqlite3.Connection | None = None
        self._set_up: list[str] = []  # run on each new connection
        self._file: tuple[int, int] | None = None
        self._saver: SqliteCheckpointer | None = None

    @classmethod
    def open(cls, path: Path, *, create: bool) -> "SqliteDatabase":
        try:
            version = cls._inspect(path) if path.exists() else 0
            if version == 0 and not create:
                raise InputError(f"There is no database at {path}. Name one with `db` or MBW_DB.")
            make_private_file(path)
        except OSError as error:
            raise StorageError(f"Cannot use the database {path}: {error}.") from error
        with ExitStack() as on_failure:
            mode = "rwc" if version == 0 or _is_writable(path) else _reading_mode(path)
            db = on_failure.enter_context(closing(cls(path, mode)))
            db._prepare(version)
            on_failure.pop_all()
        return db

    @property
    def read_only(self) -> bool:
        return self._mode.startswith("ro")

    @property
    def connection(self) -> sqlite3.Connection:
        """Hold `_turn` while using it."""
        if self._connection is None:
            if self._closed or (self._file and self.is_replaced()):
                self._abandoned = self._abandoned or not self._closed
                raise sqlite3.ProgrammingError("Cannot operate on a closed database.")
            self._connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode={self._mode}",
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            for sql in self._set_up:
                self._connection.execute(sql)
        idle_connections.used(self)
        return self._connection

    def close_if_idle(self) -> None:
        if self._turn.acquire(blocking=False):
            try:
                if self._connection and not self._connection.in_transaction:
                    self._disconnect()
            finally:
                self._turn.release()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        idle_connections.closed(self)
        if self._saver:
            self._saver.forget_tips()

    @classmethod
    def _inspect(cls, path: Path) -> int:
        """Return the file's format, found without changing a byte of it."""
        if not path.is_file():
            raise InputError(f"The database must be a file, and {path} is not one.")
        if path.stat().st_size == 1:  # SQLite takes this for an empty file, and overwrites it
            raise StorageError(f"Cannot use the database {path}. {ADVICE[sqlite3.SQLITE_NOTADB]}")
        # A writer would fold a leftover log into the file; a reader would leave a new log behind.
        only_read = _beside(path, "-wal").exists() or not _is_writable(path)
        with closing(cls(path, _reading_mode(path) if only_read else "rw")) as db:
            version = schema.stored_format(db)
            if path.stat().st_size <= CHECKED_BYTES:
                [(finding,)] = db.rows("PRAGMA quick_check(1)")
                if finding != "ok":
                    raise schema.damaged(db, finding.splitlines()[-1])
            return version

    def _prepare(self, version: int) -> None:
        if not self.read_only and self.rows("PRAGMA journal_mode") != [("wal",)]:
            # SQLite fails rather than waits when two processes switch at once.
            with self._explained(), self._file_lock("journal", timeout=BUSY_SECONDS):
                self.rows("PRAGMA journal_mode = WAL")
        self.rows("SELECT 1")  # connects, before there is anything to set up
        if self.read_only:  # the tables that later formats add stand in, empty
            added = (sql for statements in MIGRATIONS[version:] for sql in statements)
            self._set_up = [sql.replace("CREATE TABLE", "CREATE TEMP TABLE") for sql in added]
        self._set_up += ["PRAGMA synchronous = NORMAL", f"PRAGMA query_only = {self.read_only}"]
        for sql in self._set_up:
            self.execute(sql)
        if not (self.read_only or schema.is_current(version)):
            schema.migrate(self)
        self._saver = SqliteCheckpointer(self)
        self._file = _file_identity(self._path)
        derived = Path(_scratch().name) if self.read_only else _beside(self._path, ".derived")
        self.derived_folder = derived / schema.identity(self)

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        with self.cursor() as cursor:
            return cursor.execute(sql, values).fetchall()

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        with self.cursor() as cursor:
            return cursor.execute(sql, values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction(), self.cursor() as cursor:
            cursor.executemany(sql, rows)

    @contextmanager
    def cursor(self) -> Iterator[sqlite3.Cursor]:
        with self._turn:
            try:
                yield self.connection.cursor()
            except (sqlite3.Error, UnicodeEncodeError, OverflowError) as error:
                raise self._failure(error) from error

    @contextmanager
    def transaction(self, serialize_on: str | None = None) -> Iterator[None]:
        """Open a transaction. SQLite has one writer at a time, so all are serialized."""
        with self.cursor() as cursor:
            nested = self.connection.in_transaction
            try:
                cursor.execute("SAVEPOINT nested" if nested else "BEGIN IMMEDIATE")
                yield
                cursor.execute("RELEASE nested" if nested else "COMMIT")
            except BaseException:
                # After some errors, a full disk among them, SQLite has rolled back already.
                with suppress(sqlite3.Error):
                    cursor.execute("ROLLBACK TO nested" if nested else "ROLLBACK")
                    if nested:
                        cursor.execute("RELEASE nested")
                raise

    @contextmanager
    def durably(self) -> Iterator[None]:
        with self._turn:
            self.execute("PRAGMA synchronous = FULL")
            try:
                yield
            finally:
                self.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def lock_thread(self, thread_id: str) -> Iterator[None]:
        if self.read_only:  # nothing can be written, so nothing needs guarding
            yield
            return
        with self._explained():
            lock = self._file_lock(content_id(thread_id.encode()), timeout=0)
            try:
                lock.acquire()
            except Timeout:
                raise busy_error(self, thread_id) from None
        try:
            yield
        finally:
            lock.release()

    def checkpointer(self) -> "SqliteCheckpointer":
        assert self._saver is not None
        return self._saver

    def table_names(self) -> set[str]:
        return {
            name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        }

    def size(self) -> int:
        [(size,)] = self.rows(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
        return int(size)

    def reclaim_space(self) -> None:
        self.execute("VACUUM")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def wipe_free_space(self) -> None:
        self.execute("VACUUM")
        if self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise StorageError(
                f"Another program keeps reading {self.location}, so its write-ahead log still "
                "holds the old text. Run this again when that has ended."
            )

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._disconnect()

    def is_replaced(self) -> bool:
        """Return whether the path no longer leads to the file that was opened."""
        return self._file != _file_identity(self._path)

    def abandon(self) -> None:
        """Close, and empty the log, which would otherwise be replayed on the file's successor."""
        with suppress(StorageError):
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        self._abandoned = True
        self.close()

    def _file_lock(self, name: str, timeout: float) -> FileLock:
        folder = _beside(self._path, ".locks")
        folder.mkdir(0o700, exist_ok=True)
        return FileLock(folder / f"{name}.lock", timeout=timeout, thread_local=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> StorageError:
        advice = ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "")
        if self._abandoned:
            advice = "The file was deleted or replaced while in use. Start this program again."
        cause = str(error).rstrip(".")
        return StorageError(f"Cannot use the database {self.location}: {cause}. {advice}".strip())


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _reading_mode(path: Path) -> str:
    """Choose a read mode that does not create a log beside the file."""
    return "ro" if _beside(path, "-wal").exists() else "ro&immutable=1"


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mbw-")


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _file_identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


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
        """Return the database's own cursor, so that the stock saver joins its transactions."""
        return self.db.cursor()
