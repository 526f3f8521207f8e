"""Reads a thread's record from its ledger, and remembers how far it has read."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from cachetools import LRUCache

from memory_bandit.rules.reading import RecordReader
from memory_bandit.rules.record import Record
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import events_after
from memory_bandit.tools.calling import recorded_arguments
from memory_bandit.tools.tool import Toolbox
from memory_bandit.tools.view import View

T = TypeVar("T")

_CHARACTERS_REMEMBERED = 100_000_000
_LEAST_SIZE = _CHARACTERS_REMEMBERED // 1000  # so at most 1,000 threads are remembered


@dataclass
class _Reading:
    """A head is a hash of the whole ledger before it, so only erasing makes a reading wrong."""

    rewrites: int
    reader: RecordReader | None = None
    head: str | None = None
    characters: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_readings: LRUCache[tuple[str, str, Toolbox], _Reading] = LRUCache(
    _CHARACTERS_REMEMBERED, getsizeof=lambda reading: max(reading.characters, _LEAST_SIZE)
)
_lock = threading.Lock()


def reader_for(toolbox: Toolbox) -> RecordReader:
    built_in = {name for name, tool in toolbox.tools.items() if not tool.external}
    return RecordReader(partial(recorded_arguments, toolbox), built_in)


def record_at(
    db: Database, thread_id: str, head: str, toolbox: Toolbox, rewrites: int = 0
) -> Record:
    """Return the record up to `head`. It grows when a later head is read."""
    key = db.location, thread_id, toolbox
    with _lock:
        reading = _readings.get(key)
    if reading is None or reading.rewrites != rewrites:
        reading = _Reading(rewrites)
    with reading.lock:
        if reading.reader is None or reading.head != head:
            events, continues = events_after(db, thread_id, reading.head, head)
            if reading.reader is None or not continues:
                reading.reader = reader_for(toolbox)
                reading.characters = 0
            reading.head = None  # an interruption must not leave half of the events counted
            texts = reading.reader.record.texts
            known = len(texts)
            for event in events:
                reading.reader.read(event)
            reading.characters += sum(len(one.text) + len(one.asked) for one in texts[known:])
            reading.head = head
            with _lock, suppress(ValueError):  # larger than the whole cache
                _readings[key] = reading
        return reading.reader.record


class LazyCopies(Sequence[T]):
    """A list of the record, for a `View`. It is read when first used, and gives out copies."""

    def __init__(self, read: Callable[[], list[T]], copied: Callable[[T], T] = deepcopy) -> None:
        self._read, self._copied = read, copied

    def through(self, change: Callable[[T], T]) -> "LazyCopies[T]":
        return LazyCopies(self._read, lambda entry: change(self._copied(entry)))

    @cached_property
    def _as_first_read(self) -> tuple[list[T], int]:
        entries = self._read()
        return entries, len(entries)

    def __len__(self) -> int:
        return self._as_first_read[1]

    def __getitem__(self, index: Any) -> Any:
        entries, places = self._as_first_read[0], range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        return self._copied(entries[places])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> Any:
        return tuple, (tuple(self),)


def view_on(read: Callable[[], Record], **fields: Any) -> View:
    """Make a `View` whose past is read from the record when it is first used."""
    return View(
        attempts=LazyCopies(lambda: read().attempts),
        calls=LazyCopies(lambda: read().calls),
        messages=LazyCopies(lambda: read().messages),
        **fields,
    )
