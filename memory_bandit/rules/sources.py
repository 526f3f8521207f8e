"""Finds out whether a value was copied from a text that the model did not cause."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from memory_bandit.rules.record import Record

Value = str | int | float

_GROUPED_DIGITS = re.compile(r"(?<![\d.])(?<!\d,)\d{1,3}(?:,\d{3})+(?!\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBER_AS_TEXT = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")  # "007" is a code, and not 7


def values_in(given: Any) -> Iterator[Value]:
    """Give every text and number in a JSON value, a mapping's keys too."""
    if isinstance(given, dict):
        given = [*given, *given.values()]
    if isinstance(given, list):
        for part in given:
            yield from values_in(part)
    elif type(given) in (int, float) or (isinstance(given, str) and given.strip()):
        yield given


def written_out(args: Any) -> str:
    """Write the values of a call's arguments as one text."""
    values = values_in([*args.values()] if isinstance(args, dict) else args)
    return "\n".join(
        value if isinstance(value, str) else f"{Decimal(str(value)):f}" for value in values
    )


def has_source(value: Value, instructions: str, record: Record) -> bool:
    """Tell whether the user or the author gave the value, or a tool did before the model had.

    Once a tool has taken a value from the model, any later text may only be handing it back.
    """
    if _occurs(value, instructions):
        return True
    handed_in = False
    for place, text in enumerate(record.texts):
        if text.author == "user":
            if _occurs(value, text.text):
                return True
        elif handed_in or place >= record.texts_seen or not _occurs(value, text.text):
            continue
        elif text.author == "model":
            handed_in = True
        elif not _occurs(value, text.asked):  # an error often repeats what it was asked
            return True
    return False


def _occurs(value: Value, text: str) -> bool:
    """Tell whether the text holds the value whole, and not as part of a word or a number."""
    text = _folded(_unescaped(text))
    if isinstance(value, str):
        value = _folded(value)
        alone = rf"(?<![a-z\d])(?!(?<=\d\.)\d){re.escape(value)}(?![a-z\d])(?!(?<=\d)\.\d)"
        if value in text and re.search(alone, text):
            return True
        if not _NUMBER_AS_TEXT.fullmatch(value):
            return False
    return Decimal(str(value)).copy_abs() in map(Decimal, _NUMBER.findall(text))


def _unescaped(text: str) -> str:
    """Undo JSON's escapes, in which a line break or a kanji is not what the model copies."""
    if "\\" in text:
        with suppress(ValueError, RecursionError):
            return written_out([json.loads(text)])
    return text


def _folded(text: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _GROUPED_DIGITS.sub(lambda found: found[0].replace(",", ""), folded)
