"""SQLite files that can be rebuilt, and so are replaced rather than repaired."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from memory_bandit.common.files import make_private_file, make_private_folder
from memory_bandit.storage.note_tables import remove_derived_file

WAIT_SECONDS = 60
_KEYS_AT_ONCE = 900  # below the oldest limit on bound values
_MAPPED_BYTES = 2**28  # a new process looks up every note, which would be a system call each

Result = TypeVar("Result")


class DerivedFile:
    """Opened on first use. Processes that hold a replaced file go on with the one they have."""

    def __init__(self, path: Path, layout: int, schema: str, upgrade: str = "") -> None:
        """Open the file. `upgrade` converts one from the previous layout."""
        self._upgrade = upgrade
        self._path = path
        self._layout = layout
        self._schema = schema
        self._connection: sqlite3.Connection | None = None

    def __del__(self) -> None:
        self._close()

    @property
    def connection(self) -> sqlite3.Connection:
        if self._connection is None:
            make_private_folder(self._path.parent)
            with self._folder_lock():
                make_private_file(self._path)
                self._connect(self._path)
        assert self._connection
        return self._connection

    def recovering(self, work: Callable[[], Result], forget: Callable[[], None]) -> Result:
        """Do `work`; failing that on a new file; failing that, as on a full disk, in memory."""
        for remedy in (self.discard, lambda: self._connect(":memory:")):
            try:
                return work()
            except (sqlite3.DatabaseError, OSError):
                forget()
                remedy()
        return work()

    def look_up(self, select: str, keys: Sequence[int]) -> Iterator[Any]:
        """Return the rows of `select` whose `key` is one of these."""
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            marks = ",".join("?" * len(some))
            yield from self.connection.execute(f"{select} WHERE key IN ({marks})", some).fetchall()

    def discard(self) -> None:
        self._close()
        with suppress(OSError), self._folder_lock():
            remove_derived_file(self._path)

    def _connect(self, place: Path | str) -> None:
        self._close()
        opened = sqlite3.connect(place, timeout=WAIT_SECONDS, check_same_thread=False)
        try:
            self._prepare(opened)
        except BaseException:
            opened.close()
            raise
        self._connection = opened

    def _prepare(self, opened: sqlite3.Connection) -> None:
        opened.execute("PRAGMA synchronous = NORMAL")
        opened.execute(f"PRAGMA mmap_size = {_MAPPED_BYTES}")
        layout = opened.execute("PRAGMA user_version").fetchone()[0]
        if script := {self._layout - 1: self._upgrade, 0: self._schema}.get(layout):
            stamp = f"PRAGMA user_version = {self._layout}"
            opened.executescript(f"PRAGMA journal_mode=WAL; BEGIN; {script}; {stamp}; COMMIT")
        elif layout != self._layout:
            raise sqlite3.DatabaseError("made by another release")

    def _folder_lock(self) -> FileLock:
        # Keeps one process from pairing an old file with the journal of its replacement.
        return FileLock(self._path.with_name(".lock"), timeout=WAIT_SECONDS)

    def _close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
