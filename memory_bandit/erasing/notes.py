"""The stored versions of notes, and the rewriting of one in place."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from memory_bandit.common.storable import ERASED
from memory_bandit.erasing.words import Words, squeezed
from memory_bandit.memory.note import Note
from memory_bandit.memory.note_set import edited, format_of, with_speaker
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import EDITS, NoteLog, read_revisions, write_revisions

_TEXT_FIELDS = ("title", "text", "keywords", "subject", "predicate", "object", "quote")


class Version(NamedTuple):
    revision: str
    note: Note


def versions_in(db: Database, log: NoteLog, ids: Collection[str]) -> dict[str, list[Version]]:
    """Give each of these notes as it stood after each change, on every branch, deleted or not."""
    revisions, found = read_revisions(db, log, ids), defaultdict[str, list[Version]](list)
    parents = {one.id: one.parent for one in revisions}
    for revision, parent, change in revisions:
        made = [Note(**one) for one in change.get("notes", ()) if len(one) > 1 and one["id"] in ids]
        if change["op"] in EDITS and (earlier := dict(found.get(change["id"], ()))):
            while parent and parent not in earlier:  # only a thread's revisions have parents
                parent = parents[parent]
            made = [edited(earlier.get(parent or "") or found[change["id"]][-1].note, change)]
        for note in made:
            found[note.id].append(Version(revision, with_speaker(note)))
    return dict(found)


def fields_without(note: Note, words: Words, found: set[str]) -> dict[str, Any]:
    def scrubbed(value: Any) -> Any:
        return words.take_out(value, found) if isinstance(value, str) else [*map(scrubbed, value)]

    fields = {name: scrubbed(own) for name in _TEXT_FIELDS if (own := getattr(note, name))}
    if note.pinned and not squeezed(fields.get("text", "").replace(ERASED, "")):
        fields["pinned"] = False
    return fields


def take_words_out(db: Database, log: NoteLog, edits: dict[str, Words]) -> None:
    """Rewrite every version of these notes. An edit becomes an update that holds its result."""
    changes = {one.id: one.change for one in read_revisions(db, log, edits)}
    rewritten = {}
    for key, versions in versions_in(db, log, edits).items():
        for revision, note in versions:
            change, fields = changes[revision], fields_without(note, edits[key], set())
            if change["op"] in EDITS:
                own = {"op": "update", "id": key, "fields": change.get("fields", {}) | fields}
                change = own | {"format": max(change["format"], format_of(own), 3)}
            else:
                entries: Sequence[dict[str, Any]] = change["notes"]
                notes = [one | fields if one["id"] == key else one for one in entries]
                change = change | {"notes": notes}
            changes[revision] = rewritten[revision] = change
    write_revisions(db, log, rewritten)
