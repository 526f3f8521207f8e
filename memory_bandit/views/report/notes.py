"""Chooses the notes that a report holds. Of a bank's, it holds only what the ledger does."""

import re
from collections.abc import Sequence

from memory_bandit.memory.markup import keywords_in, keywords_of, links_in
from memory_bandit.memory.note import FIRST_BANK_NUMBER, Note
from memory_bandit.state import Json
from memory_bandit.views.notebook.cleaning import masked
from memory_bandit.views.report.met_notes import MetNote, met_notes
from memory_bandit.views.report.note_results import outdating_id
from memory_bandit.views.report.rounds import Round

MAX_NOTES = 2000


def notes_data(own: Sequence[Note], rounds: Sequence[Round], turn: int, has_bank: bool) -> Json:
    """`own` are the thread's own notes as they stand, without any bank's."""
    met, kept = met_notes(rounds), {note.id: note for note in own}
    banked = sorted((key for key in met if key not in kept and _in_bank(key, has_bank)), key=_parts)
    every = dict.fromkeys([*kept, *banked])
    wanted = dict.fromkeys(key for key in (*reversed(met), *reversed(kept)) if key in every)
    chosen = set(list(wanted)[:MAX_NOTES])
    shown = [
        _own_note(kept[key], met.get(key), turn) if key in kept else _bank_note(met[key])
        for key in every
        if key in chosen
    ]
    absent = {link for note in shown for link in note["links"]} - every.keys()
    return {
        "total": len(every),
        "limit_reached": len(every) > MAX_NOTES,
        "shown": shown,
        "unseen": sorted(key for key in absent if _in_bank(key, has_bank)),
    }


def _parts(key: str) -> tuple[str, int]:
    bank, _, number = key.rpartition(":")
    return bank, int(number)


def _in_bank(key: str, has_bank: bool) -> bool:
    bank, number = _parts(key)
    return bank != "memory" or (has_bank and number >= FIRST_BANK_NUMBER)


def _own_note(note: Note, met: MetNote | None, turn: int) -> Json:
    # A key is masked first, since a keyword is written in lower case.
    keywords = tuple(map(masked, note.keywords))
    marks = [
        note.kind != "note" and note.kind,
        note.speaker,
        note.pinned and "pinned",
        note.valid_until and f"until {note.valid_until}",
        note.read_only and "read-only",
        note.expired(turn) and "expired",
    ]
    return {
        "id": note.id,
        "title": note.title,
        "text": note.text,
        "in_bank": False,
        "seen": None,
        "step": met.made_in if met else None,
        "marks": list(filter(None, marks)),
        "outdated_by": note.superseded_by or (met and met.outdated_by),
        "keywords": keywords_of(note._replace(text=masked(note.text), keywords=keywords)),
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
        "marks": [mark for mark in note.marks if not outdating_id([mark])],
        "outdated_by": note.outdated_by or outdating_id(note.marks),
        "keywords": keywords_in(masked(note.text)) if note.whole else [],
        "links": list(dict.fromkeys([*links_in(note.text), *links, *note.evidence])),
    }
