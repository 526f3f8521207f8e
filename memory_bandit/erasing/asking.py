"""A person's request to forget: the notes that it means, the question, and the answer."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from memory_bandit.erasing.erase import Erasing
from memory_bandit.erasing.threads import finish_erasing_or_warn
from memory_bandit.erasing.words import Words, squeezed
from memory_bandit.memory.dates import folded
from memory_bandit.memory.markup import sentences_in
from memory_bandit.memory.note import (
    ASSISTANT,
    FIRST_BANK_NUMBER,
    USER,
    Note,
    id_of,
    successors,
    voice_of,
)
from memory_bandit.memory.search.hits import snippet
from memory_bandit.memory.search.query import MAX_QUERY
from memory_bandit.memory.search.tokens import STOP_WORDS, only_asks, terms
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.rules.consent import is_plain_yes
from memory_bandit.state import Json

MOST_AT_ONCE = 50  # notes, so that the question can be read
_ALIKE_SHOWN = 3


@dataclass
class Forgetting:
    """The notes are those of `ids`, or else those with the words of `about`, or else `guess`."""

    memory: Memory
    about: str = ""
    ids: Sequence[str] = ()
    words: Sequence[str] = ()  # which go from other notes and from threads; by default, all
    speaker: str | None = None
    request: Sequence[str] = ()  # the notes that hold the request itself
    message: str = ""  # and its words
    guess: Sequence[str] = ()  # the notes that a model has taken the message to mean

    @cached_property
    def erasable(self) -> dict[str, Note]:
        home = self.memory.position.log_of
        own = (
            one for one in self.memory.notes() if not one.read_only and one.id not in self.request
        )
        return {one.id: one for one in own if home(one.id) == home(id_of(FIRST_BANK_NUMBER))}

    @cached_property
    def items(self) -> list[list[Note]]:
        """What is offered: each a note, and after it the lines of the profile that go with it."""
        notes, subject = self.erasable, subject_of("" if self._is_a_guess else self.about)
        named = [notes[key] for key in self.ids or self._found if key in notes]
        subject |= _roots(term for word in self.words for term in terms(word))
        heads = {head.id: head for one in named for head in self._sources(one, subject)}

        def goes_with(line: Note, head: Note) -> bool:
            """A joined line cites several messages, and was written for the first of them."""
            if terms_shared(subject, line):
                return True
            is_anothers = line.evidence[0] != head.id and line.evidence[0] in heads
            return not is_anothers and (line in named or not subject)

        return [
            [head, *(line for line in self._lines_from(head) if goes_with(line, head))]
            for head in [*heads.values()][:MOST_AT_ONCE]
        ]

    @cached_property
    def _speakers_own(self) -> Sequence[Note]:
        """Leave out other people's notes, if someone with a name asks about "my" affairs."""
        notes, own = [*self.erasable.values()], {USER, voice_of(self.speaker)}
        is_personal = any(_FIRST_PERSON.search(_clause(one)) for one in (self.about, self.message))
        return (
            [one for one in notes if self._voices(one) & own]
            if is_personal and own != {USER}
            else notes
        )

    @cached_property
    def with_the_words(self) -> list[Note]:
        if not (subject := subject_of(self.about)) and _EVERYTHING.search(self.about):
            return [*filter(self._is_for_the_speaker, self._speakers_own)]
        return named_by(subject, self._speakers_own)

    @property
    def _is_a_guess(self) -> bool:
        return not (self.ids or self.with_the_words)

    @property
    def _found(self) -> list[str]:
        found = self.with_the_words or [*filter(None, map(self.erasable.get, self.guess))]
        # A later line may say it in other words.
        lines = [line for one in found for line in (one, *self._lines_from(one))]
        later = (one for line in lines for one in successors(line, self.erasable.get))
        return [*dict.fromkeys(one.id for one in (*found, *later))]

    def candidates(self, most: int) -> list[Note]:
        """List what a search finds of what was told, and then the latest, oldest first."""
        told = {
            one.id: one
            for one in self._speakers_own
            if _is_told(one) and not (only_asks(one) or one.is_a_chosen_line)
        }
        hits = self.memory.search.semantic(self.about[:MAX_QUERY], MOST_AT_ONCE, neighbours=False)
        ranked = [*(hit.note.id for hit in hits.hits if hit.note.id in told), *reversed(told)]
        chosen = {*[*dict.fromkeys(ranked)][:most]}
        return [one for key, one in told.items() if key in chosen]

    def _is_for_the_speaker(self, note: Note) -> bool:
        return self._voices(note) == {voice_of(self.speaker)}

    def _voices(self, note: Note) -> set[str]:
        """Return whose the note is. An answer is for those whose message it cites."""
        asked = self._cited(note) if note.speaker == ASSISTANT else [note]
        # An answer that cites no message is taken to be for the user with no name.
        return {voice_of(one.speaker) for one in asked} or {USER}

    def _cited(self, note: Note) -> list[Note]:
        return [self.erasable[key] for key in note.evidence if key in self.erasable]

    def _sources(self, note: Note, subject: set[str]) -> list[Note]:
        """A line of the profile stands for those of its messages that are on the subject."""
        messages = [one for one in self._cited(note) if one.kind == "chat"]
        if subject:
            meant = [one for one in messages if terms_shared(subject, one)]
            messages = meant if meant and terms_shared(subject, note) else messages[:1]
        return (messages if note.is_a_chosen_line else []) or [note]

    def _lines_from(self, note: Note) -> list[Note]:
        return [one for one in self.memory.citing(note)[::-1] if one.is_a_chosen_line]

    def question(self, say: Wording) -> str:
        """Word what a yes would do, and whether the match is weak. With no note it is empty."""
        if not self.items:
            return ""
        erased = [note for item in self.items for note in item]
        plan = self._erasing(erased).plan
        home, spared = plan.erased[0][0], self._spared(erased)
        notes = {(home, key): note for key, note in self.erasable.items()}
        # A line that stays may lose only its quotation, which the user never sees.
        edited = [
            note
            for key, words in plan.edits.items()
            if (note := notes.get(key))
            and (note not in spared or words.take_out(note.text) != note.text)
        ]
        alike = [notes[key] for key in sorted(plan.alike - plan.edits.keys()) if key in notes]
        alike = [*filter(self._is_for_the_speaker, alike)]
        return say(
            "assistant.erase_these",
            items=[[*map(self._line, item)] for item in self.items],
            edited=[*map(self._line, edited[:MOST_AT_ONCE])],
            more_edited=len(edited[MOST_AT_ONCE:]),
            spared=[self._line(one) for one in spared if not one.superseded_by],
            alike=[*map(self._line, alike[:_ALIKE_SHOWN])],
            back=[self._line(one) for one, later in self._orphans(erased) if not later],
            is_long=len(sentences_in(self.message)) > 1,
            words=self._chosen(erased),
            full=len(self.items) == MOST_AT_ONCE,
            is_a_guess=self._is_a_guess,
        )

    def _line(self, note: Note) -> Json:
        return {
            "id": self.memory.shown(note).id,
            "answer": note.speaker == ASSISTANT,
            "pinned": note.pinned,
            "speaker": "" if note.speaker in (USER, ASSISTANT, None) else note.speaker,
            "text": snippet(f"{note.title} {note.text}".strip()),
        }

    def confirmed(self, question: str, answer: str) -> list[Note]:
        """Return the notes that the question showed, less the items that the answer leaves out."""
        shown = _SHOWN.findall(question)
        heads = picked(answer, question) or shown
        notes = (note for item in self.items if item[0].id in heads for note in item)
        return [*{note.id: note for note in notes if note.id in shown}.values()]

    def _orphans(self, notes: list[Note]) -> Iterator[tuple[Note, str | None]]:
        """Give each line that one of these has replaced, and its next successor that stays."""
        gone = {one.id for one in notes}
        for line in self.memory.pinned(superseded=True):
            if line.superseded_by in gone and line.id not in gone and line.is_a_chosen_line:
                later = (one.id for one in successors(line, self.memory.get))
                yield line, next((key for key in later if key not in gone), None)

    def restore(self, notes: list[Note]) -> None:
        """Leave the profile as if these had never been said. Call it before they are erased."""
        for line, later in [*self._orphans(notes)]:
            self.memory.update(line.id, {"superseded_by": later})

    def erase(self, notes: list[Note], asker: tuple[str, Words] | None = None) -> Erasing:
        """Erase the notes and the request, here and in the threads that met them."""
        erasing = self._erasing(notes, asker)
        erasing.commit(threads=True)
        finish_erasing_or_warn(self.memory.position.db)
        return erasing

    def _erasing(self, notes: list[Note], asker: tuple[str, Words] | None = None) -> Erasing:
        position, keys = self.memory.position, [*dict.fromkeys(one.id for one in notes)]
        return Erasing.of(
            position.db,
            position.log_of(keys[0]),
            keys,
            self._chosen(notes),
            asker=asker,
            spared=self._spared(notes),
            request=[*filter(self.memory.get, self.request)],
        )

    def _chosen(self, notes: list[Note]) -> list[str] | None:
        """Keep the named words that the notes have. Their codes go too, whoever overlooks them."""
        own = Words.of(notes)
        named = [one for one in self.words if any((squeezed(one) or "\n") in t for t in own.texts)]
        codes = sorted(own.sure - set(map(squeezed, named)))
        return [*(" ".join(one.split()) for one in named), *codes] if named else None

    def _spared(self, notes: list[Note]) -> list[Note]:
        lines = {line.id: line for one in notes for line in self._lines_from(one)}
        return [line for line in lines.values() if line not in notes]


