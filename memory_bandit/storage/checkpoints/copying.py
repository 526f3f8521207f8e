"""Copies a thread whole, within a database or to another."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from langgraph.checkpoint.base import CheckpointMetadata, CheckpointTuple

from memory_bandit.storage.checkpoints import packing
from memory_bandit.storage.database import Checkpointer, Database
from memory_bandit.storage.note_tables import copy_thread_notes
from memory_bandit.storage.threads import register_thread, thread_record


class Table(NamedTuple):
    name: str
    columns: Sequence[str]  # besides thread_id


_SNAPSHOTS = Table("snapshots", ("id", "base", "data"))
_LEDGER = Table("ledger", ("id", "parent", "events"))
_UNSAVED_EVENTS = Table("unsaved_events", ("conversation", "step", "number", "event"))
_CONVERSATIONS = Table("conversations", ("agent", "id", "head"))
_HISTORY = Table("history", ("id", "parent", "item"))
_CHILDREN = Table("children", ("child",))
ERASURES = Table("thread_erasures", ("erasure", "stage", "patterns"))
ATTACHMENTS = Table("attachments", ("id", "data"))


def duplicate_thread(saver: Checkpointer, source: str, target: str) -> None:
    """Copy a thread with every checkpoint, event and note. The copy is named by its id."""
    with saver.db.transaction(serialize_on=source):
        copy_steps(saver, source, saver, target)
        copy_thread_notes(saver.db, source, target)
        if record := thread_record(saver.db, source):
            register_thread(saver.db, target, target, record.agent, record.source)


def copy_steps(origin: Checkpointer, source: str, destination: Checkpointer, target: str) -> None:
    """Copy the checkpoints, their pending writes, the ledger and the attachments."""
    # Stubs are read first: whatever they point to was written before them.
    for stub in packing.thread_stubs(origin, source):
        copy_stub(destination, stub, target, packing.parent_of(stub))
    copy_rows(origin.db, source, destination.db, target, _writes(origin), _writes(destination))
    own = (_SNAPSHOTS, _LEDGER, _UNSAVED_EVENTS, _CONVERSATIONS, _CHILDREN, ATTACHMENTS, ERASURES)
    for table in (*own, _HISTORY):
        copy_rows(origin.db, source, destination.db, target, table)


def copy_rows(
    origin: Database,
    source: str,
    destination: Database,
    target: str,
    table: Table,
    into: Table | None = None,
) -> None:
    into = into or table
    rows = origin.rows(
        f"SELECT {', '.join(table.columns)} FROM {table.name} WHERE thread_id = ?", [source]
    )
    destination.execute_many(
        f"INSERT INTO {into.name} (thread_id, {', '.join(into.columns)}) "
        f"VALUES (?{', ?' * len(into.columns)}) ON CONFLICT DO NOTHING",
        [(target, *row) for row in rows],
    )


def copy_stub(saver: Checkpointer, stub: CheckpointTuple, target: str, parent: str | None) -> None:
    metadata = dict(stub.metadata)
    if "thread_id" in metadata:  # the server records it
        metadata["thread_id"] = target
    place = {
        "thread_id": target,
        "checkpoint_ns": packing.namespace_of(stub),
        "checkpoint_id": parent,
    }
    saver.put_stub({"configurable": place}, stub.checkpoint, cast("CheckpointMetadata", metadata))


def _writes(saver: Checkpointer) -> Table:
    task = ("checkpoint_ns", "checkpoint_id", "task_id", "task_path", "idx")
    return Table(saver.writes_table, (*task, "channel", "type", saver.writes_value_column))
