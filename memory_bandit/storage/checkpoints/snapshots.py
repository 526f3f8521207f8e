"""The bytes of checkpoints, by content hash, each compressed against a recent one.

A step changes little, so most snapshots take a few hundred bytes. About one in a hundred is whole,
which bounds the work of reading one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from memory_bandit.storage.compression import Compressor, compress, content_id, decompress
from memory_bandit.storage.database import Database
from memory_bandit.storage.schema import damaged

MAX_DEPTH = 24
USES_OF_A_BASE = 4  # more saves time, fewer saves room

_INSERT_WHOLE = """
    INSERT INTO snapshots VALUES (?, ?, NULL, ?)
    ON CONFLICT (thread_id, id) DO UPDATE SET base = NULL, data = excluded.data"""
# Another process may have pruned the base since this one saw it.
_INSERT_ON_BASE = """
    INSERT INTO snapshots SELECT thread_id, ?, id, ? FROM snapshots WHERE thread_id = ? AND id = ?
    ON CONFLICT DO NOTHING"""
# Subqueries rather than joins, so that no planner scans the whole thread for each link.
_SELECT_CHAIN = """
    WITH RECURSIVE chain (id, depth) AS (
        SELECT CAST(? AS TEXT), 0
        UNION ALL
        SELECT (SELECT base FROM snapshots s WHERE thread_id = ? AND s.id = chain.id), depth + 1
        FROM chain WHERE id IS NOT NULL AND depth < 1000)
    SELECT id, (SELECT data FROM snapshots s WHERE thread_id = ? AND s.id = chain.id)
    FROM chain WHERE id IS NOT NULL ORDER BY depth DESC"""


class Snapshot(NamedTuple):
    id: str
    data: bytes
    depth: int  # how many snapshots it rests on


class Base(NamedTuple):
    """A stored snapshot, ready for the next few to be compressed against it."""

    snapshot: Snapshot
    compressor: Compressor
    uses: int


def as_base(snapshot: Snapshot) -> Base:
    return Base(snapshot, Compressor(snapshot.data), uses=0)


def write_snapshot(
    db: Database, thread_id: str, data: bytes, base: Base | None
) -> tuple[str, Base]:
    """Return the snapshot's id, and the base for the next one."""
    id = content_id(data)
    if base is not None and base.snapshot.depth < MAX_DEPTH:
        delta = base.compressor.compress(data)
        if db.execute(_INSERT_ON_BASE, (id, delta, thread_id, base.snapshot.id)):
            if base.uses + 1 < USES_OF_A_BASE:
                return id, base._replace(uses=base.uses + 1)
            return id, as_base(Snapshot(id, data, base.snapshot.depth + 1))
    db.execute(_INSERT_WHOLE, (thread_id, id, compress(data)))
    return id, as_base(Snapshot(id, data, 0))


class SnapshotReader:
    """Remembers the chain that it read last, since neighbours share most of theirs."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._known: dict[str, Snapshot] = {}

    def read(self, thread_id: str, id: str) -> Snapshot:
        if id not in self._known:
            self._known = {snapshot.id: snapshot for snapshot in self._chain(thread_id, id)}
        return self._known[id]

    def _chain(self, thread_id: str, head: str) -> Iterable[Snapshot]:
        data = None
        for depth, (id, stored) in enumerate(
            self._db.rows(_SELECT_CHAIN, (head, thread_id, thread_id))
        ):
            if stored is None:
                raise damaged(self._db, f"a checkpoint of thread {thread_id} lacks its snapshot")
            data = self._known[id].data if id in self._known else decompress(stored, data)
            yield Snapshot(id, data, depth)


def copy_snapshots(db: Database, source: str, target: str, ids: Iterable[str]) -> None:
    """Give `target` just these snapshots, resting only on one another. List them oldest first."""
    reader = SnapshotReader(db)
    base = None
    for id in dict.fromkeys(ids):
        _, base = write_snapshot(db, target, reader.read(source, id).data, base)


def keep_snapshots(db: Database, thread_id: str, ids: Iterable[str]) -> None:
    """Drop all of the thread's other snapshots."""
    draft = f"{thread_id} (draft)"
    with db.transaction():
        copy_snapshots(db, thread_id, draft, ids)
        db.execute("DELETE FROM snapshots WHERE thread_id = ?", [thread_id])
        db.execute("UPDATE snapshots SET thread_id = ? WHERE thread_id = ?", (thread_id, draft))
