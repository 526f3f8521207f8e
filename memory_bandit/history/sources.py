"""Finds the arguments of a call that the model made up, having been told them nowhere."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from memory_bandit.history.items import calls_of
from memory_bandit.state import HistoryItem, Json

_NUMBER = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)?")


def made_up(
    args: Json, checked: Collection[str], history: Sequence[HistoryItem], system: str
) -> list[str]:
    """The names of the checked arguments that hold a value with no source."""
    sources = [(_folded(text), asked) for text, asked in [(system, []), *_sources(history)]]

    def has_source(value: Any) -> bool:
        # A result that only repeats what it was asked, as errors do, vouches for nothing.
        return any(_occurs(value, text) for text, asked in sources if value not in asked)

    return [name for name in checked if not all(map(has_source, _values(args.get(name))))]


def _sources(history: Sequence[HistoryItem]) -> Iterator[tuple[str, list[Any]]]:
    """Each text that the model did not write as a reply, with the values that it asked about."""
    asked = {call["id"]: call["args"] for item in history for call in calls_of(item)}
    for item in history:
        if item["kind"] == "result":
            yield item["text"], list(_values(asked.get(item["message"]["tool_call_id"])))
        elif item["kind"] != "model":
            yield item["text"], []


def _values(given: Any) -> Iterator[Any]:
    if isinstance(given, dict | list):
        for part in given.values() if isinstance(given, dict) else given:
            yield from _values(part)
    elif isinstance(given, str) and given.strip():
        yield _folded(given)
    elif isinstance(given, int | float) and not isinstance(given, bool):
        yield given


def _occurs(value: Any, text: str) -> bool:
    if isinstance(value, str):
        return bool(re.search(rf"(?<![a-z\d]){re.escape(value)}(?![a-z\d])", text))
    return any(float(found.replace(",", "")) == abs(value) for found in _NUMBER.findall(text))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
