"""Writes text to a terminal as text."""

import json
import sys

from memory_bandit.errors import MemoryBanditError
from memory_bandit.narration.text import printable


def print_json(value: object) -> None:
    """One line of JSON. The escapes that `printable` adds are JSON's own."""
    is_utf8 = (sys.stdout.encoding or "utf8").lower().replace("-", "") == "utf8"
    print(printable(json.dumps(value, ensure_ascii=not is_utf8)))


def tell(text: str) -> None:
    """Progress and errors go to standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def explain(error: BaseException) -> str:
    """Our own errors are worded for people; any other is a bug, here or in the user's code."""
    from memory_bandit.redaction import redact

    if isinstance(error, MemoryBanditError):
        return redact(str(error))
    return redact(f"{type(error).__name__}: {error} (--debug shows the traceback)")
