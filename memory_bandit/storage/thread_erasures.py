"""What is still to be taken out of each thread, and what has been.

A row is `due` while it holds the patterns to remove, `rewritten` until the database's free space is
wiped, and then `done`. Whoever holds the thread's lock moves it on, so a kill loses nothing.
"""

import json
from collections.abc import Collection, Sequence

from memory_bandit.storage.database import Database

THREAD_ERASURES_TABLE = """CREATE TABLE thread_erasures (
    thread_id TEXT NOT NULL, erasure TEXT NOT NULL, stage TEXT NOT NULL, patterns TEXT NOT NULL,
    PRIMARY KEY (thread_id, erasure))"""


def queue(db: Database, thread_id: str, erasures: Sequence[str], patterns: Sequence[str]) -> None:
    """Notes that are erased together share their patterns, which the first row holds."""
    written = [json.dumps([*patterns]), *["[]"] * (len(erasures) - 1)]
    db.execute_many(
        "INSERT INTO thread_erasures VALUES (?, ?, 'due', ?) ON CONFLICT DO NOTHING",
        [(thread_id, *row) for row in zip(erasures, written, strict=True)],
    )


def stages_of(db: Database, thread_id: str) -> list[str]:
    rows = db.rows("SELECT stage FROM thread_erasures WHERE thread_id = ?", [thread_id])
    return [stage for (stage,) in rows]


def rewrites_of(db: Database, thread_id: str) -> int:
    """A count that grows whenever the thread is rewritten, so that a cache of it is dropped."""
    return sum(stage != "due" for stage in stages_of(db, thread_id))


def threads_at(db: Database, stage: str) -> list[str]:
    rows = db.rows("SELECT DISTINCT thread_id FROM thread_erasures WHERE stage = ?", [stage])
    return sorted(thread for (thread,) in rows)


def threads_queued(db: Database, erasure: str) -> dict[str, str]:
    """Give the stage of each."""
    return dict(
        db.rows("SELECT thread_id, stage FROM thread_erasures WHERE erasure = ?", [erasure])
    )


def take_due(db: Database, thread_id: str) -> dict[str, list[str]]:
    """Give each erasure's patterns, and drop them. Call it in the transaction that rewrites."""
    query = "SELECT erasure, patterns FROM thread_erasures WHERE thread_id = ? AND stage = 'due'"
    rows = db.rows(query, [thread_id])
    db.execute_many(
        "UPDATE thread_erasures SET stage = 'rewritten', patterns = '[]' "
        "WHERE thread_id = ? AND erasure = ?",
        [(thread_id, erasure) for erasure, _ in rows],
    )
    return {erasure: json.loads(patterns) for erasure, patterns in rows}


def mark_done(db: Database, threads: Collection[str]) -> None:
    db.execute_many(
        "UPDATE thread_erasures SET stage = 'done' WHERE thread_id = ? AND stage = 'rewritten'",
        [(thread,) for thread in threads],
    )
