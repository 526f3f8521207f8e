"""Reads and extends the revision logs. Each process keeps what it has already replayed."""

import json
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from time import monotonic
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from memory_bandit.errors import StorageError
from memory_bandit.memory.markup import keywords_of, links_in
from memory_bandit.memory.note import (
    FIRST_BANK_NUMBER,
    FIRST_NUMBER,
    KINDS,
    Kind,
    Note,
    stamp,
    well_formed,
)
from memory_bandit.memory.note_set import Follower, NoteChange, NoteSet, format_of
from memory_bandit.memory.search.catalog import Catalog
from memory_bandit.memory.search.purging import purge_erased
from memory_bandit.storage import note_tables
from memory_bandit.storage.database import Database
from memory_bandit.storage.thread_erasures import rewrites_of


class Backlinks(Follower):
    """Citing a note as evidence counts as linking to it."""

    def __init__(self, note_set: NoteSet) -> None:
        super().__init__(note_set)
        self._targets: dict[str, set[str]] = {}
        self._sources: dict[str, set[str]] = {}

    def to(self, target: str) -> Iterable[str]:
        for source, note in self.pending().items():
            for old in self._targets.pop(source, ()):
                self._sources[old].discard(source)
            if note and (targets := {*links_in(note.text), *note.evidence} - {source}):
                self._targets[source] = targets
                for new in targets:
                    self._sources.setdefault(new, set()).add(source)
        self.caught_up()
        return self._sources.get(target, ())


class Keywords(Follower):
    """A keyword's strength is the number of notes that carry it, counted for each kind."""

    def __init__(self, note_set: NoteSet) -> None:
        super().__init__(note_set)
        self._carried: dict[str, tuple[Kind, list[str]]] = {}
        self._strength: dict[Kind, Counter[str]] = {kind: Counter() for kind in KINDS}

    def strength(self, kind: Kind) -> Counter[str]:
        for key, note in self.pending().items():
            self._recount(key, note)
        self.caught_up()
        return self._strength[kind]

    def _recount(self, key: str, note: Note | None) -> None:
        if key in self._carried:
            kind, words = self._carried.pop(key)
            self._strength[kind].subtract(words)
        if note and (words := keywords_of(note)):
            self._carried[key] = (note.kind, words)
            self._strength[note.kind].update(words)


LOGS_KEPT = 128  # each may hold its index open, which takes three files
SWEEP_SECONDS = 3600
PURGE_SECONDS = 60


class Log(ABC):
    """The notes at one revision, and what is derived from them. Hold `lock` while using any."""

    first_number: int

    def __init__(self, db: Database, name: str) -> None:
        self.name = name
        self.lock = threading.RLock()
        self._index_path = self.index_path(db)
        self.clear()

    @abstractmethod
    def index_path(self, db: Database) -> Path: ...

    def clear(self) -> None:
        self.head: str | None = None
        self.time = ""
        self.length = 0
        self.note_set = NoteSet(self.first_number)
        self.backlinks = Backlinks(self.note_set)
        self.keywords = Keywords(self.note_set)
        self.catalog = Catalog(self.note_set, self._index_path)

    def replay(self, revision: str, time: str, change: str) -> None:
        try:
            self.note_set.apply(json.loads(change), time)
        except BaseException as error:
            self.clear()  # half a change must not outlive an error or a Ctrl-C
            if isinstance(error, ValueError | LookupError | TypeError | AttributeError):
                raise StorageError(f"The notes of {self.name} are damaged: {error!r}") from error
            raise
        self.head, self.time = revision, time
        self.length += 1


