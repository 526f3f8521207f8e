"""What a note is."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Literal, NamedTuple, get_args

MAX_TITLE = 300  # characters
MAX_TEXT = 100_000
MAX_SPEAKER = 100
MAX_QUOTE = 1000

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
    """One item of long-term memory.

    Attributes:
        id: `memory:1000` upward in a thread, skipping 9000 to 9999, and `memory:100000` upward in a
            bank. It is never reused, unless the bank is dropped. `9998` and `[memory:9998]` name
            the same note.
        title: At most 300 characters.
        text: At most 100,000 characters.
        source_id: The id or file path that it had before it was imported.
        created_at: When it was written, in UTC.
        updated_at: When it was last edited, in UTC.
        turn: The turn that it was made in.
        superseded_by: The id of the note that makes it outdated.
        valid_until: The last day on which it holds. After that it is marked as ended, ranks like a
            superseded note, and leaves the profile.
        speaker: Whose words it holds.
        pinned: Whether it is part of the profile.
        quote: Of a line of the profile that a model has worded: the speaker's own words for it.
        access_count: A read adds 1, a scheduled read 0.3, and a search hit 0.1. Commands and the
            methods of `Bank` add nothing.
        read_only: Whether the model is kept from editing, superseding and deleting it.
        keywords: Up to 1,000, besides those in the text.
        kind: `note`; `chat` for a message that is kept word for word; or `event` or `thought`, in
            associative memory.
        subject: Of an event or a thought.
        predicate: Of an event or a thought.
        object: Of an event or a thought.
        poignancy: How much an event, a thought or a line of the profile matters, 1 to 10.
        depth: How many reflections lie behind a thought.
        evidence: The ids of the notes that it cites.
        expiry: The last turn in which searches and the model's lists show it.
    """

    id: str
    title: str
    text: str
    source_id: str | None = None
    created_at: str = ""
    updated_at: str = ""
    access_count: float = 0
    read_only: bool = False
    keywords: Sequence[str] = ()
    kind: Kind = "note"
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    poignancy: int | None = None
    turn: int = 0
    expiry: int | None = None
    depth: int = 0
    evidence: Sequence[str] = ()
    superseded_by: str | None = None
    speaker: str | None = None
    valid_until: str | None = None
    pinned: bool = False
    quote: str | None = None

    @property
    def is_a_persons_message(self) -> bool:
        return self.kind == "chat" and self.speaker != ASSISTANT and not self.pinned

    @property
    def is_a_chosen_line(self) -> bool:
        """Whether a model took it from a message, as against a person pinning it."""
        return bool(self.pinned and self.speaker and self.evidence)

    def has_ended(self, today: date) -> bool:
        return self.valid_until is not None and self.valid_until < today.isoformat()

    def expired(self, turn: int) -> bool:
        return self.expiry is not None and turn > self.expiry


@lru_cache(256)
def voice_of(speaker: str | None) -> str:
    """Return what is the same for a speaker however the name is typed."""
    return " ".join(unicodedata.normalize("NFKC", speaker or USER).casefold().split())


def note_id(value: object) -> str | None:
    """Return the canonical `memory:N` for any usual spelling of an id, or None if it is not one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int):
        return None
    found = _ID.fullmatch(unicodedata.normalize("NFKC", str(value)[:100]).lower())
    return id_of(int(found[1])) if found else None


def shared_id(value: object, banks: Collection[str]) -> tuple[str, str] | None:
    """Return the bank and its own id for the note, if the value is such as `handbook:100003`."""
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
    """Return the text with lone surrogates, which no file or database takes, replaced."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def digest(*parts: str) -> int:
    """Return a key for these texts that fits a database integer.

    Logs hold some, so it cannot change.
    """
    data = "\0".join(parts).encode(errors="replace")
    return int.from_bytes(sha256(data).digest()[:8], signed=True)


def successors(note: Note, find: Callable[[str], Note | None]) -> Iterator[Note]:
    """Give the note that has superseded this one, then that note's, and so on."""
    seen = {note.id}  # an import may bring a circle
    while (later := find(note.superseded_by or "")) and later.id not in seen:
        yield (note := later)
        seen.add(note.id)
