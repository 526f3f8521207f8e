"""Scores and failures as a person reads them."""

import ast
import math
from decimal import Decimal
from math import floor, log10

from memory_bandit import errors

_DIGITS = 6
_WRITTEN_OUT = range(-9, 15)  # powers of ten; beyond them, zeros are too many to count


def score_text(score: object) -> str | None:
    """Six significant digits, or more where the whole part and two decimals need them."""
    if not isinstance(score, int | float):
        return None if score is None else str(score)
    if isinstance(score, int):
        return f"{score:,}"
    if not math.isfinite(score) or (power := Decimal(score).adjusted()) not in _WRITTEN_OUT:
        return f"{score:g}"
    return f"{Decimal(f'{score + 0.0:.{max(_DIGITS, power + 3)}g}'):,f}"


def failure_text(stored: str) -> str:
    """A checkpoint keeps an error as its `repr`. Our own messages need no class before them."""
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
