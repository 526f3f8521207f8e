"""Each thread's result as it was last read, so that listing many threads reads no checkpoint.

A row holds for one checkpoint, and is dropped when an error, an interrupt or erasing changes that.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import ormsgpack

from memory_bandit.storage.compression import compress, decompress
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import ThreadRecord

_SELECT = """
    SELECT t.thread_id, name, agent, source, created, bank, attention, result
    FROM threads t LEFT JOIN listings l ON l.thread_id = t.thread_id AND l.checkpoint_id = (
        SELECT max(checkpoint_id) FROM checkpoints c
        WHERE c.thread_id = t.thread_id AND checkpoint_ns = '')
    ORDER BY created, t.thread_id"""
_STORE = """
    INSERT INTO listings VALUES (?, ?, ?, ?, ?) ON CONFLICT (thread_id) DO UPDATE SET
    checkpoint_id = excluded.checkpoint_id, bank = excluded.bank, attention = excluded.attention,
    result = excluded.result"""


class Listed(NamedTuple):
    record: ThreadRecord
    bank: str | None
    needs_attention: bool
    result: dict[str, Any]  # the fields of a `Result`


def listings(
    db: Database,
    read_anew: Callable[[Database, ThreadRecord], Listed],
    *,
    agent: str | None = None,
    bank: str | None = None,
    attention: bool = False,
    top: int | None = None,
) -> list[Listed]:
    """List the newest `top` threads that match, oldest first."""
    found: list[Listed] = []
    for *names, own_bank, flagged, stored in reversed(db.rows(_SELECT)):
        if agent not in (None, (record := ThreadRecord(*names)).agent):
            continue
        one = Listed(record, own_bank, bool(flagged), {}) if stored else read_anew(db, record)
        if bank in (None, one.bank) and (one.needs_attention or not attention):
            found.append(one._replace(result=one.result or _unpacked(stored)))
        if len(found) == top:
            break
    return found[::-1]


def store_listing(db: Database, listed: Listed, checkpoint_id: str) -> None:
    """Store a row, unless the thread may be running, which changes it without a checkpoint."""
    if db.read_only or (listed.result["status"] == "stopped" and not listed.result["reason"]):
        return
    data = compress(ormsgpack.packb(listed.result, option=ormsgpack.OPT_NON_STR_KEYS))
    row = listed.record.id, checkpoint_id, listed.bank, int(listed.needs_attention), data
    db.execute(_STORE, row)


def drop_listing(db: Database, thread_id: str) -> None:
    db.execute("DELETE FROM listings WHERE thread_id = ?", [thread_id])


def _unpacked(stored: bytes) -> dict[str, Any]:
    return dict(ormsgpack.unpackb(decompress(stored), option=ormsgpack.OPT_NON_STR_KEYS))
