"""A note on its way in from a file."""

import logging
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from memory_bandit.errors import InputError
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.note import MAX_TEXT, MAX_TITLE, Note, id_of
from memory_bandit.memory.note_set import NoteChange

EXPORT_FORMAT = 3
CONSOLIDATED = "consolidated"  # a key of an exported message, and no field of a note

_OUR_ID = re.compile(r"memory:([0-9]{1,9})")
_OTHER_NAMES = {"tags": "keywords", "date": "created_at", "created": "created_at"}
_KNOWN_NAMES = {*Note._fields, *_OTHER_NAMES, CONSOLIDATED, "format", ""}

log = logging.getLogger(__name__)


class IncomingNote(NamedTuple):
    id: str | None  # the id that it had, if that is one of ours
    fields: NoteChange
    known_by: str | None = None  # its text as earlier releases read it, where that differs
    consolidated: bool = False


def any_case(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower().replace(" ", "_"): value for key, value in record.items()}


def unknown_names(record: Mapping[str, Any]) -> set[str]:
    return any_case(record).keys() - _KNOWN_NAMES


def incoming(record: Mapping[str, Any]) -> IncomingNote:
    """Read one record as a note. Keys match in any letter case, and unknown ones are skipped."""
    given = any_case(record)
    if type(given.get("format")) is int and given["format"] > EXPORT_FORMAT:
        raise InputError("exported by a newer release; upgrade to import it")
    if given.get("text") is None:
        raise InputError(f'"text" is missing; the keys are {", ".join(given)[:200] or "none"}')
    fields = {name: given[name] for name in Note._fields[1:] if given.get(name) is not None}
    for other, name in _OTHER_NAMES.items():
        if name in fields or given.get(other) in (None, ""):
            continue
        if _fits(name, given[other]):
            fields[name] = given[other]
        elif name == "created_at":
            _warn_of_dates(other)
    if "created_at" in fields:
        fields.setdefault("updated_at", fields["created_at"])
    ours = _OUR_ID.fullmatch(str(given.get("id")))
    if not ours and given.get("id") not in (None, ""):
        fields.setdefault("source_id", given["id"])
    return IncomingNote(
        ours and id_of(int(ours[1])),
        checked_fields({"title": "", **fields}),
        consolidated=str(given.get(CONSOLIDATED)).lower() == "true",
    )


@cache  # once, not for each row
def _warn_of_dates(key: str) -> None:
    log.warning(
        '"%s" holds a value that is no date such as 2026-03-04. Such notes are dated today.', key
    )


def _fits(name: str, value: Any) -> bool:
    """Return whether a value suits the field, since a foreign key may mean something else."""
    try:
        return bool(checked_fields({name: value}))
    except InputError:
        return False


def in_parts(record: Mapping[str, Any]) -> list[IncomingNote]:
    """Return one note, or several if the text is longer than a note may be."""
    parts, title = text_parts(record["text"]), str(record["title"])[: MAX_TITLE - 20]
    count = len(parts)
    return [
        incoming({**record, "title": title + f" ({number}/{count})" * (count > 1), "text": part})
        for number, part in enumerate(parts, 1)
    ]


def text_parts(text: str) -> list[str]:
    parts = []
    while len(text) > MAX_TEXT:
        breaks = (text.rfind(mark, MAX_TEXT // 2, MAX_TEXT) for mark in ("\n#", "\n\n", "\n", " "))
        cut = next((place for place in breaks if place > 0), MAX_TEXT)
        parts.append(text[:cut])
        text = text[cut:].lstrip("\n")
    return [*parts, text] if text else parts
