"""Rewrites what a thread has stored. Its checkpoints keep their ids, so it goes on."""

import json
from collections.abc import Callable
from itertools import groupby
from secrets import token_hex
from typing import Any

from memory_bandit.storage.checkpoints import packing
from memory_bandit.storage.checkpoints.snapshots import SnapshotReader
from memory_bandit.storage.compression import compress
from memory_bandit.storage.database import Database
from memory_bandit.storage.history import rewrite_history
from memory_bandit.storage.ledger import StoredEvent, all_links, append_events, encoded
from memory_bandit.storage.note_tables import ADD_REVISION


def rewrite_events(
    db: Database, thread_id: str, rewritten: Callable[[StoredEvent], StoredEvent], renew_ids: bool
) -> dict[str, str]:
    """Return the links' new ids by their old ones."""
    links, ids = all_links(db, thread_id), dict[str, str]()
    if renew_ids:
        db.execute("DELETE FROM ledger WHERE thread_id = ?", [thread_id])
    for link, parent, old in links:
        new = [*map(rewritten, old)]
        if renew_ids:
            ids[link] = append_events(db, thread_id, parent and ids[parent], new)
        elif new != old:
            update = "UPDATE ledger SET events = ? WHERE thread_id = ? AND id = ?"
            db.execute(update, (compress(encoded(new)), thread_id, link))
    db.execute("UPDATE lessons SET last_step = '' WHERE thread_id = ?", [thread_id])
    query = "SELECT DISTINCT event FROM unsaved_events WHERE thread_id = ?"
    db.execute_many(
        "UPDATE unsaved_events SET event = ? WHERE thread_id = ? AND event = ?",
        [
            (json.dumps(rewritten(json.loads(event))), thread_id, event)
            for (event,) in db.rows(query, [thread_id])
        ],
    )
    return ids


def renew_revision_ids(db: Database, thread_id: str) -> dict[str, str]:
    """Give the revisions of a thread's notes random ids, and return those by the old ones."""
    query = "SELECT id, parent, made_at, change FROM note_revisions WHERE thread_id = ?"
    rows = db.rows(query, [thread_id])
    ids = {row[0]: token_hex(12) for row in rows}
    db.execute("DELETE FROM note_revisions WHERE thread_id = ?", [thread_id])
    new = [(thread_id, ids[id], ids.get(parent), *rest) for id, parent, *rest in rows]
    db.execute_many(ADD_REVISION, new)
    return ids


def owns_checkpoints(db: Database, thread_id: str) -> bool:
    """Return whether the thread's checkpoints are in this database, and are no parent graph's."""
    query = "SELECT DISTINCT checkpoint_ns FROM checkpoints WHERE thread_id = ?"
    return [namespace for (namespace,) in db.rows(query, [thread_id])] == [""]


def rewrite_checkpoints(db: Database, thread_id: str, rewritten: Callable[[str, Any], Any]) -> None:
    """Pass each channel's values through `rewritten`. Call it in a transaction, under the lock."""
    saver, reader, draft = db.checkpointer(), SnapshotReader(db), f"{thread_id} (draft)"
    heads = rewrite_history(db, thread_id, draft, lambda item: rewritten("history", [item])[0])
    for stub in packing.thread_stubs(saver, thread_id):
        whole = packing.unpack(saver.serde, stub, reader)
        checkpoint, values = whole.checkpoint, whole.checkpoint["channel_values"]
        checkpoint["channel_values"] = {name: rewritten(name, values[name]) for name in values}
        place = {"thread_id": draft, "checkpoint_ns": "", "checkpoint_id": packing.parent_of(stub)}
        head = (old := packing.history_head(stub)) and heads[old]
        saved = saver.put({"configurable": place}, checkpoint, stub.metadata, {}, head)
        by_task = sorted(whole.pending_writes or (), key=lambda write: write[0])
        for task, writes in groupby(by_task, key=lambda write: write[0]):
            saver.put_writes(saved, [(name, rewritten(name, one)) for _, name, one in writes], task)
    for table in ("checkpoints", saver.writes_table, "snapshots", "history"):
        db.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
        db.execute(f"UPDATE {table} SET thread_id = ? WHERE thread_id = ?", (thread_id, draft))
    saver.forget_tips()
