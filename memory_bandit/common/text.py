"""Format text, counts and amounts for people to read."""

import ast
import math
import re
from decimal import Decimal
from math import floor, log10

from memory_bandit import errors

# Control characters other than tab and newline, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with anything that would steer a terminal spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str, width: int = 100) -> str:
    flat = printable(" ".join(text.split()))
    return flat if len(flat) <= width else flat[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


_DIGITS = 6
_WRITTEN_OUT = range(-9, 15)  # powers of ten; beyond them, zeros are too many to count


def score_text(score: object) -> str | None:
    """Format a score to six significant digits, and to two decimals at least."""
    if not isinstance(score, int | float):
        return None if score is None else str(score)
    if isinstance(score, int):
        return f"{score:,}"
    if not math.isfinite(score) or (power := Decimal(score).adjusted()) not in _WRITTEN_OUT:
        return f"{score:g}"
    return f"{Decimal(f'{score + 0.0:.{max(_DIGITS, power + 3)}g}'):,f}"


def failure_text(stored: str) -> str:
    """Turn the `repr` of an error, as a checkpoint keeps it, into a message for people."""
    try:
        call = ast.parse(stored, mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.keywords:
            return stored
        name, message = call.func.id, ", ".join(str(ast.literal_eval(arg)) for arg in call.args)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return stored
    return message if message and hasattr(errors, name) else f"{name}: {message}".removesuffix(": ")


def dollars(cost: float) -> str:
    """Show a small amount to two digits, since a call costs a fraction of a cent."""
    return f"${cost:,.{max(2, 1 - floor(log10(cost))) if cost else 2}f}"
