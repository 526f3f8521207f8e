"""The profile: the pinned notes that every turn is shown, as far as they fit."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, NamedTuple

from memory_bandit.memory.dates import folded
from memory_bandit.memory.note import Note, successors, voice_of
from memory_bandit.memory.store import Memory

PROFILE_BYTES = 4000
_BESIDES_THE_TEXT = 50  # about what a line's id, date and quotation marks take

LineKind = Literal["vital", "wish", "fact"]
POIGNANCY: dict[LineKind, int] = {"vital": 10, "wish": 7, "fact": 5}
# For lines that no model has ranked, or that one has ranked too low.
_VITAL = re.compile(
    r"allerg|anaphyla|diabet|insulin|epilep|asthma|pregnan|medication|pacemaker"
    r"|アレルギー|糖尿|インスリン|てんかん|喘息|妊娠|服薬|持病",
    re.IGNORECASE,
)


class Profile(NamedTuple):
    """Both are oldest first."""

    shown: list[Note]
    left_out: list[Note]


def profile_of(memory: Memory) -> Profile:
    return fitting(memory.pinned())


def fitting(pinned: list[Note], room: int = PROFILE_BYTES) -> Profile:
    """Choose the notes that matter most, and of equal ones the newest, each of them whole."""
    ranked = [note for note in reversed(pinned) if _size([note]) <= room]
    ranked.sort(key=lambda note: -_weight(note))
    totals = accumulate(_size([note]) for note in ranked)
    fit = {note.id for note, total in zip(ranked, totals, strict=True) if total <= room}
    return Profile([n for n in pinned if n.id in fit], [n for n in pinned if n.id not in fit])


def lines_saying(text: str, speaker: str | None, memory: Memory) -> list[Note]:
    """Find the speaker's current lines with just this text, so that none is pinned twice."""
    own = (one for one in memory.pinned() if voice_of(one.speaker) == voice_of(speaker))
    return [one for one in own if folded(one.text) == folded(text) and not one.read_only]


def with_earlier_lines(shown: list[Note], memory: Memory) -> list[Note]:
    """Put a replaced sentence above its successor, if there is room. Part of it may hold."""
    later = {one.id: (one, later_line(one, memory)) for one in memory.pinned(superseded=True)}
    earlier = [one for one, latest in later.values() if latest in shown]
    kept = fitting(earlier, PROFILE_BYTES - _size(shown)).shown
    return [one for line in shown for one in (*(k for k in kept if later[k.id][1] is line), line)]


def later_line(note: Note, memory: Memory) -> Note | None:
    """Find the line that holds now, where a later sentence has replaced this line or one of it.

    A line that a model has worded anew is taken to say all that still holds of what it replaces.
    """
    if note.is_a_persons_message:
        lines = (one for one in memory.citing(note) if one.is_a_chosen_line and one.superseded_by)
        return next(filter(None, (_latest(one, memory) for one in lines)), None)
    successor = memory.get(note.superseded_by or "") if note.is_a_chosen_line else None
    is_a_sentence = successor and successor.is_a_chosen_line and not successor.quote
    return _latest(note, memory) if is_a_sentence else None


def _latest(line: Note, memory: Memory) -> Note | None:
    return [None, *successors(line, memory.get)][-1]


def _weight(note: Note) -> int:
    """Rank a line. What a person has pinned comes before all but the vital."""
    if _VITAL.search(note.text):
        return POIGNANCY["vital"]
    return (
        (note.poignancy or POIGNANCY["fact"]) if note.is_a_chosen_line else POIGNANCY["vital"] - 1
    )


def _size(notes: Iterable[Note]) -> int:
    texts = (f"{note.title}{note.speaker or ''}{note.text}" for note in notes)
    return sum(len(text.encode()) + _BESIDES_THE_TEXT for text in texts)
