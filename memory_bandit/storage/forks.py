"""Starts a new thread from the end of another's turn."""

from collections.abc import Sequence
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple

from memory_bandit.errors import InputError
from memory_bandit.storage.checkpoints import packing
from memory_bandit.storage.checkpoints.copying import ATTACHMENTS, ERASURES, copy_rows, copy_stub
from memory_bandit.storage.checkpoints.snapshots import SnapshotReader, copy_snapshots
from memory_bandit.storage.children import children_of, link_child
from memory_bandit.storage.database import Database
from memory_bandit.storage.history import copy_history
from memory_bandit.storage.ledger import copy_events, read_events
from memory_bandit.storage.note_tables import copy_thread_notes
from memory_bandit.storage.threads import ThreadRecord, register_thread, thread_id, thread_record


def fork_thread(db: Database, source: ThreadRecord, turn: int, name: str) -> ThreadRecord:
    """Make a thread with the state, ledger and notes of that moment, and the earlier turn ends."""
    target, saver = thread_id(name), db.checkpointer()
    with db.lock_thread(target), db.transaction(serialize_on=source.id):
        if thread_record(db, target) or saver.stubs(
            {"configurable": {"thread_id": target}}, limit=1
        ):
            raise InputError(f"There is a thread {name!r} already. Choose another name.")
        branch = packing.current_branch(packing.thread_stubs(saver, source.id))
        turn_ends = _turn_ends_until(branch, turn, source.name)
        parent = None
        for stub in turn_ends:
            copy_stub(saver, stub, target, parent)
            parent = packing.id_of(stub)
        copy_snapshots(db, source.id, target, map(packing.snapshot_id, turn_ends))
        copy_history(db, source.id, target, filter(None, map(packing.history_head, turn_ends)))

        moment = packing.unpack(saver.serde, turn_ends[-1], SnapshotReader(db))
        state = moment.checkpoint["channel_values"]
        copy_events(db, source.id, target, state.get("ledger"))
        _share_children(db, source.id, target, state)
        for table in (ATTACHMENTS, ERASURES):
            copy_rows(db, source.id, db, target, table)
        if state.get("notes"):
            copy_thread_notes(db, source.id, target, state["notes"])
        return register_thread(db, target, name, source.agent, source.source)


def _share_children(db: Database, source: str, target: str, state: dict[str, Any]) -> None:
    """Link the fork to the finished children.

    A turn with a child still at work cannot be forked.
    """
    if any("child" in call for call in state.get("calls", ())):
        raise InputError("That turn ended with the question of a child, so it cannot be forked.")
    if children := set(children_of(db, source)):
        events = read_events(db, source, state.get("ledger"))
        for child in children & {thread_id(one["thread"]) for one in events if "thread" in one}:
            link_child(db, target, child)


def _turn_ends_until(
    branch: Sequence[CheckpointTuple], turn: int, name: str
) -> list[CheckpointTuple]:
    ends = [stub for stub in branch if packing.turn_ended(stub) is not None]
    turns = [packing.turn_ended(stub) for stub in ends]
    if not turns:
        raise InputError(
            f"The thread {name!r} has not finished a turn yet, so it cannot be forked."
        )
    if turn not in turns:
        raise InputError(
            f"The thread {name!r} has no turn {turn!r}: choose from {turns[0]} to {turns[-1]}."
        )
    return ends[: len(turns) - turns[::-1].index(turn)]
