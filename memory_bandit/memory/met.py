"""The notes that a thread is shown or writes, as its events record them for erasing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from memory_bandit.memory.note import FIRST_BANK_NUMBER, Note, id_of, number_of
from memory_bandit.storage.erasures import NoteLog

# Set around a tool of the author's, so that what it reads through `Bank` is recorded too.
in_a_tool = ContextVar["NotesMet | None"]("in_a_tool", default=None)


@dataclass
class NotesMet:
    """Holds ids as the thread knows them: `memory:1000`, or `handbook:100003` in another bank."""

    bank: str | None = None  # the thread's
    in_this_run: dict[str, Note] = field(default_factory=dict)  # all that were shown
    _shown: dict[str, None] = field(default_factory=dict)
    _written: dict[str, None] = field(default_factory=dict)

    def show(self, note: Note, bank: str | None) -> None:
        key = self._as_known(note.id, bank)
        self._shown[key], self.in_this_run[key] = None, note

    def write(self, key: str, bank: str | None) -> None:
        self._written[self._as_known(key, bank)] = None

    def take(self) -> dict[str, list[str]]:
        """Return the keys for an event, and start afresh."""
        ids = {"notes_shown": [*self._shown], "notes_written": [*self._written]}
        self._shown, self._written = {}, {}
        return {key: own for key, own in ids.items() if own}

    @contextmanager
    def listening(self) -> Iterator[None]:
        token = in_a_tool.set(self)
        try:
            yield
        finally:
            in_a_tool.reset(token)

    def _as_known(self, key: str, bank: str | None) -> str:
        is_elsewhere = bank not in (None, self.bank) and key.startswith("memory:")
        return f"{bank}:{number_of(key)}" if is_elsewhere else key


def home_of(known_id: str, thread: str, bank: str | None) -> tuple[NoteLog, str]:
    """Return the log that holds a note which a thread knows by this id, and its id there."""
    name, _, number = known_id.rpartition(":")
    if name == "memory" and not (bank and int(number) >= FIRST_BANK_NUMBER):
        return NoteLog("thread", thread), known_id
    return NoteLog("bank", bank if bank and name == "memory" else name), id_of(int(number))
