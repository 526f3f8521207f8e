"""A bank of notes, for use from Python."""

from __future__ import annotations

import builtins
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memory_bandit.errors import InputError
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.files.import_export import (
    exported,
    import_notes,
    index_imported,
    latest_first,
    write_json_lines,
)
from memory_bandit.memory.files.reading import read_notes
from memory_bandit.memory.log.position import check_bank_name
from memory_bandit.memory.store import Memory
from memory_bandit.models.embeddings import default_embeddings, load_embedder
from memory_bandit.storage.connect import shared_database

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

Record = dict[str, Any]


class Bank:
    """The lasting memory that threads share under `bank=name`. Safe across threads and processes.

    Notes and hits are dicts with the keys that `mbw memory` prints with `--json`.
    """

    def __init__(
        self, name: str, db: str | Path | None = None, embeddings: str | Embeddings | None = None
    ) -> None:
        check_bank_name(name)
        self.name = name
        self._embedder = load_embedder(default_embeddings() if embeddings is None else embeddings)
        self._db = shared_database(db)

    @property
    def _memory(self) -> Memory:
        return Memory(self._db, thread=None, head=None, bank=self.name, embedder=self._embedder)

    def add(self, title: str, text: str, **fields: Any) -> str:
        """Write a note, with any other fields of an exported one; its id."""
        checked = checked_fields({"title": title or "", "text": text or "", **fields})
        return self._memory.add(**checked)

    def import_from(self, path: str | Path) -> int:
        """Add the notes of a JSON Lines file or a folder, all or nothing; how many were new."""
        added, _ = import_notes(self._memory, read_notes(Path(path)))
        index_imported(self._memory)
        return added

    def export(self, path: str | Path | None = None) -> builtins.list[Record]:
        """Every note, oldest first. With a path, they are also written there as JSON Lines."""
        records = [exported(note) for note in self._memory.notes()]
        if path is not None:
            write_json_lines(Path(path), records)
        return records

    def list(self, top: int | None = None) -> builtins.list[Record]:
        """The notes, last written first."""
        return [exported(note) for note in latest_first(self._memory)[: _checked(top)]]

    def search(self, query: str, *, words: bool = False, top: int = 10) -> builtins.list[Record]:
        """The best hits by meaning and words together, or with `words` by the query language."""
        search = self._memory.search
        _checked(top)
        hits = search.words(query, top) if words else search.semantic(query, top).hits
        return [hit.record() for hit in hits]


def _checked(top: int | None) -> int | None:
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}")
    return top
