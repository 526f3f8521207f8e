"""Opens the database that a path, a URL or the environment names."""

import atexit
import os
import threading
from pathlib import Path

from memory_bandit.errors import InputError
from memory_bandit.storage.backends.sqlite import SqliteDatabase
from memory_bandit.storage.database import Database
from memory_bandit.storage.locations import PostgresUrl, resolve_location

_shared: dict[tuple[int, Path | PostgresUrl], Database] = {}
_sharing = threading.Lock()


def open_database(location: str | Path | None = None, *, create: bool = True) -> Database:
    """Return a handle of the caller's own, to close when done.

    None means $MBW_DB, else the default.
    """
    return _open(resolve_location(location), create=create)


def shared_database(location: str | Path | None = None) -> Database:
    """Return this process's one handle on the database. Leave it open."""
    resolved = resolve_location(location)
    key = (os.getpid(), resolved)  # a connection must not cross a fork
    with _sharing:
        db = _shared.get(key)
        if isinstance(db, SqliteDatabase) and db.is_replaced():
            del _shared[key]
            db.abandon()
        if key not in _shared:
            _shared[key] = _open(resolved, create=True)
        return _shared[key]


@atexit.register
def _close_shared() -> None:
    """Close the shared handles. The last to close folds SQLite's log into the file."""
    for (owner, _), db in list(_shared.items()):
        if owner == os.getpid():
            db.close()


def _open(location: Path | PostgresUrl, *, create: bool) -> Database:
    if isinstance(location, Path):
        return SqliteDatabase.open(location, create=create)
    try:
        from memory_bandit.storage.backends.postgres import PostgresDatabase
    except ImportError as error:
        raise InputError(
            "PostgreSQL needs an extra: pip install '.[postgres]' in a clone"
        ) from error
    return PostgresDatabase.open(location, create=create)
