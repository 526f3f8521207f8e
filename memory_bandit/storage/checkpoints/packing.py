"""How a checkpoint and a task's writes become bytes, and what LangGraph's tables keep of them.

Those tables hold stubs. A stub checkpoint names its snapshot and the head of its history. A stub's
writes are bundles: all that one task wrote, compressed against a snapshot from just before it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

import ormsgpack
from langgraph.checkpoint.base import Checkpoint, CheckpointTuple, PendingWrite
from langgraph.checkpoint.serde.base import SerializerProtocol

from memory_bandit.storage.checkpoints.snapshots import Base, SnapshotReader
from memory_bandit.storage.compression import compress, decompress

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
