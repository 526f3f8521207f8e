"""Makes stored values fit for a page that will be passed around."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from memory_bandit.common.redaction import redact
from memory_bandit.memory.note import well_formed

MAX_TEXT = 20_000  # characters
_LARGEST_EXACT = 2**53  # JavaScript rounds integers beyond this

# The shell that builds a report may not hold the keys that the run had, so shapes count too.
_KEY = re.compile(r"AIza[\w-]{35}|(?<![\w-])(?:sk-[\w-]{32,}|hf_\w{30,})", re.ASCII | re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{1,200}@")


def cleaned(data: Any) -> Any:
    """Return a copy with no secrets, overlong text, or number that a browser would misread."""
    return _copied(data, cache(_cleaned_text))


def _copied(value: Any, clean: Callable[[str], str]) -> Any:
    match value:
        case str():
            return clean(value)
        case dict():
            return {clean(str(key)): _copied(item, clean) for key, item in value.items()}
        case list() | tuple():
            return [_copied(item, clean) for item in value]
        case float() if not math.isfinite(value):
            return str(value)
        case int() if abs(value) > _LARGEST_EXACT:
            return str(value)
    return value


def masked(text: str) -> str:
    return _URL_PASSWORD.sub(r"\1[password]@", _KEY.sub("[key]", redact(well_formed(text))))


def _cleaned_text(text: str) -> str:
    text = masked(text)
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}\n[{len(text) - MAX_TEXT:,} more characters are left out]"
