"""Reads a thread's successful calls from its ledger, and remembers how far it has read."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from memory_bandit.state import Json
from memory_bandit.storable import storable
from memory_bandit.storage.database import Database
from memory_bandit.storage.ledger import events_after
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.rules.call_log import CallLog, PastCall

_THREADS_REMEMBERED = 1000
_CHARACTERS_REMEMBERED = 100_000_000


@dataclass
class _Reading:
    """A head is a hash of the whole ledger before it, so a reading is never wrong, only behind."""

    head: str | None = None
    log: CallLog = field(default_factory=CallLog)
    characters: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_readings: OrderedDict[tuple[str, str, Toolbox], _Reading] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def call_log(db: Database, thread_id: str, head: str, toolbox: Toolbox) -> Iterator[CallLog]:
    """The calls up to `head`. Outside the block, the log may grow."""
    reading = _reading((db.location, thread_id, toolbox))
    with reading.lock:
        if reading.head != head:
            events, continues = events_after(db, thread_id, reading.head, head)
            if not continues:
                reading.log, reading.characters = CallLog(), 0
            reading.head = None  # an interruption must not leave half of the events counted
            for event in events:
                _take(event, reading, toolbox)
            reading.head = head
        yield reading.log


def _reading(key: tuple[str, str, Toolbox]) -> _Reading:
    with _lock:
        if key not in _readings:
            held = sum(one.characters for one in _readings.values())
            while len(_readings) >= _THREADS_REMEMBERED or held > _CHARACTERS_REMEMBERED:
                held -= _readings.popitem(last=False)[1].characters if _readings else held
            _readings[key] = _Reading()
        _readings.move_to_end(key)
        return _readings[key]


def _take(event: Json, reading: _Reading, toolbox: Toolbox) -> None:
    if event["type"] == "turn_start":
        reading.log.begin_turn()
    elif event["type"] == "tool" and event["ok"]:
        args = event["args"]
        with suppress(Exception):  # the tool may have changed, or gone, since the call
            args = storable(toolbox.tools[event["name"]].validate(args))
        reading.log.add(PastCall(event["name"], args, event["result"], event["turn"]))
        reading.characters += len(event["result"]) + len(str(args))


class PastCalls(Sequence[PastCall]):
    """`View.calls`. Nothing is read until it is used."""

    def __init__(self, open_log: Callable[[], Any]) -> None:
        self._open_log = open_log

    @cached_property
    def _read(self) -> tuple[list[PastCall], int]:
        with self._open_log() as log:
            return log.calls, len(log.calls)

    def __len__(self) -> int:
        return self._read[1]

    def __getitem__(self, index: Any) -> Any:
        calls, places = self._read[0], range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        return replace(calls[places], args=deepcopy(calls[places].args))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> Any:
        return tuple, (tuple(self),)
