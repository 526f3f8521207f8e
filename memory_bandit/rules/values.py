"""Finds a value of a call's arguments in a text."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from memory_bandit.common.storable import ERASED

Value = str | int | float

# As in 2,400. Among other bare commas, as in a row of a table, they are numbers side by side.
_GROUPED_DIGITS = re.compile(r"(?<![\d.,\[])\d{1,3}(?:,\d{3})+(?!\d|,[!-~])")
_LABEL = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)|memory:\d+|(?<=:)\d{6,}(?=\])")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBER_AS_TEXT = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")  # "007" is a code, and not 7


def values_in(given: Any) -> Iterator[Value]:
    """Return every text and number in a JSON value, a mapping's keys too."""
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


def folded(text: str) -> str:
    """Prepare a text for `occurs`. JSON is read as JSON, for its escapes and its lists."""
    if text.lstrip().startswith(("[", "{", '"')):
        with suppress(ValueError, RecursionError):
            text = written_out([json.loads(text)])
    return _plain(text)


def occurs(value: Value, text: str) -> bool:
    """Return whether a `folded` text holds the value whole, and not within a word or a number."""
    if isinstance(value, str):
        value = _plain(value)
        alone = rf"(?<![a-z\d])(?!(?<=\d\.)\d){re.escape(value)}(?![a-z\d])(?!(?<=\d)\.\d)"
        if "@" in value:  # a part of an address is someone else's address
            alone = rf"(?<![a-z\d][._+-]){alone}(?![._+-]+[a-z\d])"
        if value in text and re.search(alone, text):
            return True
        if not _NUMBER_AS_TEXT.fullmatch(value):
            return False
    return Decimal(str(value)).copy_abs() in map(Decimal, _NUMBER.findall(text))


def spelling_free(value: Value) -> str:
    """Return one text for all the values that `occurs` takes for each other."""
    text = _plain(value) if isinstance(value, str) else f"{Decimal(str(value)):f}"
    text = "".join(c for c in text if not c.isspace() and unicodedata.category(c) != "Cf")
    return text.rstrip("0").rstrip(".") if "." in text and _NUMBER_AS_TEXT.fullmatch(text) else text


def without_labels(text: str, value: Value) -> str:
    """Take dates and note ids out of a text of ours, unless the value holds a whole one."""
    return text if _LABEL.search(str(value)) else _LABEL.sub("#", text)


def without_erased(text: str) -> str:
    """Take out what is left of a word that was erased in part, since nobody gave that."""
    if ERASED not in text:
        return text
    return " ".join(ERASED if ERASED in word else word for word in text.split())


def _plain(text: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _GROUPED_DIGITS.sub(lambda found: found[0].replace(",", ""), plain)
