"""Finds the notes that a request to forget names. The user confirms them."""

import math
import re
from collections.abc import Iterable, Sequence

from memory_bandit.memory.note import ASSISTANT, USER, Note
from memory_bandit.memory.search.tokens import STOP_WORDS, terms

# How a request to forget is worded, which says nothing of its subject.
_ASKING = STOP_WORDS | frozenset(
    """forget erase delete remove please kindly told tell said say mentioned know remember memory
    everything anything thing things earlier ever now want like need don didn""".split()  # noqa: SIM905
)
_ASKING_JA = re.compile(r"(?:忘れて|消して|削除して|消去して).*|のこと|について|記憶|[私僕俺]の?")
_CLAUSE = re.compile(r"\b(?:forget|erase)\s(.+?)(?:[,;.!?]\s|$)", re.IGNORECASE | re.DOTALL)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my)\b|[私僕俺]", re.IGNORECASE)
_KANA = re.compile("[\u3041-\u309f]+|.[\u3041-\u309f]|[\u3041-\u309f].|[\u30a0-\u30ff]")
_ROOT = 6  # letters


def subject_of(request: str) -> set[str]:
    """Give the terms of the clause that says what to forget."""
    subject = terms(_ASKING_JA.sub(" ", _clause(request)), _ASKING)
    return _roots([term for term in subject if not _KANA.fullmatch(term)] or subject)


def meant_by(speaker: str | None, request: str, notes: Sequence[Note]) -> Sequence[Note]:
    """Leave out other people's notes, if someone with a name asks about "my" affairs."""
    if speaker in (None, USER) or not _FIRST_PERSON.search(_clause(request)):
        return notes
    return [one for one in notes if one.speaker in (None, USER, ASSISTANT, speaker)]


def _clause(request: str) -> str:
    return found[1] if (found := _CLAUSE.search(request)) else request


def terms_shared(subject: set[str], note: Note) -> int:
    return len(subject & _roots(terms(f"{note.title} {note.text}")))


def _roots(words: Iterable[str]) -> set[str]:
    """A request says "allergy" where the note says "allergic", and their stems differ."""
    return {word[:_ROOT] if word.isascii() and word.isalpha() else word for word in words}


def named_by(subject: set[str], notes: Sequence[Note]) -> list[Note]:
    """Give the notes that have most of the terms, if that is at least two thirds of them."""
    counts = [(terms_shared(subject, one), one) for one in notes]
    # An answer may have used the request's words where the speaker used others.
    most = max((count for count, one in counts if one.speaker != ASSISTANT), default=0)
    enough = max(most, math.ceil(len(subject) * 2 / 3), 1)
    return [one for count, one in counts if count >= enough]
