"""The checkpointer of the terminal and the server, layered on LangGraph's SQLite or PostgreSQL one.

LangGraph's saver keeps the order, parents, metadata and pending writes of checkpoints. This layer
moves their contents to compressed snapshots and the history's chain, and adds copying and pruning.
"""

import builtins
import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, cast

from cachetools import LRUCache
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from memory_bandit.common.upstream import NULL_TASK_ID
from memory_bandit.common.waiting import off_loop
from memory_bandit.errors import InputError
from memory_bandit.storage.checkpoints import copying, packing, pruning
from memory_bandit.storage.checkpoints.snapshots import (
    Base,
    SnapshotReader,
    as_base,
    write_snapshot,
)
from memory_bandit.storage.database import Database
from memory_bandit.storage.history import Chain, read_history, write_history
from memory_bandit.storage.listings import drop_listing


class ThreadedSaver(BaseCheckpointSaver[str]):
    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await off_loop(self.get_tuple, config)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        found = self.list(config, filter=filter, before=before, limit=limit)
        while saved := await off_loop(lambda: next(found, None)):
            yield saved

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await off_loop(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await off_loop(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await off_loop(self.delete_thread, thread_id)

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await off_loop(self.delete_for_runs, run_ids)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await off_loop(self.copy_thread, source_thread_id, target_thread_id)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await off_loop(self.prune, thread_ids, strategy=strategy)


THREADS_REMEMBERED = 128


class LastCheckpoint(NamedTuple):
    """The checkpoint that a thread was last seen at, which its next one will resemble."""

    checkpoint_id: str
    base: Base
    channels: dict[str, packing.Serialized]
    history: Chain


class Saver(ThreadedSaver):
    """Goes before LangGraph's saver among a subclass's bases."""

    writes_table: ClassVar[str]
    writes_value_column: ClassVar[str]

    # The stock versions read stubs; the generic one reads through `get_tuple`.
    get_delta_channel_history = BaseCheckpointSaver.get_delta_channel_history

    def __init__(self, db: Database, connection: Any) -> None:
        super().__init__(connection)  # type: ignore[call-arg]  # the stock saver's signature
        self.db = db
        self._tips: LRUCache[str, LastCheckpoint] = LRUCache(THREADS_REMEMBERED)
        self._tips_lock = threading.Lock()

    def writing(self, thread_id: str) -> AbstractContextManager[None]:
        """Return the transaction that a step of the thread is saved in."""
        return self.db.transaction()

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        stub = super().get_tuple(config)
        if stub is None:
            return None
        reader, thread_id = SnapshotReader(self.db), packing.thread_of(stub)
        snapshot = reader.read(thread_id, packing.snapshot_id(stub))
        with self._tips_lock:
            tip = self._tips.get(thread_id)
        whole, history = self._whole(stub, reader, tip.history if tip else Chain())
        self._remember(
            thread_id, LastCheckpoint(stub.checkpoint["id"], as_base(snapshot), {}, history)
        )
        return whole

    def _whole(
        self, stub: CheckpointTuple, reader: SnapshotReader, known: Chain
    ) -> tuple[CheckpointTuple, Chain]:
        whole = packing.unpack(self.serde, stub, reader)
        if (head := packing.history_head(stub)) is None:
            return whole, Chain()
        history = read_history(self.db, packing.thread_of(stub), head, known)
        whole.checkpoint["channel_values"]["history"] = [*history.items]
        return whole, history

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        reader, history = SnapshotReader(self.db), Chain()
        for stub in self.stubs(config, filter=filter, before=before, limit=limit):
            whole, history = self._whole(stub, reader, history)
            yield whole

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
        history_head: str | None = None,
    ) -> RunnableConfig:
        """Save a checkpoint. `history_head` stands in for a history that is stored already."""
        thread_id = str(config["configurable"]["thread_id"])
        tip = self._tip(thread_id, config)
        checkpoint, items = packing.split_history(checkpoint)
        history = tip.history if tip else Chain()
        known = tip.channels if tip else {}
        unchanged = {name: known[name] for name in known.keys() - new_versions.keys()}
        channels = packing.serialize_channels(self.serde, checkpoint, unchanged)
        data = packing.pack_checkpoint(checkpoint, channels)
        if _ends_a_turn(checkpoint, metadata, new_versions):
            turn = checkpoint["channel_values"]["turn_end"]
            metadata = cast("CheckpointMetadata", {**metadata, "turn_end": turn})
        with self.writing(thread_id):
            snapshot, base = write_snapshot(self.db, thread_id, data, tip.base if tip else None)
            if items is not None and items is not history.items:
                history = write_history(self.db, thread_id, items, history)
            head = history_head if items is None else history.head
            saved = self.put_stub(
                config, packing.stub_checkpoint(checkpoint, snapshot, head), metadata
            )
        self._remember(thread_id, LastCheckpoint(checkpoint["id"], base, channels, history))
        return saved

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[packing.Write],
        task_id: str,
        task_path: str = "",
    ) -> None:
        thread_id = str(config["configurable"]["thread_id"])
        # Errors, interrupts and their answers keep rows of their own, which later ones replace.
        # The input's writes come in several calls, so they cannot be one bundle either.
        ordinary = [write for write in writes if write[0] not in WRITES_IDX_MAP]
        if ordinary and task_id != NULL_TASK_ID:
            tip = self._tip(thread_id, config)
            bundle = packing.bundle_writes(self.serde, ordinary, tip.base if tip else None)
            writes = [bundle, *(write for write in writes if write[0] in WRITES_IDX_MAP)]
        with self.writing(thread_id):
            super().put_writes(config, writes, task_id, task_path)
            if any(channel in WRITES_IDX_MAP for channel, _ in writes):  # the status has changed
                drop_listing(self.db, thread_id)

    def delete_thread(self, thread_id: str) -> None:
        """Delete a thread's checkpoints, ledger, notes and record."""
        pruning.delete_thread(self, str(thread_id))

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        for run_id in run_ids:
            pruning.delete_run(self, str(run_id))

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """Copy a thread's checkpoints, ledger, notes and record."""
        copying.duplicate_thread(self, str(source_thread_id), str(target_thread_id))

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        """Drop old checkpoints. `keep_latest` also keeps the turn ends, which forks start from."""
        if strategy not in {"keep_latest", "delete", "delete_all"}:
            raise InputError(f"Unknown prune strategy {strategy!r}: use keep_latest or delete.")
        drop = pruning.prune_thread if strategy == "keep_latest" else pruning.delete_thread
        for thread_id in thread_ids:
            drop(self, str(thread_id))

    def stubs(self, config: RunnableConfig | None, **search: Any) -> builtins.list[CheckpointTuple]:
        """List stubs, newest first.

        All are read at once, as the stock `list` locks while it yields.
        """
        return builtins.list(super().list(config, **search))

    def put_stub(
        self, config: RunnableConfig, stub: Checkpoint, metadata: CheckpointMetadata
    ) -> RunnableConfig:
        return super().put(config, stub, metadata, {})

    def forget_tips(self) -> None:
        with self._tips_lock:
            self._tips.clear()

    def _tip(self, thread_id: str, config: RunnableConfig) -> LastCheckpoint | None:
        with self._tips_lock:  # reading reorders the cache
            tip = self._tips.get(thread_id)
        return (
            tip
            if tip and tip.checkpoint_id == config["configurable"].get("checkpoint_id")
            else None
        )

    def _remember(self, thread_id: str, tip: LastCheckpoint) -> None:
        with self._tips_lock:
            self._tips[thread_id] = tip


def _ends_a_turn(
    checkpoint: Checkpoint, metadata: CheckpointMetadata, new: ChannelVersions
) -> bool:
    if "turn_end" not in checkpoint["channel_values"]:
        return False
    # Studio's copy of a checkpoint changes nothing, but takes its place on the new branch.
    versions = checkpoint["channel_versions"]
    copied = metadata.get("source") == "fork" and versions["turn_end"] == max(versions.values())
    return "turn_end" in new or copied
