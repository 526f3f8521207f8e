"""Chooses the notes that a report holds. Of a bank's, it holds only what the ledger does."""

import re
from collections.abc import Sequence

from memory_bandit.memory.markup import keywords_in, keywords_of, links_in
from memory_bandit.memory.note import FIRST_BANK_NUMBER, Note
from memory_bandit.report.met_notes import MetNote, met_notes
from memory_bandit.report.rounds import Round
from memory_bandit.state import Json

MAX_NOTES = 2000


def notes_data(own: Sequence[Note], rounds: Sequence[Round], turn: int, has_bank: bool) -> Json:
    """`own` are the thread's own notes as they stand, without any bank's."""
    met, kept = met_notes(rounds), {note.id: note for note in own}
    banked = sorted((key for key in met if key not in kept and _in_bank(key, has_bank)), key=_parts)
    every = dict.fromkeys([*kept, *banked])
    wanted = dict.fromkeys(key for key in (*reversed(met), *reversed(kept)) if key in every)
    chosen = set(list(wanted)[:MAX_NOTES])
    return {
        "total": len(every),
        "limit_reached": len(every) > MAX_NOTES,
        "shown": [
            _own_note(kept[key], met.get(key), turn) if key in kept else _bank_note(met[key])
            for key in every
            if key in chosen
        ],
    }


def _parts(key: str) -> tuple[str, int]:
    bank, _, number = key.rpartition(":")
    return bank, int(number)


def _in_bank(key: str, has_bank: bool) -> bool:
    bank, number = _parts(key)
    return bank != "memory" or (has_bank and number >= FIRST_BANK_NUMBER)


def _own_note(note: Note, met: MetNote | None, turn: int) -> Json:
    marks = [
        note.kind != "note" and note.kind,
        note.speaker,
        note.pinned and "pinned",
        note.valid_until and f"until {note.valid_until}",
        note.read_only and "read-only",
        note.expired(turn) and "expired",
        note.superseded_by and f"outdated by {note.superseded_by}",
    ]
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "in_bank": False,
        "seen": None,
        "step": met.made_in if met else None,
        "marks": list(filter(None, marks)),
        "keywords": keywords_of(note),
        "links": list(dict.fromkeys([*links_in(note.text), *note.evidence])),
    }


def _bank_note(note: MetNote) -> Json:
    # In a shared bank's note, the links carry the bank's name too.
    links = re.findall(rf"(?<=[\[ ]){re.escape(_parts(note.id)[0])}:[0-9]+(?=[\],])", note.text)
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "in_bank": True,
        "seen": note.seen,
        "step": note.step,
        "marks": note.marks,
        "keywords": keywords_in(note.text) if note.whole else [],
        "links": list(dict.fromkeys([*links_in(note.text), *links, *note.evidence])),
    }
