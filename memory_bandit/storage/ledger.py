"""The ledger: a hash chain of each step's events. The state holds only its head.

A link's id is the hash of its parent and events, so a step that runs again adds nothing, and
a branch sees only its own past.
"""

import json
from typing import Any

from memory_bandit.storage.compression import compress, content_id, decompress
from memory_bandit.storage.database import Database, Row
from memory_bandit.storage.schema import damaged

LedgerEvent = dict[str, Any]

_INSERT = "INSERT INTO ledger VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def append_events(
    db: Database, thread_id: str, parent: str | None, events: list[LedgerEvent]
) -> str:
    """Add the events after `parent`; the new head."""
    data = _encode(events).encode(errors="surrogatepass")
    head = content_id((parent or "").encode(), data)
    db.execute(_INSERT, (thread_id, head, parent, compress(data)))
    return head


def read_events(db: Database, thread_id: str, head: str | None) -> list[LedgerEvent]:
    """Every event up to `head`, oldest first."""
    links = _chain(db, thread_id, head)
    return [event for _, _, data in links for event in json.loads(decompress(data))]


def has_head(db: Database, thread_id: str, head: str) -> bool:
    return bool(db.rows("SELECT 1 FROM ledger WHERE thread_id = ? AND id = ?", (thread_id, head)))


def copy_events(db: Database, source: str, target: str, head: str | None) -> None:
    """Give the thread `target` the chain that ends at `head`."""
    db.execute_many(_INSERT, [(target, *link) for link in _chain(db, source, head)])


def _chain(db: Database, thread_id: str, head: str | None) -> list[Row]:
    rows = db.rows("SELECT id, parent, events FROM ledger WHERE thread_id = ?", [thread_id])
    links = {row[0]: row for row in rows}
    chain = []
    while head is not None:
        if head not in links:
            raise damaged(db, f"the ledger of thread {thread_id} lacks the entry {head}")
        chain.append(links.pop(head))
        head = chain[-1][1]
    return chain[::-1]
