"""The model's history as a hash chain, so that a checkpoint holds only the id of its last item.

An item's id is the hash of its parent's id and its content. Each item is therefore stored once,
and any past history of a thread can be read from one id.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import ormsgpack

from memory_bandit.errors import StorageError
from memory_bandit.storage.compression import compress, content_id, decompress
from memory_bandit.storage.database import Database

EMPTY = ""  # the head of a history with no items

_INSERT = "INSERT INTO history VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
# Subqueries rather than joins, so that no planner scans the whole thread for each link.
_SELECT_CHAIN = """
    WITH RECURSIVE chain (id, depth) AS (
        SELECT CAST(? AS TEXT), 0
        UNION ALL
        SELECT (SELECT parent FROM history h WHERE thread_id = ? AND h.id = chain.id), depth + 1
        FROM chain WHERE id <> '' AND depth < 1000000)
    SELECT id, (SELECT item FROM history h WHERE thread_id = ? AND h.id = chain.id)
    FROM chain WHERE id <> '' ORDER BY depth DESC"""
Item = dict[str, Any]


class Chain(NamedTuple):
    """One stored history, oldest item first."""

    ids: Sequence[str] = ()
    items: list[Item] = []  # noqa: RUF012  (never changed in place)

    @property
    def head(self) -> str:
        return self.ids[-1] if self.ids else EMPTY


def shared_length(old: list[Any], new: list[Any]) -> int:
    """Count the items at the start that two lists have in common."""
    length = min(len(old), len(new))
    # Nearly every change is at the end, and comparing slices is much faster than a loop.
    for kept in (length, max(length - 20, 0), 0):
        if old[:kept] == new[:kept]:
            return next((i for i in range(kept, length) if old[i] != new[i]), length)
    return 0


def write_history(db: Database, thread_id: str, items: list[Item], known: Chain) -> Chain:
    """Store the items that `known`, a history that the thread has stored, does not begin with."""
    kept = shared_length(known.items, items)
    ids = [*known.ids[:kept]]
    for item in items[kept:]:
        parent, data = ids[-1] if ids else EMPTY, ormsgpack.packb(item)
        ids.append(content_id(parent.encode(), data))
        db.execute(_INSERT, (thread_id, ids[-1], parent, compress(data)))
    return Chain(ids, items)


def read_history(db: Database, thread_id: str, head: str, known: Chain) -> Chain:
    """Return the history that ends at `head`. It shares its items with `known`, if that has it."""
    if head == known.head:
        return known
    if head in known.ids:
        length = known.ids.index(head) + 1
        return Chain(known.ids[:length], known.items[:length])
    rows = db.rows(_SELECT_CHAIN, (head, thread_id, thread_id))
    if any(data is None for _, data in rows):
        raise StorageError(f"The database is damaged: thread {thread_id} lacks its history.")
    return Chain([id for id, _ in rows], [ormsgpack.unpackb(decompress(data)) for _, data in rows])


def copy_history(db: Database, source: str, target: str, heads: Iterable[str]) -> None:
    """Copy the histories that end at `heads`, and no later item."""
    query = "SELECT id, parent, item FROM history WHERE thread_id = ?"
    left, rows = {row[0]: row for row in db.rows(query, [source])}, []
    for head in heads:
        while row := left.pop(head, None):
            rows.append((target, *row))
            head = row[1]
    db.execute_many(_INSERT, rows)


def rewrite_history(
    db: Database, source: str, target: str, rewritten: Callable[[Item], Item]
) -> dict[str, str]:
    """Copy every item through `rewritten`, and return the new ids by the old ones."""
    children, rows = defaultdict(list), []
    query = "SELECT id, parent, item FROM history WHERE thread_id = ?"
    for id, parent, data in db.rows(query, [source]):
        children[parent].append((id, data))
    new_ids, parents = {EMPTY: EMPTY}, [EMPTY]
    for parent in parents:
        for id, stored in children[parent]:
            data = ormsgpack.packb(rewritten(ormsgpack.unpackb(decompress(stored))))
            new_ids[id] = content_id(new_ids[parent].encode(), data)
            rows.append((target, new_ids[id], new_ids[parent], compress(data)))
            parents.append(id)
    db.execute_many(_INSERT, rows)
    return new_ids
