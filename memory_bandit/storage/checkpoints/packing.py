"""How a checkpoint and a task's writes become bytes, and the stubs that LangGraph's tables keep.

A stub checkpoint names its snapshot and the head of its history. A stub's writes are bundles: all
that one task wrote, compressed against a snapshot from just before it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import ormsgpack
from langgraph.checkpoint.base import Checkpoint, CheckpointTuple, PendingWrite
from langgraph.checkpoint.serde.base import SerializerProtocol

from memory_bandit.storage.checkpoints.snapshots import Base, SnapshotReader
from memory_bandit.storage.compression import compress, decompress
from memory_bandit.storage.database import Checkpointer


def thread_stubs(saver: Checkpointer, thread_id: str) -> list[CheckpointTuple]:
    """Return every checkpoint of the thread, oldest first."""
    return saver.stubs({"configurable": {"thread_id": thread_id}})[::-1]


def id_of(stub: CheckpointTuple) -> str:
    return stub.checkpoint["id"]


def parent_of(stub: CheckpointTuple) -> str | None:
    return stub.parent_config["configurable"]["checkpoint_id"] if stub.parent_config else None


def namespace_of(stub: CheckpointTuple) -> str:
    """Return a checkpoint's namespace, which is empty except in a subgraph."""
    return str(stub.config["configurable"]["checkpoint_ns"])


def turn_ended(stub: CheckpointTuple) -> int | None:
    turn = stub.metadata.get("turn_end")
    return turn if isinstance(turn, int) else None


def current_branch(stubs: Sequence[CheckpointTuple]) -> list[CheckpointTuple]:
    """Return the latest checkpoint and its ancestors, oldest first."""
    branch: list[CheckpointTuple] = []
    for stub in reversed(stubs):
        if not namespace_of(stub) and (not branch or id_of(stub) == parent_of(branch[-1])):
            branch.append(stub)
    return branch[::-1]


def nearest_kept_ancestors(
    stubs: Sequence[CheckpointTuple], kept: set[str]
) -> dict[str, str | None]:
    """Return the parent that each checkpoint has once only `kept` are left."""
    ancestors: dict[str, str | None] = {}
    for stub in stubs:
        parent = parent_of(stub)
        ancestors[id_of(stub)] = (
            parent if parent is None or parent in kept else ancestors.get(parent)
        )
    return ancestors


BUNDLE = "__bundle__"

Write = tuple[str, Any]


class Serialized(NamedTuple):
    value: object
    typed: tuple[str, bytes]


def serialize_channels(
    serde: SerializerProtocol, checkpoint: Checkpoint, unchanged: Mapping[str, Serialized]
) -> dict[str, Serialized]:
    return {
        name: known
        if (known := unchanged.get(name)) and known.value is value
        else Serialized(value, serde.dumps_typed(value))
        for name, value in checkpoint["channel_values"].items()
    }


def pack_checkpoint(checkpoint: Checkpoint, channels: Mapping[str, Serialized]) -> bytes:
    values = {name: channel.typed for name, channel in channels.items()}
    return ormsgpack.packb({**checkpoint, "channel_values": values})


def split_history(checkpoint: Checkpoint) -> tuple[Checkpoint, list[Any] | None]:
    """Separate an agent's history from the rest. A user's own graph keeps any key of that name."""
    values = dict(checkpoint["channel_values"])
    if not values.keys() >= {"history", "format", "schedule"}:
        return checkpoint, None
    history = values.pop("history")
    return {**checkpoint, "channel_values": values}, history


def stub_checkpoint(checkpoint: Checkpoint, snapshot: str, history: str | None) -> Checkpoint:
    stub = {"v": checkpoint["v"], "id": checkpoint["id"], "channel_values": {}}
    return cast("Checkpoint", {**stub, "snapshot": snapshot, "history": history})


def history_head(stub: CheckpointTuple) -> str | None:
    """Return `None` if the snapshot itself holds the history, as before database format 6."""
    return cast("dict[str, str]", stub.checkpoint).get("history")


def bundle_writes(serde: SerializerProtocol, writes: Sequence[Write], base: Base | None) -> Write:
    data = ormsgpack.packb([(channel, serde.dumps_typed(value)) for channel, value in writes])
    if base is None:
        return BUNDLE, [None, compress(data)]
    return BUNDLE, [base.snapshot.id, base.compressor.compress(data)]


def snapshot_id(stub: CheckpointTuple) -> str:
    return cast("dict[str, str]", stub.checkpoint)["snapshot"]


def needed_snapshots(stub: CheckpointTuple) -> list[str]:
    bases = (value[0] for _, channel, value in stub.pending_writes or () if channel == BUNDLE)
    return [*filter(None, bases), snapshot_id(stub)]


def unpack(
    serde: SerializerProtocol, stub: CheckpointTuple, reader: SnapshotReader
) -> CheckpointTuple:
    """Return the checkpoint and pending writes that a stub stands for, without the history."""
    checkpoint = ormsgpack.unpackb(reader.read(thread_of(stub), snapshot_id(stub)).data)
    checkpoint["channel_values"] = {
        name: serde.loads_typed(typed) for name, typed in checkpoint["channel_values"].items()
    }
    return stub._replace(checkpoint=checkpoint, pending_writes=list(_unbundle(serde, stub, reader)))


def thread_of(stub: CheckpointTuple) -> str:
    return str(stub.config["configurable"]["thread_id"])


def _unbundle(
    serde: SerializerProtocol, stub: CheckpointTuple, reader: SnapshotReader
) -> Iterator[PendingWrite]:
    for task_id, channel, value in stub.pending_writes or ():
        if channel != BUNDLE:
            yield task_id, channel, value
            continue
        base_id, stored = value
        base = reader.read(thread_of(stub), base_id).data if base_id else None
        for name, typed in ormsgpack.unpackb(decompress(stored, base)):
            yield task_id, name, serde.loads_typed(typed)
