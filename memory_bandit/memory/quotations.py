"""Finds what a thread has quoted of erased notes."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from memory_bandit.memory.search.tokens import STOP_WORDS
from memory_bandit.memory.sentences import sentences_in

ERASED = "[erased]"

_START = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?<!\d[-.,/:])(?<!memory:)"
_END = r"(?![A-Za-z\d])(?![-.,/:]\d)"
_SPACE = r"(?:\s|\\[nrt])+"
_MARKS = " .!?。！？"
_WORD = re.compile(r"[A-Za-zÀ-ɏ\d]+(?:[-.,/:@_+][A-Za-zÀ-ɏ\d]+)*|[ァ-ヺー]+")
_SHORTEST_VALUE = 3


def values_in(text: str) -> Iterator[str]:
    """Give the numbers, addresses and names, which an answer repeats even as it rewords."""
    for sentence in sentences_in(text):
        for place, word in enumerate(_WORD.findall(sentence)):
            is_name = place > 0 and word[0].isupper() and word.lower() not in STOP_WORDS
            if len(word) >= _SHORTEST_VALUE and (is_name or re.search(r"[\d@ァ-ヺ]", word)):
                yield word


def pattern_of(phrase: str) -> str:
    """Match the phrase as whole words, however it is spaced, and inside JSON too."""
    bare = phrase.strip().rstrip(_MARKS) or phrase.strip()
    forms = {bare, unicodedata.normalize("NFKC", bare)}
    forms |= {json.dumps(bare, ensure_ascii=only)[1:-1] for only in (False, True)}
    spaced = (_SPACE.join(map(re.escape, form.split())) for form in sorted(forms))
    start = _START if re.match(r"[A-Za-z\d]", bare) else ""
    end = _END if re.search(r"[A-Za-z\d]$", bare) else ""
    ending = f"(?:{re.escape(phrase.strip().removeprefix(bare))})?"
    return f"{start}(?:{'|'.join(spaced)}){end}{ending}"


def line_pattern(shown_id: str) -> str:
    """Match the line on which a search or the profile showed a note, or a part of it."""
    return rf"(?m:^\[{re.escape(shown_id)}\] .*)"


def patterns_for(
    texts: Iterable[str], titles: Iterable[str], answers: Collection[str], kept: str
) -> list[str]:
    """Match each of `texts`; and their sentences and values, unless `kept` still says them.

    The values of `answers` stay. An answer as a whole is treated as a sentence: it may be "OK."
    """
    texts = [text for text in texts if re.search(r"\S", text.replace(ERASED, ""))]
    wholes = {text for text in texts if text not in answers}
    parts = {
        part
        for text in (*texts, *titles)
        for part in (text, *sentences_in(text), *(() if text in answers else values_in(text)))
        if re.search(r"\w", part)
    }
    folded = kept.casefold()

    def is_kept(part: str) -> bool:
        first = part.split()[0].rstrip(_MARKS).casefold()
        return first in folded and bool(re.search(pattern_of(part), kept, re.IGNORECASE))

    phrases = wholes | {part for part in parts if not is_kept(part)}
    return [pattern_of(one) for one in sorted(phrases, key=lambda one: (-len(one), one))]
