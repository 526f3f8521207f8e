"""Takes erased text out of stored values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Interrupt

from memory_bandit.memory.quotations import ERASED

# The keys of the state, of events and of messages that hold text. The others hold names and ids.
_TEXT_KEYS = frozenset(
    """text short written message briefing result returned reply reason reasons question aux_prompt
    title remark stopped problem detail answer_prefix text_with_calls system pad picture noticed
    retrieved address content artifact args validated asked shown world options
    __error__ __interrupt__ __resume__""".split()  # noqa: SIM905
)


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
