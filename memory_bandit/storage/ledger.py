"""The ledger: a hash chain of each step's events. The state holds only its head.

A link's id is the hash of its parent and events, so a step that runs again adds nothing, and
a branch sees only its own past.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from memory_bandit.storage.compression import compress, content_id, decompress
from memory_bandit.storage.database import Database, Row
from memory_bandit.storage.schema import damaged

StoredEvent = dict[str, Any]

_INSERT = "INSERT INTO ledger VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
_BACK_TO = """
    WITH RECURSIVE chain AS (
        SELECT id, parent, events FROM ledger WHERE thread_id = ? AND id = ?
        UNION ALL
        SELECT link.id, link.parent, link.events FROM chain JOIN ledger AS link
        ON link.thread_id = ? AND link.id = chain.parent WHERE chain.parent <> ?)
    SELECT id, parent, events FROM chain"""
_LATEST = """
    WITH RECURSIVE chain AS (
        SELECT id, parent, events, 1 AS depth FROM ledger WHERE thread_id = ? AND id = ?
        UNION ALL
        SELECT link.id, link.parent, link.events, depth + 1 FROM chain JOIN ledger AS link
        ON link.thread_id = ? AND link.id = chain.parent WHERE depth < ?)
    SELECT id, parent, events FROM chain ORDER BY depth"""
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Link(NamedTuple):
    id: str
    parent: str | None
    events: list[StoredEvent]


def encoded(events: list[StoredEvent]) -> bytes:
    return _encode(events).encode(errors="surrogatepass")


def append_events(
    db: Database, thread_id: str, parent: str | None, events: list[StoredEvent]
) -> str:
    """Add the events after `parent`; the new head."""
    data = encoded(events)
    head = content_id((parent or "").encode(), data)
    db.execute(_INSERT, (thread_id, head, parent, compress(data)))
    return head


def read_events(db: Database, thread_id: str, head: str | None) -> list[StoredEvent]:
    """Return every event up to `head`, oldest first."""
    links = _chain(db, thread_id, head)
    return [event for _, _, data in links for event in json.loads(decompress(data))]


def links_back(
    db: Database, thread_id: str, head: str | None, at_first: int = 32
) -> Iterator[Link]:
    """Yield the links from `head` backwards, and read little more than is asked for."""
    while head is not None:
        if not (rows := db.rows(_LATEST, (thread_id, head, thread_id, at_first))):
            raise damaged(db, f"the ledger of thread {thread_id} lacks the entry {head}")
        yield from (Link(id, parent, json.loads(decompress(data))) for id, parent, data in rows)
        head, at_first = rows[-1][1], at_first * 4


def events_back(db: Database, thread_id: str, head: str | None) -> Iterator[StoredEvent]:
    return (event for link in links_back(db, thread_id, head) for event in reversed(link.events))


def events_after(
    db: Database, thread_id: str, known: str | None, head: str
) -> tuple[list[StoredEvent], bool]:
    """Return the events since `known`, and True; or all, if that is no ancestor of `head`."""
    if known is None:
        return read_events(db, thread_id, head), False
    links = {row[0]: row for row in db.rows(_BACK_TO, (thread_id, head, thread_id, known))}
    chain = _walked(db, thread_id, links, head, known)
    events = [event for _, _, data in chain for event in json.loads(decompress(data))]
    return events, not chain or chain[0][1] == known


def all_links(db: Database, thread_id: str) -> list[Link]:
    """Return the links of every branch, each after its parent."""
    after = defaultdict(list)
    query = "SELECT id, parent, events FROM ledger WHERE thread_id = ?"
    for id, parent, data in db.rows(query, [thread_id]):
        after[parent].append(Link(id, parent, json.loads(decompress(data))))
    links = after[None]
    for link in links:
        links += after[link.id]
    return links


def has_head(db: Database, thread_id: str, head: str) -> bool:
    return bool(db.rows("SELECT 1 FROM ledger WHERE thread_id = ? AND id = ?", (thread_id, head)))


def copy_events(db: Database, source: str, target: str, head: str | None) -> None:
    """Give the thread `target` the chain that ends at `head`."""
    db.execute_many(_INSERT, [(target, *link) for link in _chain(db, source, head)])


def _chain(db: Database, thread_id: str, head: str | None) -> list[Row]:
    rows = db.rows("SELECT id, parent, events FROM ledger WHERE thread_id = ?", [thread_id])
    return _walked(db, thread_id, {row[0]: row for row in rows}, head, None)


def _walked(
    db: Database, thread_id: str, links: dict[str, Row], head: str | None, until: str | None
) -> list[Row]:
    chain = []
    while head is not None and head != until:
        if head not in links:
            raise damaged(db, f"the ledger of thread {thread_id} lacks the entry {head}")
        chain.append(links.pop(head))
        head = chain[-1][1]
    return chain[::-1]
