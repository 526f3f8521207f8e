"""Chooses the notes that a report holds. A bank is shared, so only what the thread met is shown."""

import re
from collections.abc import Iterable

from memory_bandit.memory.markup import keywords_of, links_in
from memory_bandit.memory.note import Note
from memory_bandit.memory.store import Memory
from memory_bandit.state import Json

MAX_NOTES = 2000

_ID = re.compile(r"memory:\d+")


def notes_data(memory: Memory, events: Iterable[Json]) -> Json:
    notes = {note.id: note for note in memory.notes()}
    results = (event["result"] for event in events if event["type"] == "tool")
    mentioned = [key for result in results for key in _ID.findall(result) if key in notes]
    own = [key for key in notes if not memory.position.in_bank(key)]
    wanted = dict.fromkeys([*reversed(mentioned), *reversed(own)])
    chosen = set(list(wanted)[:MAX_NOTES])
    return {
        "total": len(notes),
        "limit_reached": len(wanted) > MAX_NOTES,
        "shown": [_described(note, memory) for note in notes.values() if note.id in chosen],
    }


def _described(note: Note, memory: Memory) -> Json:
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "kind": note.kind,
        "turn": note.turn,
        "in_bank": memory.position.in_bank(note.id),
        "read_only": note.read_only,
        "expired": note.expired(memory.turn),
        "keywords": keywords_of(note),
        "links": list(dict.fromkeys([*links_in(note.text), *note.evidence])),
    }
