"""The few operations that the rest of the code needs from SQLite or PostgreSQL."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:
    from memory_bandit.storage.checkpoints.saver import Saver

Row = tuple[Any, ...]


class Database(Protocol):
    """SQL is written once, with `?` placeholders, in the subset that both databases share.

    Every method is safe to call from any thread, and raises only `StorageError`.
    """

    dialect: Literal["sqlite", "postgres"]
    location: str  # safe to show: it never holds a password
    derived_folder: Path  # this worker's place for files that can be rebuilt

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]: ...

    def execute(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run one statement, committed at once outside a transaction; the rows it changed."""

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...

    def transaction(self, serialize_on: str | None = None) -> AbstractContextManager[None]:
        """All or nothing; may nest. Those with one `serialize_on` key run one after another."""

    def durably(self) -> AbstractContextManager[None]:
        """What is written within, and all before it, outlasts a power loss."""

    def lock_thread(self, thread_id: str) -> AbstractContextManager[None]:
        """Be the thread's only runner, or raise `ThreadBusyError` at once.

        It may be left on another OS thread than it was entered on, and ends with the process.
        """

    def checkpointer(self) -> "Saver": ...

    def table_names(self) -> set[str]: ...

    def size(self) -> int:
        """The bytes that the database takes on disk."""

    def reclaim_space(self) -> None:
        """Give the room of deleted rows back to the disk. Not inside a transaction."""

    def wipe_free_space(self) -> None:
        """Leave no trace of deleted or rewritten rows, as far as the database allows."""

    def close(self) -> None: ...