_SHOWN = re.compile(r"^[\d. ]*\[(memory:\d+)\]", re.MULTILINE)
_NUMBERED = re.compile(r"^\d+\. \[(memory:\d+)\]", re.MULTILINE)
_GO_AHEAD = re.compile(
    r"(?<=\w),? (?:(?:erase|forget|delete) (?:it|them)(?: all)?|all of them)"
    r"|(?<=\w)[、,]? ?(?:全部|すべて)?(?:消去し|削除し|消し|忘れ)て"
    r"(?:ください|下さい)?(?=[。!！]?$)",
    re.IGNORECASE,
)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "最初": 1}
_PICK = rf"\d+|{'|'.join(_ORDINALS)}|last|最後"
_AROUND_PICKS = re.compile(
    r"\b(?:yes|please|erase|forget|delete|only|just|the|and|numbers?|items?|ones?)\b"
    r"|(?<=\d)(?:st|nd|rd|th)\b|はい|[番つ件]目?|だけ|のみ|消(?:去)?して|ください|お願いします"
    r"|[とのを、。,.!&#\s]"
)
_RANGE = re.compile(r"(?<!\d)(\d\d?) ?(?:[-–~〜]|to|から) ?(\d\d?)(?!\d)(?:まで)?")
_LONGEST_PICKING = 200  # characters


