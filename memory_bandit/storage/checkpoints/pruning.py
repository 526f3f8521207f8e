"""Drops checkpoints and threads."""

from collections.abc import Mapping, Sequence

from langgraph.checkpoint.base import CheckpointTuple

from memory_bandit.errors import ThreadBusyError
from memory_bandit.storage.checkpoints import packing
from memory_bandit.storage.checkpoints.packing import (
    id_of,
    namespace_of,
    needed_snapshots,
    thread_of,
)
from memory_bandit.storage.checkpoints.snapshots import keep_snapshots
from memory_bandit.storage.children import children_of, parents_of
from memory_bandit.storage.claims import orphan_claims
from memory_bandit.storage.database import Checkpointer, Database
from memory_bandit.storage.note_tables import delete_thread_notes

_ONE_CHECKPOINT = "thread_id = ? AND checkpoint_ns = ? AND checkpoint_id = ?"


def prune_idle_threads(db: Database, names: Mapping[str, str]) -> tuple[dict[str, int], list[str]]:
    """Prune threads. Return how many checkpoints each lost, by name, and those skipped as busy."""
    dropped, busy = {}, []
    for thread_id, name in names.items():
        try:
            with db.lock_thread(thread_id):
                dropped[name] = prune_thread(db.checkpointer(), thread_id)
        except ThreadBusyError:
            busy.append(name)
    return dropped, busy


def prune_thread(saver: Checkpointer, thread_id: str) -> int:
    """Keep only what resuming and forking need; how many checkpoints were dropped."""
    with saver.db.transaction(serialize_on=thread_id):
        stubs = packing.thread_stubs(saver, thread_id)
        latest = {namespace_of(stub): stub for stub in stubs}.values()
        if any("counters_since_delta_snapshot" in stub.metadata for stub in latest):
            return 0  # a user's own graph has a DeltaChannel, which is rebuilt from its past
        branch = packing.current_branch(stubs)
        turn_ends = {id_of(stub) for stub in branch if packing.turn_ended(stub) is not None}
        resumable = set(map(id_of, latest))
        kept = resumable | turn_ends
        if len(kept) < len(stubs):
            _keep_only(saver, thread_id, stubs, kept, with_writes=resumable)
        return len(stubs) - len(kept)


def delete_run(saver: Checkpointer, run_id: str) -> None:
    """Drop the checkpoints that one run of the server made."""
    made = saver.stubs(None, filter={"run_id": run_id})
    for thread_id in {thread_of(stub) for stub in made}:
        with saver.db.transaction(serialize_on=thread_id):
            stubs = packing.thread_stubs(saver, thread_id)
            kept = set(map(id_of, stubs)) - set(map(id_of, made))
            _keep_only(saver, thread_id, stubs, kept, with_writes=kept)


def delete_thread(saver: Checkpointer, thread_id: str) -> None:
    """Delete a thread and its children, except those that a fork of it shares."""
    with saver.db.transaction(serialize_on=thread_id):
        children = children_of(saver.db, thread_id)
        saver.db.execute("DELETE FROM children WHERE thread_id = ? OR child = ?", [thread_id] * 2)
        for child in children:
            if not parents_of(saver.db, child):
                delete_thread(saver, child)
        own = ("snapshots", "ledger", "attachments", "threads", "bank_users", "thread_erasures")
        more = ("history", "unsaved_events", "conversations", "listings")
        for table in ("checkpoints", saver.writes_table, *own, *more):
            saver.db.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
        delete_thread_notes(saver.db, thread_id)
        orphan_claims(saver.db, thread_id)


def _keep_only(
    saver: Checkpointer,
    thread_id: str,
    stubs: Sequence[CheckpointTuple],
    kept: set[str],
    with_writes: set[str],
) -> None:
    def key(stub: CheckpointTuple) -> tuple[str, str, str]:
        return thread_id, namespace_of(stub), id_of(stub)

    for table, spared in (("checkpoints", kept), (saver.writes_table, with_writes)):
        dropped = [key(stub) for stub in stubs if id_of(stub) not in spared]
        saver.db.execute_many(f"DELETE FROM {table} WHERE {_ONE_CHECKPOINT}", dropped)
    parents = packing.nearest_kept_ancestors(stubs, kept)
    survivors = packing.thread_stubs(saver, thread_id)
    saver.db.execute_many(
        f"UPDATE checkpoints SET parent_checkpoint_id = ? WHERE {_ONE_CHECKPOINT}",
        [(parents[id_of(stub)], *key(stub)) for stub in stubs if id_of(stub) in kept],
    )
    keep_snapshots(saver.db, thread_id, [id for stub in survivors for id in needed_snapshots(stub)])
