"""What a note is."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from hashlib import sha256
from typing import Literal, NamedTuple, get_args

MAX_TITLE = 300  # characters
MAX_TEXT = 100_000
MAX_SPEAKER = 100

FIRST_NUMBER = 1000
RESERVED_NUMBERS = range(9000, 10_000)  # for starting notes that name their number
# A bank numbers its notes from here, out of reach of any thread's starting notes.
FIRST_BANK_NUMBER = 100_000

# The read-only notes that every thread starts with, and the keys of their wording.
HOW_TO_NOTES = {9998: "searching", 9997: "writing", 9995: "unavailable", 9994: "upkeep"}
DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt", ".text")

USER, ASSISTANT = "user", "assistant"  # the speakers that have no name

Kind = Literal["note", "event", "thought", "chat"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_ID = re.compile(r"""[\s\[(<"'`「]*(?:memory[\s:_#-]*){0,2}#?([0-9]{1,12})[\s\])>"'`」.,]*""")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class StartingNote:
    """A note that a thread begins with. Without a `number` it takes the next free one."""

    title: str
    text: str
    number: int | None = None
    read_only: bool = True
    source_id: str | None = None
    keywords: Sequence[str] = ()
    created_at: str | None = None


class Note(NamedTuple):
    """One note as it stands. A tuple, since a process may load 100,000 of them at once."""

    id: str
    title: str
    text: str
    source_id: str | None = None  # what it was called where it was imported from
    created_at: str = ""  # ISO 8601, in UTC
    updated_at: str = ""
    access_count: float = 0
    read_only: bool = False
    keywords: Sequence[str] = ()  # besides those written in the text
    kind: Kind = "note"
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    poignancy: int | None = None  # 1 to 10
    turn: int = 0  # the turn it was made in
    expiry: int | None = None  # the last turn in which it is found
    depth: int = 0
    evidence: Sequence[str] = ()  # ids
    superseded_by: str | None = None  # the id of the note that says what holds now
    speaker: str | None = None  # whose words these are
    valid_until: str | None = None  # the last day on which it holds
    pinned: bool = False  # it is part of the profile

    def has_ended(self, today: date) -> bool:
        return self.valid_until is not None and self.valid_until < today.isoformat()

    def expired(self, turn: int) -> bool:
        return self.expiry is not None and turn > self.expiry


def note_id(value: object) -> str | None:
    """The canonical `memory:N` for any usual spelling of an id, or None if it is not one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        return None
    found = _ID.fullmatch(unicodedata.normalize("NFKC", str(value)[:100]).lower())
    return id_of(int(found[1])) if found else None


def shared_id(value: object, banks: Collection[str]) -> tuple[str, str] | None:
    """The bank and its own id for the note, if the value is such as `handbook:100003`."""
    bank, _, number = str(value)[:300].strip(" []\"'`").rpartition(":")
    key = note_id(number)
    return (bank, key) if key and bank in banks else None


def id_of(number: int) -> str:
    return f"memory:{number}"


def number_of(canonical_id: str) -> int:
    return int(canonical_id.removeprefix("memory:"))


def number_after(number: int) -> int:
    return RESERVED_NUMBERS.stop if number + 1 in RESERVED_NUMBERS else number + 1


def stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


def well_formed(text: str) -> str:
    """The text with lone surrogates, which no file or database takes, replaced."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def digest(*parts: str) -> int:
    """A key for these texts that fits a database integer. Logs hold some, so it cannot change."""
    data = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(sha256(data).digest()[:8], signed=True)
