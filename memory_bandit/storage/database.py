"""The few operations that the rest of the code needs from SQLite or PostgreSQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig
    from langgraph.checkpoint.base import Checkpoint, CheckpointMetadata, CheckpointTuple

Row = tuple[Any, ...]


class Checkpointer(Protocol):
    """What storage and hosting use of the database's LangGraph checkpointer."""

    writes_table: ClassVar[str]
    writes_value_column: ClassVar[str]
    serde: Any

    @property
    def db(self) -> "Database": ...

    def get_tuple(self, config: "RunnableConfig") -> "CheckpointTuple | None": ...

    def put(
        self,
        config: "RunnableConfig",
        checkpoint: "Checkpoint",
        metadata: "CheckpointMetadata",
        new_versions: Any,
        history_head: str | None = None,
    ) -> "RunnableConfig": ...

    def put_writes(self, config: "RunnableConfig", writes: Any, task_id: str) -> None: ...

    def get_next_version(self, current: Any, channel: None) -> Any: ...

    def delete_thread(self, thread_id: str) -> None: ...

    def stubs(self, config: "RunnableConfig | None", **search: Any) -> "list[CheckpointTuple]": ...

    def put_stub(
        self, config: "RunnableConfig", stub: "Checkpoint", metadata: "CheckpointMetadata"
    ) -> "RunnableConfig": ...

    def forget_tips(self) -> None: ...


class Database(Protocol):
    """SQL is written once, with `?` placeholders, in the subset that both databases share.

    Every method is safe to call from any thread, and raises only `StorageError`.
    """

    dialect: Literal["sqlite", "postgres"]
    location: str  # safe to show: it never holds a password
    derived_folder: Path  # this worker's place for files that can be rebuilt

    @property
    def read_only(self) -> bool: ...

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]: ...

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run one statement, committed at once outside a transaction; the rows it changed."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self, serialize_on: str | None = None) -> AbstractContextManager[None]:
        """Open a transaction, which may nest.

        Those with one `serialize_on` key run one after another.
        """

    def durably(self) -> AbstractContextManager[None]:
        """Make what is written within, and all before it, outlast a power loss."""

    def lock_thread(self, thread_id: str) -> AbstractContextManager[None]:
        """Take the thread's lock, or raise `ThreadBusyError` at once.

        It may be left on another OS thread than it was entered on, and ends with the process.
        """

    def checkpointer(self) -> Checkpointer: ...

    def table_names(self) -> set[str]: ...

    def size(self) -> int:
        """Return the bytes that the database takes on disk."""

    def reclaim_space(self) -> None:
        """Return the room of deleted rows back to the disk. Not inside a transaction."""

    def wipe_free_space(self) -> None:
        """Leave no trace of deleted or rewritten rows, as far as the database allows."""

    def close(self) -> None: ...
