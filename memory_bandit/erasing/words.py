"""What is to be erased, and how it is found in a text, however that is cased, spaced or escaped."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

from memory_bandit.common.storable import ERASED
from memory_bandit.memory.markup import sentences_in
from memory_bandit.memory.note import ASSISTANT, USER, Note, voice_of
from memory_bandit.memory.search.tokens import LETTER, STOP_WORDS, UNSPACED
from memory_bandit.memory.search.tokens import fold as fold_case

# Letters and digits. A shorter text is too common to show that a thread has said a note.
TELLING = 8
_STEM = 5  # letters that two forms of a word must share
_SHORT_STEM = 3
_NAME = re.compile(r"(?<=[\w,:] )[A-Z][a-z]+")  # as Will and May are, though they are stop words
_ENDING = 3  # letters by which they may differ
_TOKEN = re.compile(rf"\d+|(?:(?!\d){LETTER})+|[{UNSPACED}]")
_WORD = re.compile(rf"{LETTER}+")
_ESCAPE = r"\\+u[dD][89abAB][0-9a-fA-F]{2}\\+u[0-9a-fA-F]{4}|\\+u[0-9a-fA-F]{4}|\\+[nrt]"
_CHARACTER = r".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]*"
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?=.*\d).{4}")  # such as a PIN, and not a year
_SCRIPT_RUN = re.compile(rf"[ぁ-ゖ]+|[ァ-ヺー]+|(?:(?![ぁ-ゖァ-ヺー])[{UNSPACED}])+")
_JAPANESE_STOP_WORDS = re.compile(
    r"(?<=[^ぁ-ゖ\W])(?:から|まで|[はがをにのとでもへ])|[私僕俺]|ください|さん(?![ぁ-ゖ])"
    r"|(?:です|でした|(?:して|って|て)?い?ま(?:す|した|せん)|だ)[かねよ]?(?![ぁ-ゖ])"
    r"|[はがをにのとでもへ](?![ぁ-ゖ])"
)
_OUR_MARKS = rf"{re.escape(ERASED)}|memory:\d+|</?(?:profile|core|plan|scratchpad)>"
Span = tuple[int, int]
Texts = frozenset[str]


@dataclass(frozen=True)
class Words:
    """All but the ids and the patterns are `squeezed`."""

    texts: Texts = frozenset()  # each version of a note
    sentences: Texts = frozenset()
    sure: Texts = frozenset()  # words that a person has named, and codes
    plain: Texts = frozenset()  # other words, which another note may have in its own right
    signs: Texts = frozenset()  # runs of symbols, as they are written
    ids: Texts = frozenset()  # of the notes through which the thread met them, as it knows those
    erased_ids: Texts = frozenset()  # those of them that are erased whole
    speakers: Texts = frozenset()  # whose words they are
    patterns: Texts = frozenset()  # as release 0.6 left them for a thread that was running

    @classmethod
    def of(cls, notes: Sequence[Note], chosen: Sequence[str] | None = None) -> Self:
        """Take the notes' own text, and either the `chosen` words or all of theirs."""
        texts = [one.text.replace(ERASED, " ") for one in notes]
        parts = [*texts, *(field for one in notes for field in _other_fields(one))]
        sentences = {squeezed(one) for part in parts for one in sentences_in(part)}
        told, answered = set[str](), set[str]()
        for note, text in zip(notes, texts, strict=True):
            own = (word for part in (text, *_other_fields(note)) for word in _words_in(part))
            (answered if note.speaker == ASSISTANT else told).update(own)
        # The short words that only an answer has, such as "got" and "OK", are its manner.
        shortest = TELLING if any(one.speaker != ASSISTANT for one in notes) else 0
        words = told | {word for word in answered if len(word) >= shortest}
        signs = (
            re.findall(r"[^\w\s]+", fold(one)) for one in (parts if chosen is None else chosen)
        )
        codes = set(filter(_CODE.match, told | answered))
        return cls(
            texts=frozenset(filter(None, map(squeezed, texts))),
            sentences=frozenset(one for one in sentences if len(one) >= TELLING),
            sure=frozenset(codes if chosen is None else filter(None, map(squeezed, chosen))),
            plain=frozenset(words - codes if chosen is None else ()),
            signs=frozenset(run for runs in signs for run in runs if len(set(run)) > 2),
            speakers=frozenset(one.speaker or "" for one in notes),
        )

    @classmethod
    def from_json(cls, stored: list[str] | dict[str, list[str]]) -> Self:
        parts = stored if isinstance(stored, dict) else {"patterns": stored}
        return cls(**{name: frozenset(own) for name, own in parts.items()})

    def as_json(self) -> dict[str, list[str]]:
        return {one.name: sorted(getattr(self, one.name)) for one in fields(self)}

    def __or__(self, other: Self) -> Self:
        joined = {
            one.name: getattr(self, one.name) | getattr(other, one.name) for one in fields(self)
        }
        return replace(self, **joined)

    def only(self, found: Collection[str]) -> Self:
        """Keep just what `take_out` has found."""
        names = ("texts", "sentences", "sure", "plain", "signs")
        return replace(self, **{name: getattr(self, name).intersection(found) for name in names})

    def for_note(self, note: Note, message: str) -> "Words":
        """Return those that another note can have had only from the erased one.

        A person's words are their own, and a model's note may have its turn's `message` to thank.
        """
        if note.speaker in (None, ASSISTANT):
            self.take_out(message, in_message := set[str]())
            return replace(self, plain=self.plain - in_message, erased_ids=frozenset())
        voices = set(map(voice_of, self.speakers))
        is_anothers = note.speaker != USER and voices.isdisjoint({voice_of(note.speaker), USER})
        return Words() if is_anothers else replace(self, plain=frozenset(), erased_ids=frozenset())

    def take_out(self, text: str, found: set[str] | None = None, kept: Sequence[str] = ()) -> str:
        """Put a mark in place of each match outside the `kept` texts, and add it to `found`."""
        text = self._lines.sub(rf"\1 {ERASED}", text) if self.erased_ids else text
        if not self._may_be_in(text):
            return text
        spared = "|".join([*(re.escape(one) for one in kept if one in text), _OUR_MARKS])
        parts = re.split(f"({spared})", text)
        parts[::2] = [self._without(part, set() if found is None else found) for part in parts[::2]]
        return "".join(parts)

    def _without(self, text: str, found: set[str]) -> str:
        for pattern in self.patterns:
            text = re.sub(pattern, ERASED, text, flags=re.IGNORECASE)
        pieces: list[str] = []
        end = 0
        for start, stop in sorted(self._spans(text, found)):
            # What stands between two matches with no space, as in `a&b`, is part of the word.
            if not pieces or (start > end and re.search(r"""[\s"\w]""", text[end:start])):
                pieces += [text[end:start], ERASED]
            end = max(end, stop)
        return "".join([*pieces, text[end:]])

    def _may_be_in(self, text: str) -> bool:
        views = {squeezed(text), squeezed(_unescaped(text))} if "\\" in text else [squeezed(text)]
        has_word = any(start in view for view in views for start in self._starts)
        return has_word or bool(self.patterns) or any(sign in text for sign in self.signs)

    def _spans(self, text: str, found: set[str]) -> Iterator[Span]:
        """Find the places that match.

        A backslash may begin an escape, or stand for itself as in a path, so both are tried.
        """
        for unit in [_CHARACTER, *[f"{_ESCAPE}|{_CHARACTER}"] * ("\\" in text)]:
            units = re.findall(unit, text, re.DOTALL)
            folded = [fold(_unescaped(one) if len(one) > 1 else one) for one in units]
            offsets = [0, *accumulate(map(len, units))]
            owners = [place for place, one in enumerate(folded) for _ in one]
            for start, end in self._matches("".join(folded), found):
                yield offsets[owners[start]], offsets[owners[end - 1] + 1]

    def _matches(self, folded: str, found: set[str]) -> Iterator[Span]:
        tokens = list(_TOKEN.finditer(folded))
        joined = "".join(one[0] for one in tokens)
        edges = [0, *accumulate(len(one[0]) for one in tokens)]
        starts = {edge: one.start() for edge, one in zip(edges, tokens, strict=False)}
        ends = {edge: one.end() for edge, one in zip(edges[1:], tokens, strict=True)}
        for word in (one for one in self._words if one in joined):
            may_have_gaps = word not in self.plain or (not word.isalpha() and len(word) > 3)
            for at in (one.start() for one in re.finditer(f"(?={re.escape(word)})", joined)):
                start, end = starts.get(at), ends.get(at + len(word))
                if start is not None and end and (may_have_gaps or end - start == len(word)):
                    found.add(word)
                    yield start, end
        for token in tokens:
            if like := self._word_like(token[0]):
                found.add(like)
                yield token.span()
        for sign in self.signs:
            for match in re.finditer(re.escape(sign), folded):
                found.add(sign)
                yield match.span()

    def _word_like(self, token: str) -> str | None:
        """Find the word that a token is another form of, or runs together with others."""
        if not token.isascii():  # such a language often replaces a short name's last letter
            bare = (token[:-cut] for cut in (1, 2) if len(token) - cut >= _SHORT_STEM)
            if word := next(filter(None, map(self._short_stems.get, bare)), None):
                return word
        if len(token) < _STEM:
            return None
        stems = (token[: len(token) - cut] for cut in range(_ENDING + 1))
        if word := next(filter(None, map(self._stems.get, stems)), None):
            return word
        inside = (one for one in self._single_words if len(one) > 2 and one in token)
        is_joined = len(token) > _STEM and any(token in text for text in self.texts)
        return next(
            (one for one in inside if is_joined or (len(one) > _STEM and one.isalpha())), None
        )

    @cached_property
    def _words(self) -> Texts:
        return self.texts | self.sentences | self._single_words

    @cached_property
    def _single_words(self) -> Texts:
        return self.sure | self.plain

    @cached_property
    def _stems(self) -> dict[str, str]:
        words = (word for word in self._single_words if word.isalpha() and len(word) >= _STEM - 1)
        return {
            word[: len(word) - cut]: word
            for word in words
            for cut in range(_ENDING)
            if not cut or len(word) - cut >= _STEM
        }

    @cached_property
    def _short_stems(self) -> dict[str, str]:
        words = (one for one in self._single_words if one.isalpha() and not one.isascii())
        return {one[:-1]: one for one in words if _SHORT_STEM < len(one) <= _STEM}

    @cached_property
    def _starts(self) -> Texts:
        return frozenset([*(one[:_STEM] for one in self._words), *self._short_stems])

    @cached_property
    def _lines(self) -> re.Pattern[str]:
        """Match the line on which a list or a search has shown a part of an erased note."""
        ids = "|".join(map(re.escape, self.erased_ids))
        return re.compile(rf"^(\[(?:{ids})\]).*?(?=(?:</profile>)?$)", re.MULTILINE)


