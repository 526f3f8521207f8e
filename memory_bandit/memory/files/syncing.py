"""Makes the notes that came from a path follow its edits and deletions. Keys are digests."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from memory_bandit.memory.files.incoming import IncomingNote
from memory_bandit.memory.note import DOCUMENT_SUFFIXES, Note
from memory_bandit.memory.note_set import Details, NoteChange, NoteSet, details_of


def earlier_versions(
    note_set: NoteSet, batch: dict[int, IncomingNote], there: dict[int, str], origin: str | None
) -> tuple[dict[int, str], list[str]]:
    """The notes that edited entries came from, and those whose entries are gone."""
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
    """`kept` has each entry that already has a note, with that note's id."""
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
    """A folder also answers for a document that it reads, and that was once imported alone."""
    if came_from in (origin, None):
        return True
    path = Path(str(came_from))
    if not path.is_relative_to(str(origin)):
        return False
    is_hidden = any(part.startswith(".") for part in path.relative_to(str(origin)).parts)
    name = path.name if path.is_file() else note.source_id or ""
    return name.lower().endswith(DOCUMENT_SUFFIXES) and not is_hidden


def _passes_to(origin: str | None, note: Note, came_from: str | None) -> bool:
    """A path that is still there keeps its notes, though another path holds the same entry."""
    is_free = _belongs(note, came_from, origin) or not Path(str(came_from)).exists()
    return came_from != origin and is_free


def _changed(before: Details, now: Details) -> NoteChange:
    """What the entry's own edits change. One that has lost its date leaves the note's."""
    lost = {name: Note._field_defaults[name] for name in before if name != "created_at"}
    return {name: value for name, value in (lost | now).items() if value != before.get(name)}
