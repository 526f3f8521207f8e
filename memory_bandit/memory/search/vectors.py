"""Notes as vectors: cut into pieces, embedded when first needed, cached by model and text."""

import threading
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from memory_bandit.errors import ModelError
from memory_bandit.memory.note import Note, digest
from memory_bandit.memory.note_set import Follower, NoteSet
from memory_bandit.memory.progress import OnProgress, no_progress
from memory_bandit.memory.search.derived_files import DerivedFile
from memory_bandit.models.embeddings import Embedder, Matrix, Role

# In UTF-8 bytes, which track tokens across scripts: about what a 256-token model reads.
PIECE_BYTES = 900
BATCH = 100
_LOADED_AT_ONCE = 5000
_FREE = -1
_QUERIES_KEPT = 256
_SCHEMA = "CREATE TABLE vectors (key INTEGER UNIQUE NOT NULL, vector BLOB NOT NULL, note TEXT)"
_UPGRADE = "ALTER TABLE vectors ADD COLUMN note TEXT"
_BREAKS = (("\n", ". ", "! ", "? ", "。", "！", "？"), (" ", "、"))  # the better ones first


class StaleVectorsError(ModelError):
    """The model behind a name has changed its size."""


def pieces(note: Note) -> list[str]:
    """Split a note into runs of whole sentences, each under the title.

    Appending changes only the last.
    """
    if len(note.text.encode()) <= PIECE_BYTES:
        return [f"{note.title}\n{note.text}".strip() or note.id]
    parts, start = [], 0
    while start < len(note.text):
        part = note.text[start : start + PIECE_BYTES].encode()[:PIECE_BYTES].decode(errors="ignore")
        if start + len(part) < len(note.text):
            part = _up_to_a_break(part)
        parts.append(part)
        start += len(part)
    return [f"{note.title}\n{part}".strip() or note.id for part in parts]