class ThreadLog(Log):
    """A thread's revisions form a tree: an older head starts a new branch."""

    first_number = FIRST_NUMBER
    _rewrites = 0

    def index_path(self, db: Database) -> Path:
        return note_tables.thread_index_path(db, self.name)

    def move_to(self, db: Database, head: str | None) -> None:
        if head and (rewrites := rewrites_of(db, self.name)) != self._rewrites:
            self._rewrites = rewrites
            self.clear()  # another process may have erased a note under this very head
        if head == self.head:
            return
        chain = note_tables.read_chain(db, self.name, head, after=self.head) if head else []
        if head and not (chain and chain[0][1] in (None, self.head)):
            raise StorageError(f"The notes of thread {self.name} are missing from {db.location}.")
        if not chain or chain[0][1] is None:
            self.clear()
        for revision, _, time, change in chain:
            self.replay(revision, time, change)

    def insert(self, db: Database, change: NoteChange, revision: str = "") -> tuple[str, str, str]:
        """Store a child of the head, unless it is there already. Returns what `replay` takes."""
        text, time = _encoded(change), stamp(datetime.now(UTC))
        revision = revision or _revision_id(self.head, text)
        db.execute(note_tables.ADD_REVISION, (self.name, revision, self.head, time, text))
        return revision, time, text

    def receipt_id(self, bank: str, change: NoteChange) -> str:
        """Return the revision that follows this head once the bank has taken this change."""
        return _revision_id(self.head, _encoded(change | {"bank": bank}))

    def stored(self, db: Database, revision: str) -> NoteChange | None:
        query = "SELECT change FROM note_revisions WHERE thread_id = ? AND id = ?"
        rows = db.rows(query, (self.name, revision))
        return json.loads(rows[0][0]) if rows else None


class BankLog(Log):
    """A bank's revisions form one line, which every reader follows to its end."""

    first_number = FIRST_BANK_NUMBER

    def index_path(self, db: Database) -> Path:
        return note_tables.bank_index_path(db, self.name)

    def catch_up(self, db: Database) -> None:
        query = """
            SELECT id, made_at, CASE WHEN seq > ? THEN change END FROM bank_revisions
            WHERE bank = ? AND seq >= ? ORDER BY seq
        """
        rows = db.rows(query, (self.length, self.name, self.length))
        if self.head and not (rows and rows.pop(0)[:2] == (self.head, self.time)):
            self.clear()  # what was replayed has been rolled back, dropped, or restored over
            rows = db.rows(query, (0, self.name, 0))
        for row in rows:
            self.replay(*row)

    def append(self, db: Database, changes: Sequence[NoteChange]) -> None:
        """Call it caught up, in a transaction that is serialized on this bank."""
        rows, revision, time = [], self.head, stamp(datetime.now(UTC))
        for seq, text in enumerate(map(_encoded, changes), self.length + 1):
            revision = _revision_id(revision, text)
            rows.append((self.name, seq, revision, time, text))
        db.execute_many(
            "INSERT INTO bank_revisions (bank, seq, id, made_at, change) VALUES (?, ?, ?, ?, ?)",
            rows,
        )


AnyLog = TypeVar("AnyLog", bound=Log)

_LOGS: LRUCache[tuple[Database, type, str], Log] = LRUCache(LOGS_KEPT)
_LOGS_LOCK = threading.Lock()
_NEXT_SWEEP: WeakKeyDictionary[Database, float] = WeakKeyDictionary()
_NEXT_PURGE: WeakKeyDictionary[Database, float] = WeakKeyDictionary()


def forget_logs(db: Database) -> None:
    """Drop the cached note logs, which may hold erased text and keep removed index files open."""
    with _LOGS_LOCK:
        for key in [key for key in _LOGS if key[0] is db]:
            del _LOGS[key]


def cached_log(kind: type[AnyLog], db: Database, name: str) -> AnyLog:
    if monotonic() >= _NEXT_SWEEP.get(db, 0):
        _NEXT_SWEEP[db] = monotonic() + SWEEP_SECONDS
        note_tables.remove_orphaned_indexes(db)
    if monotonic() >= _NEXT_PURGE.get(db, 0):
        _NEXT_PURGE[db] = monotonic() + PURGE_SECONDS
        if purge_erased(db):
            forget_logs(db)
    with _LOGS_LOCK:
        if (key := (db, kind, name)) not in _LOGS:
            _LOGS[key] = kind(db, name)
        return cast("AnyLog", _LOGS[key])


def _encoded(change: NoteChange) -> str:
    stamped = {"format": format_of(change), **change}
    text = json.dumps(stamped, ensure_ascii=False, separators=(",", ":"))
    return well_formed(text)


def _revision_id(parent: str | None, change: str) -> str:
    return sha256(f"{parent}\n{change}".encode()).hexdigest()[:24]
