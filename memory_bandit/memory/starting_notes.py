"""The notes that threads begin with."""

from pathlib import Path

from memory_bandit.memory.files.incoming import IncomingNote
from memory_bandit.memory.files.reading import read_notes
from memory_bandit.memory.note import HOW_TO_NOTES, StartingNote, number_of
from memory_bandit.prompts import Wording


def harness_notes(say: Wording) -> list[StartingNote]:
    """Return the read-only notes that every agent has."""
    return [
        StartingNote(say(f"memory.notes.{key}.title"), say(f"memory.notes.{key}.text"), number)
        for number, key in HOW_TO_NOTES.items()
    ]


def notes_from_path(path: Path) -> list[StartingNote]:
    """Load read-only notes from a folder or JSON Lines.

    An id of ours is kept, so that links hold.
    """
    notes = map(_starting_note, read_notes(Path(path)))
    return [note for note in notes if note.number not in HOW_TO_NOTES]  # as an export holds them


def _starting_note(incoming: IncomingNote) -> StartingNote:
    return StartingNote(
        title=incoming.fields["title"],
        text=incoming.fields["text"],
        number=number_of(incoming.id) if incoming.id else None,
        source_id=incoming.fields.get("source_id"),
        keywords=incoming.fields.get("keywords", ()),
        created_at=incoming.fields.get("created_at"),
    )
