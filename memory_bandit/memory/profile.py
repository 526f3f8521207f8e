"""The profile: the pinned notes that every turn is shown, as far as they fit."""

from itertools import accumulate
from typing import NamedTuple

from memory_bandit.memory.note import Note
from memory_bandit.memory.store import Memory

PROFILE_BYTES = 4000
_BESIDES_THE_TEXT = 50  # about what a line's id, date and quotation marks take


class Profile(NamedTuple):
    """Both are oldest first."""

    shown: list[Note]
    left_out: list[Note]


def profile_of(memory: Memory) -> Profile:
    return fitting(memory.pinned())


def fitting(pinned: list[Note]) -> Profile:
    """Choose the profile's notes: the newest that fit, each of them whole.

    Those that a person pinned come first, or a model's small talk would push them out.
    """
    newest = [note for note in reversed(pinned) if _size(note) <= PROFILE_BYTES]
    newest.sort(key=lambda note: note.is_a_chosen_line)
    totals = accumulate(map(_size, newest))
    fit = {note.id for note, total in zip(newest, totals, strict=True) if total <= PROFILE_BYTES}
    return Profile([n for n in pinned if n.id in fit], [n for n in pinned if n.id not in fit])


def _size(note: Note) -> int:
    return len(f"{note.title}{note.speaker or ''}{note.text}".encode()) + _BESIDES_THE_TEXT
