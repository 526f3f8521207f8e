"""Opens the database that a path, a URL or the environment names."""

import os
import threading
from pathlib import Path

from memory_bandit.storage.database import Database
from memory_bandit.storage.sqlite import SqliteDatabase

DEFAULT_LOCATION = ".mbw/mbw.db"

_shared: dict[tuple[int, str | Path], tuple[object, Database]] = {}
_sharing = threading.Lock()


def open_database(location: str | Path | None = None, *, create: bool = True) -> Database:
    """A handle of the caller's own, to close when done. None means $MBW_DB, else the default."""
    return SqliteDatabase.open(resolve_location(location), create=create)


def shared_database(location: str | Path | None = None) -> Database:
    """This process's one handle on the database. Leave it open."""
    resolved = resolve_location(location)
    key = (os.getpid(), resolved)  # a connection must not cross a fork
    with _sharing:
        if key not in _shared or _shared[key][0] != _file_identity(resolved):
            db = open_database(resolved)
            _shared[key] = (_file_identity(resolved), db)
        return _shared[key][1]


def resolve_location(location: str | Path | None) -> Path:
    return Path(location or os.environ.get("MBW_DB") or DEFAULT_LOCATION).expanduser().resolve()


def _file_identity(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