def _spelt_out(span: re.Match[str]) -> str:
    return " ".join(map(str, range(int(span[1]), int(span[2]) + 1))) or span[0]


def picked(answer: str, question: str) -> list[str]:
    """Return the first notes of the items that an answer such as "only 1 and 3" names.

    An answer with any other word, or a number that is not in the list, picks nothing.
    """
    heads, text = _NUMBERED.findall(question), _RANGE.sub(_spelt_out, folded(answer))
    parts = _AROUND_PICKS.sub(" ", text).split() if len(text) <= _LONGEST_PICKING else []
    if not all(re.fullmatch(_PICK, part) for part in parts):
        return []
    numbers = [int(one) if one.isdecimal() else _ORDINALS.get(one, len(heads)) for one in parts]
    # "The first 2" and "the last 3" may each mean one item or several.
    is_clear = not re.search(r"(?:first|last|最初の?|最後の?) ?\d", text)
    in_range = all(1 <= number <= len(heads) for number in numbers)
    return [heads[number - 1] for number in numbers] if is_clear and in_range else []


def is_a_yes(message: str, question: str) -> bool:
    """The question's own verb may come back with the yes."""
    return bool(picked(message, question)) or is_plain_yes(_GO_AHEAD.sub("", message))


# How a request to forget is worded, which says nothing of its subject.
_ASKING = STOP_WORDS | frozenset(
    """forget erase delete remove please kindly told tell said say mentioned know remember memory
    everything anything thing things earlier ever now want like need don didn""".split()  # noqa: SIM905
)
_ASKING_JA = re.compile(
    r"(?:忘れて|消して|削除して|消去して).*|のこと|について|記憶|[私僕俺]の?|全部|すべて|全て"
)
_CLAUSE = re.compile(r"\b(?:forget|erase)\s(.+?)(?:[,;.!?]\s|$)", re.IGNORECASE | re.DOTALL)
_VERB = re.compile("forget|erase|忘れて", re.IGNORECASE)
_EVERYTHING = re.compile(r"\b(?:everything|all)\b|全部|すべて|全て", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my)\b|[私僕俺]", re.IGNORECASE)
_KANA = re.compile("[\u3041-\u309f]+|.[\u3041-\u309f]|[\u3041-\u309f].|[\u30a0-\u30ff]")
_ROOT = 6  # letters


def subject_of(request: str) -> set[str]:
    """Return the terms of the clause that says what to forget."""
    subject = terms(_ASKING_JA.sub(" ", _clause(request)), _ASKING)
    return _roots([term for term in subject if not _KANA.fullmatch(term)] or subject)


def _clause(request: str) -> str:
    return found[1] if (found := _CLAUSE.search(request)) else request


def terms_shared(subject: set[str], note: Note) -> int:
    return len(subject & _roots(terms(f"{note.title} {note.text}")))


def _roots(words: Iterable[str]) -> set[str]:
    """Cut words to their roots, since "allergy" and "allergic" have different stems."""
    return {word[:_ROOT] if word.isascii() and word.isalpha() else word for word in words}


def _is_told(note: Note) -> bool:
    """An answer or an earlier request may have used the words where the speaker used others."""
    return note.speaker != ASSISTANT and not _VERB.search(note.text)


def named_by(subject: set[str], notes: Sequence[Note]) -> list[Note]:
    """Return the notes that have most of the terms, if that is at least two thirds of them."""
    counts = [(terms_shared(subject, one), one) for one in notes]
    most = max((count for count, one in counts if count and _is_told(one)), default=0)
    enough = max(most, math.ceil(len(subject) * 2 / 3), 1)
    return [one for count, one in counts if count >= enough]
