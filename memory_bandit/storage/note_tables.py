"""The two append-only logs that hold notes: a tree of revisions per thread, a line per bank."""

import logging
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote

from memory_bandit.errors import closest
from memory_bandit.storage.database import Database

_DIGITS = re.compile(r"\d+")

log = logging.getLogger(__name__)


_CHAIN = """
    WITH RECURSIVE chain (id, parent, made_at, change, back) AS (
        SELECT id, parent, made_at, change, 0 FROM note_revisions WHERE thread_id = ? AND id = ?
        UNION ALL
        SELECT r.id, r.parent, r.made_at, r.change, back + 1 FROM chain CROSS JOIN note_revisions r
        WHERE r.thread_id = ? AND r.id = chain.parent AND chain.parent <> ?
    )
    SELECT id, parent, made_at, change FROM chain ORDER BY back DESC
"""
ADD_REVISION = """
    INSERT INTO note_revisions (thread_id, id, parent, made_at, change) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT DO NOTHING
"""


def read_chain(
    db: Database, thread_id: str, head: str, after: str | None = None
) -> list[tuple[str, str | None, str, str]]:
    """Read each revision's id, parent, time and change, from `after` or the root to `head`."""
    return db.rows(_CHAIN, (thread_id, head, thread_id, after or ""))


def copy_thread_notes(db: Database, source: str, target: str, head: str | None = None) -> None:
    """Give `target` the chain that ends at `head`, or every revision if there is no `head`."""
    everything = "SELECT id, parent, made_at, change FROM note_revisions WHERE thread_id = ?"
    with db.transaction():
        rows = read_chain(db, source, head) if head else db.rows(everything, (source,))
        db.execute_many(ADD_REVISION, [(target, *row) for row in rows])


def delete_thread_notes(db: Database, thread_id: str) -> None:
    """Drop a thread's own notes and their search index. What it wrote to a bank stays."""
    db.execute("DELETE FROM note_revisions WHERE thread_id = ?", (thread_id,))
    remove_derived_file(thread_index_path(db, thread_id))


def bank_names(db: Database) -> list[str]:
    return [name for (name,) in db.rows("SELECT bank FROM bank_revisions WHERE seq = 1")]


def warn_if_mistyped(db: Database, bank: str) -> None:
    """Say so if a new bank's name is much like an old one's. Numbered names are meant to be."""
    if db.rows("SELECT 1 FROM bank_revisions WHERE bank = ? AND seq = 1", [bank]):
        return
    stem = _DIGITS.sub("", bank)
    others = (name for name in bank_names(db) if _DIGITS.sub("", name) != stem)
    if nearest := closest(bank, others, cutoff=0.75):
        log.warning("The bank %r is new. Did you mean %r?", bank, nearest)


def why_no_notes(db: Database, bank: str) -> str | None:
    """Explain an empty bank. One exists only once it is written to, so the name may be mistyped."""
    if bank in (names := bank_names(db)):
        return None
    hint = f" Did you mean {closest(bank, names)!r}?" if names else ""
    return f"The bank {bank!r} in {db.location} has no notes.{hint}"


def bank_index_path(db: Database, bank: str) -> Path:
    return db.derived_folder / "bank-words" / f"{sha256(bank.encode()).hexdigest()[:16]}.sqlite"


def thread_index_path(db: Database, thread_id: str) -> Path:
    return db.derived_folder / "thread-words" / f"{quote(thread_id, safe='')}.sqlite"


def remove_orphaned_indexes(db: Database) -> None:
    """Drop this worker's indexes of threads that another worker has deleted."""
    exists = "SELECT 1 FROM note_revisions WHERE thread_id = ? LIMIT 1"
    indexed = {unquote(path.stem) for path in thread_index_path(db, "").parent.glob("*.sqlite")}
    if indexed:  # most are registered, which one query settles
        indexed -= {thread_id for (thread_id,) in db.rows("SELECT thread_id FROM threads")}
    for thread_id in indexed:
        if not db.rows(exists, (thread_id,)):
            remove_derived_file(thread_index_path(db, thread_id))


def remove_derived_file(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # a file that stays is swept later, or rebuilt
            path.with_name(path.name + suffix).unlink()
