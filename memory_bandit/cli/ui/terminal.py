"""Writes text to a terminal as text."""

import json
import re
import sys

from memory_bandit.errors import MemoryBanditError

# Control characters other than tab and newline, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that would steer a terminal spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str, width: int = 100) -> str:
    flat = printable(" ".join(text.split()))
    return flat if len(flat) <= width else flat[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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
