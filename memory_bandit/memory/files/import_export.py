"""Import, sync and export. What an export writes, an import reads back with every field."""

import json
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memory_bandit.common.files import private
from memory_bandit.errors import InputError, ModelError
from memory_bandit.memory.files.incoming import CONSOLIDATED, EXPORT_FORMAT, IncomingNote
from memory_bandit.memory.files.reading import TABLE_SUFFIXES
from memory_bandit.memory.markup import relinked
from memory_bandit.memory.note import (
    DOCUMENT_SUFFIXES,
    RESERVED_NUMBERS,
    Note,
    digest,
    id_of,
    number_after,
    number_of,
)
from memory_bandit.memory.note_set import Details, NoteChange, NoteSet, details_of
from memory_bandit.memory.profile import profile_of
from memory_bandit.memory.progress import OnProgress, no_progress
from memory_bandit.memory.store import Memory

_NOTES_A_CHANGE = 1000

log = logging.getLogger(__name__)


class Imported(NamedTuple):
    added: int
    skipped: int  # as they were there already
    updated: int = 0
    deleted: int = 0


def exported(note: Note) -> dict[str, Any]:
    lists = {"keywords": list(note.keywords), "evidence": list(note.evidence)}
    return {**note._asdict(), **lists, "format": EXPORT_FORMAT}


def exported_notes(memory: Memory) -> Iterator[dict[str, Any]]:
    """Export every note. A message that has been judged for the profile is marked."""
    with memory.position.logs() as logs:
        notes, unseen = memory.notes(), {key for one in logs for key in one.note_set.unseen}
    seen = {note.id for note in notes if note.is_a_persons_message} - unseen
    return (exported(note) | ({CONSOLIDATED: True} if note.id in seen else {}) for note in notes)


def exported_profile(memory: Memory) -> list[dict[str, Any]]:
    profile = profile_of(memory)
    return [
        exported(note)
        | {
            "shown": note in profile.shown,
            "sources": [*map(exported, filter(None, map(memory.get, note.evidence)))],
        }
        for note in sorted([*profile.left_out, *profile.shown], key=lambda note: note.created_at)
    ]


def latest_first(memory: Memory) -> list[Note]:
    return sorted(memory.notes(), key=lambda note: note.updated_at)[::-1]


def write_json_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    if path.suffix.lower() in (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES):
        log.warning("An export is JSON Lines. To import it again, end its name with .jsonl.")
    try:
        with open(path, "w", encoding="utf-8", newline="\n", opener=private) as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def import_notes(
    memory: Memory, batch: Sequence[IncomingNote], origin: Path | None = None, sync: bool = False
) -> Imported:
    """Add those that are new, all or nothing. Only with `sync` is any note changed or deleted."""
    place = str(origin.resolve()) if origin else None
    changes = memory.position.write_all(lambda notes: _plan(memory, notes, batch, place, sync))
    added = sum(len(change["notes"]) for change in changes if change["op"] == "add")
    updated, deleted = (sum(one["op"] == op for one in changes) for op in ("update", "delete"))
    return Imported(added, len(batch) - added - updated, updated, deleted)


def index_imported(memory: Memory, progress: OnProgress = no_progress) -> None:
    """Index imported notes.

    The import has succeeded, so an embedder's failure is only a warning.
    """
    try:
        memory.search.prepare(progress)
    except ModelError as error:
        log.warning("The notes are imported, but not all are embedded yet. %s", error)


def _plan(
    memory: Memory, note_set: NoteSet, batch: Sequence[IncomingNote], origin: str | None, sync: bool
) -> list[NoteChange]:
    keys = [_digest(incoming, note_set) for incoming in batch]
    by_key = dict(zip(keys, batch, strict=True))
    there = _already_there(memory, note_set, by_key)
    edited, gone = earlier_versions(note_set, by_key, there, origin) if sync else ({}, [])
    new = {key: one for key, one in by_key.items() if key not in there and key not in edited}
    ids = there | edited | _numbered(note_set, new)
    pairs = ((incoming.id, ids[key]) for key, incoming in zip(keys, batch, strict=True))
    moved = {old: now for old, now in pairs if old and old != now}
    notes = [_stored(incoming, ids[key], moved) for key, incoming in new.items()]
    digests = list(new)
    batches = (slice(at, at + _NOTES_A_CHANGE) for at in range(0, len(notes), _NOTES_A_CHANGE))
    changes: list[NoteChange] = [
        {"op": "add", "notes": notes[some], "digests": digests[some], "origin": origin}
        for some in batches
    ]
    if seen := [ids[key] for key, incoming in new.items() if incoming.consolidated]:
        changes.append({"op": "seen", "ids": seen})
    if not sync:
        return changes
    kept = {key: _stored(by_key[key], target, moved) for key, target in (there | edited).items()}
    return [*changes, *following_changes(note_set, kept, edited, gone, origin)]


def _digest(incoming: IncomingNote, note_set: NoteSet) -> int:
    """Hash an entry.

    Entries that say the same are told apart by their ids, or else by date and speaker.
    """
    fields = incoming.fields
    ids = (incoming.id or "", fields.get("source_id", ""))
    said = (*ids, fields["title"], incoming.known_by or fields["text"])
    occasion, plain = (fields.get("created_at", ""), fields.get("speaker", "")), digest(*said)
    if any(ids) or not any(occasion):
        return plain
    # Earlier releases knew such an entry by its words alone.
    earlier = note_set.entered.get(note_set.imported.get(plain, ""))
    is_that = earlier is not None and earlier.get("created_at", "") == occasion[0]
    return plain if is_that else digest(*said, *occasion)


