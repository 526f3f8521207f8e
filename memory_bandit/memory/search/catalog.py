"""A note set's current notes as arrays, joined to the word index and the vectors."""

from collections.abc import Callable, Collection
from datetime import date
from functools import lru_cache
from math import nan
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory_bandit.memory.dates import is_bare_date, moment_of
from memory_bandit.memory.note import KINDS, USER, Kind, Note, digest, successors, voice_of
from memory_bandit.memory.note_set import Follower, NoteSet
from memory_bandit.memory.progress import OnProgress, no_progress
from memory_bandit.memory.search.neighbours import SKETCH_BYTES, Scores, closeness
from memory_bandit.memory.search.tokens import only_asks
from memory_bandit.memory.search.vectors import VectorCache, VectorTable
from memory_bandit.memory.search.word_index import Numbers, Postings, WordIndex

_INDEXED_AT_ONCE = 4000
_SPARE_DOCS = 2000  # superseded versions that the index may hold, beyond one for each note
_GONE = 0  # the index numbers its documents from 1
_NEVER = 2**62
_ROW = np.dtype(
    [
        ("doc", "i8"),
        ("length", "i8"),
        ("sketch", f"V{SKETCH_BYTES}"),
        ("wording", "i8"),
        ("kind", "i8"),
        ("expiry", "i8"),
        ("moment", "f8"),
        ("bare_date", "?"),
        ("superseded", "?"),
        ("only_asks", "?"),
        ("last_day", "i8"),
    ]
)

Result = TypeVar("Result")


class Catalog(Follower):
    """A note's place is its rank by age among the notes that are not deleted."""

    def __init__(self, note_set: NoteSet, index_path: Path) -> None:
        super().__init__(note_set)
        self._index = WordIndex(index_path)
        self._vectors: VectorTable | None = None
        self._closeness: Scores | None = None
        self._successors: tuple[Numbers, Numbers] | None = None
        self._ages: Numbers | None = None
        self._name = index_path.stem
        self._forget()

    def _forget(self) -> None:
        self._seen = 0
        self._table = np.zeros(0, _ROW)  # by slot
        self._arrange()

    def catch_up(self, progress: OnProgress = no_progress) -> None:
        self._recovering(lambda: None, progress)

    def note_at(self, place: int) -> Note:
        return self.note_set.notes[self.note_set.ids[self.slots[place]]]

    def place_of(self, key: str) -> int | None:
        if key not in self.note_set.notes:
            return None
        return int(np.searchsorted(self.slots, self.note_set.slots[key]))

    def column(self, name: str) -> NDArray[Any]:
        return self._current[name]

    def allowed(self, kinds: Collection[Kind], turn: int) -> NDArray[np.bool_]:
        of_kind = np.array([kind in kinds for kind in KINDS])
        return np.asarray(of_kind[self._current["kind"]] & (self._current["expiry"] >= turn))

    def successors(self) -> tuple[Numbers, Numbers]:
        """Return the places of superseded notes, and of the notes that now stand for them."""
        if self._successors is None:
            pairs = [
                (old, self.place_of(_latest(self.note_at(old), self.note_set).id))
                for old in np.flatnonzero(self._current["superseded"]).tolist()
            ]
            olds, news = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
            self._successors = olds, news
        return self._successors

    def ages(self) -> Numbers:
        """Return each note's rank by its date, oldest first. An old note may be added late."""
        if self._ages is None:
            order = np.argsort(np.nan_to_num(self._current["moment"]), kind="stable")
            self._ages = np.empty_like(order)
            self._ages[order] = np.arange(len(order))
        return self._ages

    def closeness(self) -> Scores:
        if self._closeness is None:
            sketches = np.frombuffer(self._current["sketch"].tobytes(), np.uint64)
            self._closeness = closeness(sketches.reshape(-1, SKETCH_BYTES // 8), self.lengths)
        return self._closeness

    def with_phrase(self, text: str) -> Numbers:
        """Return the places of the notes that hold a phrase."""
        docs = self._recovering(lambda: self._index.with_phrase(text))
        places = self._places.take(docs, mode="clip")
        return places[places >= 0]

    def with_term(self, term: str) -> Postings:
        """Return postings indexed by note position."""
        docs, counts, titled = self._recovering(lambda: self._index.with_term(term))
        places = self._places.take(docs, mode="clip")
        current = places >= 0
        return Postings(places[current], counts[current], titled[current])

    def vectors(self, cache: VectorCache, progress: OnProgress = no_progress) -> VectorTable:
        if self._vectors is None or self._vectors.cache.embedder.name != cache.embedder.name:
            self._vectors = VectorTable(self.note_set, cache, self._name)
        self._vectors.cache = cache
        self._vectors.catch_up(progress)
        return self._vectors

    def forget_vectors(self) -> None:
        self._vectors = None

    def _recovering(self, work: Callable[[], Result], progress: OnProgress = no_progress) -> Result:
        def up_to_date() -> Result:
            self._index_pending(progress)
            return work()

        return self._index.recovering(up_to_date, self._forget)

    def _index_pending(self, progress: OnProgress) -> None:
        if not self.behind():
            return
        if self._index.size() > 2 * len(self.note_set.notes) + _SPARE_DOCS:
            self._index.discard()
            self._forget()
        pending = self.pending()
        added = np.zeros(len(self.note_set.ids) - len(self._table), _ROW)
        self._table = np.concatenate([self._table, added])
        self._table["doc"][[self.note_set.slots[key] for key in pending]] = _GONE
        notes = list(filter(None, pending.values()))
        for start in range(0, len(notes), _INDEXED_AT_ONCE):
            self._enter(notes[start : start + _INDEXED_AT_ONCE])
            progress("indexing", min(start + _INDEXED_AT_ONCE, len(notes)), len(notes))
        self._arrange()
        self.caught_up()

    def _enter(self, notes: list[Note]) -> None:
        self._table[[self.note_set.slots[note.id] for note in notes]] = [
            (
                *doc,
                wording ^ _voice(note.speaker),
                KINDS.index(note.kind),
                _NEVER if note.expiry is None else note.expiry,
                nan if note.id in self.note_set.undated else moment_of(note.created_at),
                is_bare_date(note.created_at),
                note.superseded_by is not None,
                only_asks(note),
                date.fromisoformat(note.valid_until).toordinal() if note.valid_until else _NEVER,
            )
            for note, (*doc, wording) in zip(notes, self._index.docs_of(notes), strict=True)
        ]

    def _arrange(self) -> None:
        self.slots = np.flatnonzero(self._table["doc"] != _GONE)
        self._current = self._table.take(self.slots)
        self.lengths = self._current["length"]
        self._closeness = None
        self._successors = None
        self._ages = None
        # The spare last entry answers for documents that other processes have added since.
        self._places = np.full(self._current["doc"].max(initial=0) + 2, -1)
        self._places[self._current["doc"]] = np.arange(len(self.slots))


@lru_cache(maxsize=256)
def _voice(speaker: str | None) -> int:
    """Return who said a note. The same words from another person are no copy."""
    return 0 if (voice := voice_of(speaker)) == USER else digest(voice)


def _latest(note: Note, note_set: NoteSet) -> Note:
    return [note, *successors(note, note_set.notes.get)][-1]
