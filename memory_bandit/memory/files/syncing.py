"""Makes the notes that came from a path follow its edits and deletions. Keys are digests."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from memory_bandit.memory.files.incoming import IncomingNote
from memory_bandit.memory.note import Note
from memory_bandit.memory.note_set import NoteChange, NoteSet


def earlier_versions(
    note_set: NoteSet, batch: dict[int, IncomingNote], there: dict[int, str], origin: str | None
) -> tuple[dict[int, str], list[str]]:
    """The notes that edited entries came from, and those whose entries are gone."""
    unchanged = set(there.values())
    by_source: dict[str | None, list[str]] = defaultdict(list)
    for key, came_from in note_set.origins.items():
        # Earlier releases did not record where a note came from.
        if _belongs(came_from, origin) and key in note_set.notes and key not in unchanged:
            by_source[note_set.notes[key].source_id or key].append(key)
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
        if key in edited or _other_details(note_set.notes[entry["id"]], entry):
            fields = {name: entry[name] for name in entry if name not in ("id", "updated_at")}
            fields = {"keywords": [], **fields}
            yield {"op": "update", "id": entry["id"], "fields": fields, "digest": key}
    origins = {one["id"]: note_set.origins.get(one["id"], origin) for one in kept.values()}
    if strays := [id for id, old in origins.items() if old != origin and _passes_to(origin, old)]:
        yield {"op": "adopt", "ids": strays, "origin": origin}
    yield from ({"op": "delete", "id": id} for id in gone)


def _belongs(came_from: str | None, origin: str | None) -> bool:
    """A folder also answers for a file of its own that was once imported alone."""
    return came_from in (origin, None) or Path(str(came_from)).is_relative_to(str(origin))


def _passes_to(origin: str | None, came_from: str | None) -> bool:
    """A path that is still there keeps its notes, though another path holds the same entry."""
    return _belongs(came_from, origin) or not Path(str(came_from)).exists()


def _other_details(note: Note, fields: NoteChange) -> bool:
    """An entry's digest leaves out its keywords and its date."""
    dated_anew = fields.get("created_at", note.created_at) != note.created_at
    return bool(dated_anew) or list(note.keywords) != fields.get("keywords", [])