def fold(text: str) -> str:
    return fold_case(text).replace("ё", "е")  # Russian mostly drops the dots


def squeezed(text: str) -> str:
    """Return the text's letters and digits alone, without their case and width."""
    return "".join(_TOKEN.findall(fold(text)))


def squeezed_json(text: str) -> str:
    return squeezed(_unescaped(text))


def _unescaped(text: str) -> str:
    return re.sub(
        _ESCAPE, lambda one: json.loads('"{}"'.format(re.sub(r"\\+", r"\\", one[0]))), text
    )


def _other_fields(note: Note) -> Iterable[str]:
    own = [note.title, *note.keywords, note.subject, note.predicate, note.object, note.quote]
    return (one.replace(ERASED, " ") for one in own if one)


def _words_in(text: str) -> Iterator[str]:
    """Return all but stop words. Of a script with no spaces, give every short run of characters."""
    folded = re.sub(r"memory:\d+|^keywords?:", " ", fold(text), flags=re.MULTILINE)
    stop_words = STOP_WORDS - {name.lower() for name in _NAME.findall(text)}
    for chunk in re.split(rf"[\s{UNSPACED}]+", folded):
        parts = _WORD.findall(chunk)
        own = [one for one in parts if one not in stop_words and (len(one) > 1 or one.isdigit())]
        yield from [*own, "".join(parts)] if own else ()
    for run in _SCRIPT_RUN.findall(_JAPANESE_STOP_WORDS.sub(" ", folded)):
        is_kana = unicodedata.name(run[0], "").startswith(("HIRAGANA", "KATAKANA"))
        size = min(3 if is_kana else 2, len(run))
        if size > 1 or not is_kana:
            yield from (run[at : at + size] for at in range(len(run) - size + 1))