def _up_to_a_break(text: str) -> str:
    for marks in _BREAKS:
        if end := max(text.rfind(mark, len(text) // 2) for mark in marks) + 1:
            return text[:end]
    return text


class VectorCache:
    """One model's vectors. It holds digests of the texts, not the texts.

    Each vector names the note that it was made from, so that it can be erased with that.
    """

    def __init__(self, folder: Path, embedder: Embedder) -> None:
        self.embedder = embedder
        name = f"{digest(embedder.name) % 2**64:016x}.sqlite"
        self._file = DerivedFile(folder / "vectors" / name, 2, _SCHEMA, _UPGRADE)
        self._lock = threading.Lock()
        self._embedded_query = cached(LRUCache(_QUERIES_KEPT), digest, threading.Lock())(
            lambda text: embedder.embed([text], "query").ravel()
        )

    def vectors(
        self,
        texts: Sequence[str],
        role: Role,
        report: Callable[[int], None] = lambda _: None,
        note_at: Callable[[int], str | None] = lambda place: None,
    ) -> Matrix:
        """Embed texts as unit vectors.

        Each batch is saved as it arrives, so a failure wastes none.
        """
        keys = [digest(role, text) for text in texts]
        found = self._guarded(lambda: self._load(keys))
        missing = list({key: place for place, key in enumerate(keys) if key not in found}.values())
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            embedded = self.embedder.embed([texts[place] for place in batch], role)
            made = zip(batch, map(np.ndarray.tobytes, embedded), strict=True)
            found |= self._store([(keys[place], one, note_at(place)) for place, one in made])
            report(len(found) - 1)  # the caller reports the end
        if len(set(map(len, found.values()))) > 1:
            raise StaleVectorsError
        joined = b"".join([found[key] for key in keys])
        return np.frombuffer(joined, dtype=np.float32).reshape(len(keys), -1)

    def query_vector(self, text: str) -> Matrix:
        """Embed a query.

        It is cached only in memory, so that what people ask leaves no trace in a file.
        """
        return self._embedded_query(text)

    def discard(self) -> None:
        with self._lock:
            self._embedded_query.cache_clear()
            self._file.discard()

    def _load(self, keys: Sequence[int]) -> dict[int, bytes]:
        return dict(self._file.look_up("SELECT key, vector FROM vectors", keys))

    def _store(self, new: list[tuple[int, bytes, str | None]]) -> dict[int, bytes]:
        def insert() -> dict[int, bytes]:
            with self._file.connection as connection:
                connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", new)
            return {key: vector for key, vector, _ in new}

        return self._guarded(insert)

    def _guarded(self, work: Callable[[], dict[int, bytes]]) -> dict[int, bytes]:
        with self._lock:
            return self._file.recovering(work, forget=lambda: None)


@lru_cache(maxsize=16)
def vector_cache(folder: Path, embedder: Embedder) -> VectorCache:
    return VectorCache(folder, embedder)


class VectorTable(Follower):
    """The pieces of a note set's notes, as rows of one matrix."""

    def __init__(self, note_set: NoteSet, cache: VectorCache, index_name: str) -> None:
        super().__init__(note_set)
        self._index_name = index_name
        self.cache = cache
        self._matrix: Matrix = np.empty((0, 0), dtype=np.float32)
        self._owners = np.empty(0, dtype=np.int64)  # each row's slot on the note set, or _FREE

    def catch_up(self, progress: OnProgress = no_progress) -> None:
        if not self.behind():
            return
        pending, slots = self.pending(), self.note_set.slots
        self._owners[np.isin(self._owners, [slots[key] for key in pending])] = _FREE
        cut = [(slots[key], text) for key, note in pending.items() if note for text in pieces(note)]
        for start in range(0, len(cut), _LOADED_AT_ONCE):
            owners, texts = zip(*cut[start : start + _LOADED_AT_ONCE], strict=True)
            report = partial(_report, progress, start, len(cut))
            vectors = self.cache.vectors(texts, "document", report, partial(self._note_at, owners))
            rows = self._free_rows(len(cut) - start, vectors.shape[1])[: len(texts)]
            self._matrix[rows], self._owners[rows] = vectors, owners
            report(len(texts))
        self.caught_up()

    def _note_at(self, slots: Sequence[int], place: int) -> str:
        return f"{self._index_name} {self.note_set.ids[slots[place]]}"

    def similarities(self, query: Matrix) -> Matrix:
        """Return the cosine of each note's closest piece, by slot."""
        best = np.full(len(self.note_set.ids) + 1, -1, dtype=np.float32)  # free rows go to the last
        if len(self._owners):
            self._check_width(len(query))
            np.maximum.at(best, self._owners, self._matrix @ query)
        return best[:-1]

    def centres(self, ids: Collection[str]) -> Matrix:
        """Return the sum, over these notes, of the mean of each one's pieces."""
        rows = np.flatnonzero(np.isin(self._owners, [self.note_set.slots[key] for key in ids]))
        weights = np.zeros(len(self._owners), dtype=np.float32)
        weights[rows] = 1 / np.bincount(self._owners[rows])[self._owners[rows]]
        return weights @ self._matrix

    def _free_rows(self, needed: int, width: int) -> NDArray[np.intp]:
        if len(self._owners):
            self._check_width(width)
        short = needed - int(np.count_nonzero(self._owners == _FREE))
        if short > 0:
            extra = short + len(self._owners) // 8
            grown = np.zeros((len(self._owners) + extra, width), dtype=np.float32)
            grown[: len(self._owners)] = self._matrix.reshape(len(self._owners), width)
            self._matrix, self._owners = grown, np.append(self._owners, np.full(extra, _FREE))
        return np.flatnonzero(self._owners == _FREE)

    def _check_width(self, width: int) -> None:
        if width != self._matrix.shape[1]:
            raise StaleVectorsError


def _report(progress: OnProgress, before: int, total: int, done: int) -> None:
    progress("embedding", before + done, total)
