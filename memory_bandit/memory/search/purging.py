"""Takes erased notes out of this worker's derived files."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from memory_bandit.errors import StorageError
from memory_bandit.memory.search.derived_files import WAIT_SECONDS
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import Erasure, erasure_ids, read_erasure
from memory_bandit.storage.note_tables import remove_derived_file

_DONE = "purged"  # a file that lists the erasures which this folder has had


def purge_erased(db: Database) -> bool:
    """Catch up with what other workers erased, or a killed one did. True if there was any."""
    if not db.derived_folder.exists():
        return False
    done: set[str] = set()
    with suppress(OSError):
        done = set((db.derived_folder / _DONE).read_text("ascii", "ignore").split())
    due = [erasure for key in erasure_ids(db) - done if (erasure := read_erasure(db, key))]
    with suppress(StorageError):  # a search must not fail for it, and the next one tries again
        purge(db, due)
    return bool(due)


def purge(db: Database, erasures: Sequence[Erasure]) -> None:
    """Delete the derived data of erased notes.

    A word index keeps every version, so it goes whole.
    """
    if not erasures or not db.derived_folder.exists():
        return
    try:
        for index in (db.derived_folder / erasure.word_index for erasure in erasures):
            remove_derived_file(index)
            index.unlink(missing_ok=True)  # this time, a failure is heard of
        for path in db.derived_folder.glob("vectors/*.sqlite"):
            _delete_vectors(path, [(Path(one.word_index).stem, one.note) for one in erasures])
        with (db.derived_folder / _DONE).open("a", encoding="ascii") as done:
            done.writelines(f"{erasure.id}\n" for erasure in erasures)
    except OSError as error:
        raise StorageError(f"{error.filename}: {error.strerror}. Run this again.") from error


def _delete_vectors(path: Path, notes: Sequence[tuple[str, str | None]]) -> None:
    """Delete the notes' vectors, and those that name no note, such as a keyword's."""
    names = {f"{index} {note}" for index, note in notes}
    dropped = tuple(f"{index} " for index, note in notes if note is None)
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as file:
            with file:
                file.create_function("goes", 1, lambda n: n in names or n.startswith(dropped))
                file.execute("DELETE FROM vectors WHERE note IS NULL OR goes(note)")
            file.execute("VACUUM")
            if not file.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return
    except sqlite3.Error:
        pass
    remove_derived_file(path)  # it costs embedding again, and leaves nothing