def _already_there(
    memory: Memory, note_set: NoteSet, batch: dict[int, IncomingNote]
) -> dict[int, str]:
    """Find the entries that were imported before, or are our own notes, with their ids."""
    ids = {
        key: note_set.imported[key] for key in batch if note_set.imported.get(key) in note_set.notes
    }
    notes = memory.notes()
    # A note that was restored from an export is also known by the id that its own source gave it.
    current = {(note.source_id, note.title, note.text): note.id for note in notes if note.source_id}
    current |= {(note.id, note.title, note.text): note.id for note in notes}
    for key, one in batch.items():
        said = (one.id or one.fields.get("source_id"), one.fields["title"], one.fields["text"])
        if said in current and (one.id or key not in ids):
            ids[key] = current[said]
    return ids


def _numbered(note_set: NoteSet, batch: dict[int, IncomingNote]) -> dict[int, str]:
    """Give the notes ids. One is kept if it lies beyond all that were ever used here."""
    given = {key: number_of(incoming.id) for key, incoming in batch.items() if incoming.id}
    free = note_set.next_number
    numbers = {key: n for key, n in given.items() if n >= free and n not in RESERVED_NUMBERS}
    free = max(free, number_after(max(numbers.values(), default=0)))
    for key in batch:
        if key not in numbers:
            numbers[key], free = free, number_after(free)
    return {key: id_of(number) for key, number in numbers.items()}


def _stored(incoming: IncomingNote, new_id: str, moved: dict[str, str]) -> NoteChange:
    fields = {"id": new_id, **incoming.fields}
    if incoming.id and incoming.id != new_id:
        fields.setdefault("source_id", incoming.id)
    if moved:
        fields["text"] = relinked(fields["text"], moved)
        if "superseded_by" in fields:
            fields["superseded_by"] = moved.get(fields["superseded_by"], fields["superseded_by"])
        if "evidence" in fields:
            fields["evidence"] = [moved.get(cited, cited) for cited in fields["evidence"]]
    return fields


def earlier_versions(
    note_set: NoteSet, batch: dict[int, IncomingNote], there: dict[int, str], origin: str | None
) -> tuple[dict[int, str], list[str]]:
    """Return the notes that edited entries came from, and those whose entries are gone."""
    unchanged = set(there.values())
    by_source: dict[str | None, list[str]] = defaultdict(list)
    for key, came_from in note_set.origins.items():
        # Earlier releases did not record where a note came from.
        note = note_set.notes.get(key)
        if note and key not in unchanged and _belongs(note, came_from, origin):
            by_source[note.source_id or key].append(key)
    edited = {
        key: earlier.pop(0)
        for key, one in batch.items()
        if key not in there and (earlier := by_source[one.fields.get("source_id", one.id)])
    }
    named = {one.fields.get("source_id") for one in batch.values()}
    left = ((source, key) for source, keys in by_source.items() for key in keys)
    return edited, [key for source, key in left if note_set.origins[key] or source in named]


def following_changes(
    note_set: NoteSet,
    kept: dict[int, NoteChange],
    edited: Collection[int],
    gone: list[str],
    origin: str | None,
) -> Iterator[NoteChange]:
    """Update the notes whose entries changed. `kept` pairs each known entry with its note's id."""
    for key, entry in kept.items():
        before, now = note_set.entered.get(entry["id"]), details_of(entry)
        if key in edited:
            fields = {name: entry[name] for name in entry if name not in ("id", "updated_at")}
            fields = {"keywords": [], **_changed(before or {}, now), **fields}
        elif not (fields := _changed(now if before is None else before, now)):
            continue
        yield {"op": "update", "id": entry["id"], "fields": fields, "digest": key}
    ours = (note_set.notes[one["id"]] for one in kept.values() if one["id"] in note_set.origins)
    if strays := [note.id for note in ours if _passes_to(origin, note, note_set.origins[note.id])]:
        yield {"op": "adopt", "ids": strays, "origin": origin}
    yield from ({"op": "delete", "id": id} for id in gone)


def _belongs(note: Note, came_from: str | None, origin: str | None) -> bool:
    """Return whether a note came from this source.

    A folder also owns a document in it that was once imported alone.
    """
    if came_from in (origin, None):
        return True
    path = Path(str(came_from))
    if not path.is_relative_to(str(origin)):
        return False
    is_hidden = any(part.startswith(".") for part in path.relative_to(str(origin)).parts)
    name = path.name if path.is_file() else note.source_id or ""
    return name.lower().endswith(DOCUMENT_SUFFIXES) and not is_hidden


def _passes_to(origin: str | None, note: Note, came_from: str | None) -> bool:
    """Return whether a note moves to another path. A path that still exists keeps its notes."""
    is_free = _belongs(note, came_from, origin) or not Path(str(came_from)).exists()
    return came_from != origin and is_free


def _changed(before: Details, now: Details) -> NoteChange:
    """Return the fields that an entry's edits change. A lost date leaves the note's as it is."""
    lost = {name: Note._field_defaults[name] for name in before if name != "created_at"}
    return {name: value for name, value in (lost | now).items() if value != before.get(name)}
