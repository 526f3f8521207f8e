"""Import and export. What one writes, the other reads back with every field and link."""

import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memory_bandit.errors import InputError, ModelError
from memory_bandit.memory.markup import relinked
from memory_bandit.memory.note import (
    RESERVED_NUMBERS,
    Note,
    digest,
    id_of,
    number_after,
    number_of,
)
from memory_bandit.memory.progress import Progress, no_progress
from memory_bandit.memory.reading import EXPORT_FORMAT, Draft
from memory_bandit.memory.shelf import Change, Shelf
from memory_bandit.memory.store import Memory

_NOTES_A_CHANGE = 1000

log = logging.getLogger(__name__)


class Imported(NamedTuple):
    added: int
    skipped: int  # as they were there already


def exported(note: Note) -> dict[str, Any]:
    lists = {"keywords": list(note.keywords), "evidence": list(note.evidence)}
    return {**note._asdict(), **lists, "format": EXPORT_FORMAT}


def latest_first(memory: Memory) -> list[Note]:
    return sorted(memory.notes(), key=lambda note: note.updated_at)[::-1]


def write_json_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    try:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def import_drafts(memory: Memory, drafts: Sequence[Draft]) -> Imported:
    """Add those that are new, all or nothing. No note is ever overwritten."""
    changes = memory.cursor.write_all(lambda shelf: _plan(memory, shelf, drafts))
    added = sum(len(change["notes"]) for change in changes)
    return Imported(added, len(drafts) - added)


def index_imported(memory: Memory, progress: Progress = no_progress) -> None:
    """The import has succeeded by now, so an embedder's failure is only a warning."""
    try:
        memory.search.prepare(progress)
    except ModelError as error:
        log.warning("The notes are imported, but not all are embedded yet. %s", error)


def _plan(memory: Memory, shelf: Shelf, drafts: Sequence[Draft]) -> list[Change]:
    keys = [_digest(draft) for draft in drafts]
    by_key = dict(zip(keys, drafts, strict=True))
    ids = _already_there(memory, shelf, by_key)
    new = {key: draft for key, draft in by_key.items() if key not in ids}
    ids |= _numbered(shelf, new)
    pairs = ((draft.id, ids[key]) for key, draft in zip(keys, drafts, strict=True))
    moved = {old: now for old, now in pairs if old and old != now}
    notes = [_stored(draft, ids[key], moved) for key, draft in new.items()]
    digests = list(new)
    batches = (slice(at, at + _NOTES_A_CHANGE) for at in range(0, len(notes), _NOTES_A_CHANGE))
    return [{"op": "add", "notes": notes[some], "digests": digests[some]} for some in batches]


def _digest(draft: Draft) -> int:
    """Entries that say the same are still two notes if their ids differ."""
    fields = draft.fields
    return digest(draft.id or "", fields.get("source_id", ""), fields["title"], fields["text"])


def _already_there(memory: Memory, shelf: Shelf, drafts: dict[int, Draft]) -> dict[int, str]:
    """The ids of entries imported before, edited since or not, and of our own notes come back."""
    ids = {key: shelf.imported[key] for key in drafts if shelf.imported.get(key) in shelf.notes}
    current = {note.id: (note.title, note.text) for note in memory.notes()}
    for key, (given, fields) in drafts.items():
        if given and current.get(given) == (fields["title"], fields["text"]):
            ids[key] = given
    return ids


def _numbered(shelf: Shelf, drafts: dict[int, Draft]) -> dict[int, str]:
    """An id is kept if it lies beyond all that were ever used here. The rest follow those."""
    given = {key: number_of(draft.id) for key, draft in drafts.items() if draft.id}
    free = shelf.next_number
    numbers = {key: n for key, n in given.items() if n >= free and n not in RESERVED_NUMBERS}
    free = max(free, number_after(max(numbers.values(), default=0)))
    for key in drafts:
        if key not in numbers:
            numbers[key], free = free, number_after(free)
    return {key: id_of(number) for key, number in numbers.items()}


def _stored(draft: Draft, new_id: str, moved: dict[str, str]) -> Change:
    fields = {"id": new_id, **draft.fields}
    if draft.id and draft.id != new_id:
        fields.setdefault("source_id", draft.id)
    if moved:
        fields["text"] = relinked(fields["text"], moved)
        if "evidence" in fields:
            fields["evidence"] = [moved.get(cited, cited) for cited in fields["evidence"]]
    return fields
