"""What each thread still holds of an erasure.

A row is `named` while the thread is only known to hold the words, and `due` once it is to lose
them. It is then `rewritten` until the database's free space is wiped, and last `done`. Whoever
holds the thread's lock moves it on, so a kill loses nothing.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Collection
from secrets import token_hex
from typing import Any, Literal

from memory_bandit.storage.compression import compress, decompress
from memory_bandit.storage.database import Database

Stage = Literal["named", "due", "rewritten", "done"]
# In place of the words, once the thread is rewritten.
_GONE, _OUT_OF_REACH = "[]", "out of reach"


def write(db: Database, thread_id: str, erasure: str, stage: Stage, words: Any) -> None:
    """Store the words that a thread must lose, compressed as its own copy of them is."""
    db.execute(
        "INSERT INTO thread_erasures VALUES (?, ?, ?, ?) ON CONFLICT (thread_id, erasure) "
        "DO UPDATE SET stage = excluded.stage, patterns = excluded.patterns",
        (thread_id, erasure, stage, b64encode(compress(json.dumps(words).encode())).decode()),
    )


def _read(stored: str) -> Any:
    """Decode stored words. Release 0.6 stored a plain list."""
    return json.loads(stored if stored.startswith("[") else decompress(b64decode(stored)))


def words_of(db: Database, thread_id: str, stage: Stage) -> dict[str, Any]:
    """Return them by erasure."""
    query = "SELECT erasure, patterns FROM thread_erasures WHERE thread_id = ? AND stage = ?"
    return {erasure: _read(words) for erasure, words in db.rows(query, (thread_id, stage))}


def named_by(db: Database, erasure: str) -> dict[str, Any]:
    """Return the words by thread."""
    query = "SELECT thread_id, patterns FROM thread_erasures WHERE erasure = ? AND stage = 'named'"
    return {thread: _read(words) for thread, words in db.rows(query, [erasure])}


def still_holding(db: Database, erasure: str) -> list[str]:
    query = """SELECT thread_id FROM thread_erasures WHERE erasure LIKE ?
        AND (stage IN ('named', 'due') OR patterns = ?)"""
    return [thread for (thread,) in db.rows(query, (f"{erasure}%", _OUT_OF_REACH))]


def stages_of(db: Database, thread_id: str) -> list[Stage]:
    rows = db.rows("SELECT stage FROM thread_erasures WHERE thread_id = ?", [thread_id])
    return [stage for (stage,) in rows]


def rewrites_of(db: Database, thread_id: str) -> int:
    """Count how often the thread was rewritten, so that a cache of it can be dropped."""
    return sum(stage in ("rewritten", "done") for stage in stages_of(db, thread_id))


def threads_at(db: Database, stage: Stage) -> list[str]:
    rows = db.rows("SELECT DISTINCT thread_id FROM thread_erasures WHERE stage = ?", [stage])
    return sorted(thread for (thread,) in rows)


def mark_rewritten(db: Database, thread_id: str, *, still_holds: bool) -> None:
    """Drop the words. The row gets a name of its own, since the erasure may come again."""
    db.execute(
        "UPDATE thread_erasures SET stage = 'rewritten', patterns = ?, erasure = erasure || ? "
        "WHERE thread_id = ? AND stage = 'due'",
        (_OUT_OF_REACH if still_holds else _GONE, f" {token_hex(4)}", thread_id),
    )


def mark_done(db: Database, threads: Collection[str]) -> None:
    db.execute_many(
        "UPDATE thread_erasures SET stage = 'done' WHERE thread_id = ? AND stage = 'rewritten'",
        [(thread,) for thread in threads],
    )
