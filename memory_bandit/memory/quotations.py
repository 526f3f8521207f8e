"""Finds what a thread has quoted of erased notes, and takes it out of stored values."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Interrupt

from memory_bandit.memory.search.tokens import STOP_WORDS
from memory_bandit.memory.sentences import sentences_in

ERASED = "[erased]"

_START = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?<!\d[-.,/:])(?<!memory:)"
_END = r"(?![A-Za-z\d])(?![-.,/:]\d)"
_SPACE = r"(?:\s|\\[nrt])+"
_MARKS = " .!?。！？"
_WORD = re.compile(r"[A-Za-zÀ-ɏ\d]+(?:[-.,/:@_+][A-Za-zÀ-ɏ\d]+)*|[ァ-ヺー]+")
_SHORTEST_VALUE = 3

# The keys of the state, of events and of messages that hold text. The others hold names and ids.
_TEXT_KEYS = frozenset(
    """text short written message briefing result returned reply reason reasons question aux_prompt
    title remark stopped problem detail answer_prefix text_with_calls system pad picture noticed
    retrieved address content artifact args validated asked shown world options
    __error__ __interrupt__ __resume__""".split()  # noqa: SIM905
)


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


class Scrubber:
    """Gives copies of stored values, with `ERASED` in place of whatever matches."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.pattern = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
        self.text = lru_cache(maxsize=10_000)(self._text)

    def _text(self, text: str) -> str:
        return ERASED.join(self.pattern.sub(ERASED, part) for part in text.split(ERASED))

    def field(self, key: str, value: Any, *, is_text: bool = False) -> Any:
        return self._value(value, is_text or key in _TEXT_KEYS)

    def _value(self, value: Any, is_text: bool) -> Any:
        match value:
            case str():
                return self.text(value) if is_text else value
            case int() | float() if is_text and not isinstance(value, bool):
                return 0 if self.pattern.fullmatch(str(value).removesuffix(".0")) else value
            case {"kind": "model" | "result", "round": _, "message": dict()} if not is_text:
                return self._history_item(value)
            case dict():
                return {
                    self._key(key, is_text): self.field(key, one, is_text=is_text)
                    for key, one in value.items()
                }
            case list() | tuple():
                return type(value)(self._value(one, is_text) for one in value)
            case BaseMessage():
                fields = {key: self.field(key, one) for key, one in value}
                return value.model_copy(update=fields)
            case Interrupt():
                return replace(value, value=self._value(value.value, is_text))
        return value

    def _key(self, key: Any, is_text: bool) -> Any:
        """A task may file things under a name or a number. Plain words are left to it."""
        is_value = is_text and isinstance(key, str) and not (key.isidentifier() and key.islower())
        return self.text(key) if is_value else key

    def _history_item(self, item: dict[str, Any]) -> dict[str, Any]:
        """A provider's reasoning and signatures may hold the text in a form that cannot be read."""
        own = item["message"]
        if item["kind"] == "model":
            own = {"tool_calls": own["tool_calls"]} if "tool_calls" in own else {}
        rest = {key: one for key, one in item.items() if key not in ("message", "origin", "prefix")}
        return {**self._value(rest, is_text=False), "message": self._value(own, is_text=False)}
