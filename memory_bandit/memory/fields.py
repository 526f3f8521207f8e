"""What a note may hold, checked once on its way into a log."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, date
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict

from memory_bandit.errors import InputError, Refusal, closest
from memory_bandit.memory.dates import read_time
from memory_bandit.memory.note import (
    ASSISTANT,
    FIRST_NUMBER,
    MAX_SPEAKER,
    MAX_TEXT,
    MAX_TITLE,
    USER,
    Kind,
    Note,
    StartingNote,
    id_of,
    note_id,
    number_after,
    stamp,
    well_formed,
)
from memory_bandit.memory.note_set import NoteChange, NoteSet

MAX_LISTED = 1000  # keywords or pieces of evidence
_LINES_COMPARED = 300


def _canonical_id(value: object) -> str:
    if canonical := note_id(value):
        return canonical
    raise ValueError("not a note's id, such as memory:1000")


def _iso_time(text: str) -> str:
    """Spell a time one way, so that times sort as text. One without a zone is taken as UTC."""
    time = read_time(text)
    try:
        return stamp(time if time.tzinfo else time.replace(tzinfo=UTC))
    except OverflowError as error:
        raise ValueError(error) from None


def as_speaker(name: str) -> str:
    """Normalize a speaker. `user` and `assistant` match in any case; other names keep theirs."""
    plain = unicodedata.normalize("NFKC", name).strip()
    role = plain.lower().removesuffix(".")
    return role if role in (USER, ASSISTANT) else plain


def _iso_day(text: str) -> str:
    return read_time(text).date().isoformat()


def _as_text(value: object) -> object:
    return value.isoformat() if isinstance(value, date) else value


def _cleaned(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value


def _listed(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [word.strip() for word in re.split("[,、;]", value) if word.strip()]


_CLEAN = BeforeValidator(_cleaned)
_LISTED = BeforeValidator(_listed)
_Short = Annotated[str, Field(max_length=1000), _CLEAN]
_Count = Annotated[int, Field(ge=0, lt=2**62)]
_Time = Annotated[str, AfterValidator(_iso_time), BeforeValidator(_as_text)]
_Day = Annotated[str, AfterValidator(_iso_day), BeforeValidator(_as_text)]
_Id = Annotated[str, BeforeValidator(_canonical_id)]


@with_config(ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False))
class _Fields(TypedDict, total=False):
    title: Annotated[str, Field(max_length=MAX_TITLE), _CLEAN]
    text: Annotated[str, Field(max_length=MAX_TEXT), _CLEAN]
    source_id: _Short
    created_at: _Time
    updated_at: _Time
    access_count: Annotated[float, Field(ge=0)]
    read_only: bool
    keywords: Annotated[list[_Short], Field(max_length=MAX_LISTED), _LISTED]
    kind: Kind
    subject: _Short
    predicate: _Short
    object: _Short
    poignancy: Annotated[int, Field(ge=1, le=10)]
    turn: _Count
    expiry: _Count
    depth: _Count
    evidence: Annotated[list[_Id], Field(max_length=MAX_LISTED), _LISTED]
    superseded_by: _Id
    speaker: Annotated[
        str, Field(min_length=1, max_length=MAX_SPEAKER), _CLEAN, AfterValidator(as_speaker)
    ]
    valid_until: _Day
    pinned: bool
    quote: _Short


_FIELDS = TypeAdapter(_Fields)


def checked_fields(given: Mapping[str, Any]) -> NoteChange:
    """Validate a note's fields other than its id, and return them without defaults."""
    try:
        fields = _FIELDS.validate_python({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from None
    defaults = Note._field_defaults
    return {k: v for k, v in fields.items() if k not in defaults or v not in (defaults[k], [])}


def checked_update(given: Mapping[str, Any]) -> NoteChange:
    """Validate changes to a note. Defaults are kept, and None puts a field back to its default."""
    for name in given.keys() - _Fields.__annotations__.keys():
        nearest = closest(name, _Fields.__annotations__)
        raise InputError(f"A note has no field {name!r} to change; the nearest is {nearest!r}.")
    checked = checked_fields(given)
    return {name: checked.get(name, Note._field_defaults.get(name, "")) for name in given}


def starting_fields(notes: Sequence[StartingNote], note_set: NoteSet) -> list[NoteChange]:
    named = [note.number for note in notes if note.number is not None]
    taken = set(named)
    if len(taken) < len(named) or any(id_of(number) in note_set.slots for number in named):
        twice = next(n for n in named if named.count(n) > 1 or id_of(n) in note_set.slots)
        raise InputError(f"Two starting notes have the number {twice}.")
    if min(named, default=FIRST_NUMBER) < 0 or max(named, default=0) >= 10**9:
        raise InputError(f"A starting note's number is 0 to {10**9 - 1}.")
    entries, free = [], note_set.next_number
    for note in notes:
        while note.number is None and free in taken:
            free = number_after(free)
        number = free if note.number is None else note.number
        taken.add(number)
        try:
            entries.append({"id": id_of(number), **checked_fields(vars(note) | {"number": None})})
        except InputError as error:
            raise InputError(f"Starting note {note.title[:60]!r}: {error}") from None
    return entries


def refuse_if_too_long(title: str, text: str) -> None:
    _check_lengths(len(title), len(text))


def check_edit(note: Note, change: NoteChange) -> None:
    """Refuse a `replace` or an `append`, without building a text that may be huge."""
    if change["op"] == "append":
        return _check_lengths(0, len(note.text) + len(change["text"]))
    old, new = change["old"], change["new"]
    if old not in note.title and old not in note.text:
        lines = [line[:200] for line in note.text.splitlines()[-_LINES_COMPARED:]]
        nearest = get_close_matches(old[:200], lines, n=1, cutoff=0.4)
        raise Refusal("memory.no_match", id=note.id, nearest="".join(nearest))
    growth = len(new) - len(old)
    return _check_lengths(*(len(t) + t.count(old) * growth for t in (note.title, note.text)))


def _check_lengths(title: int, text: int) -> None:
    if title > MAX_TITLE or text > MAX_TEXT:
        raise Refusal("memory.too_long", title=MAX_TITLE, text=MAX_TEXT)
