"""A chat agent's test cases: reading them from a file, and judging an answer."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.records import is_json, json_records, table_records
from memory_bandit.storable import storable
from memory_bandit.textfiles import read_text

MAX_BYTES = 20_000_000
MAX_CASES = 10_000
MAX_MESSAGES = 100

_SHAPE = 'a case is {"input": "...", "expected": "..."}'
_COLUMNS = ("input", "expected")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Case:
    messages: tuple[str, ...] = ()  # sent in order, in one thread
    expected: tuple[str, ...] = ()  # any one will do
    line: int | None = None

    def accepts(self, reply: str | None) -> bool:
        text = _folded(reply or "")
        return not self.expected or any(_holds(text, _folded(one)) for one in self.expected)


def read_cases(path: Path, encoding: str | None = None) -> list[Case]:
    """From JSON, or from a table with the columns `input` and `expected`."""
    text = read_text(path, MAX_BYTES, encoding)
    as_json = is_json(text) or path.suffix.lower() in (".json", ".jsonl")
    # Numbers stay as they are written.
    rows = (
        json_records(text, parse_int=str, parse_float=str)
        if as_json
        else table_records(text, _COLUMNS)
    )
    cases: dict[tuple[str, ...], Case] = {}
    try:
        for line, row in rows:
            case = _case(row, line)
            if earlier := cases.get(case.messages):
                raise InputError(f"{line}: the input repeats that of line {earlier.line}")
            if len(cases) == MAX_CASES:
                raise InputError(f"{line}: more than {MAX_CASES:,} cases")
            cases[case.messages] = case
    except InputError as error:
        raise InputError(f"{path}:{error}") from None
    if not cases:
        raise InputError(f"{path}: holds no case; {_SHAPE}")
    return list(cases.values())


def _case(row: Any, line: int) -> Case:
    if not isinstance(row, dict):
        raise InputError(f"{line}: {_SHAPE}")
    fields = {_folded(key): value for key, value in row.items()}
    messages, expected = (_texts(fields.get(key), key, line) for key in ("input", "expected"))
    if len(messages) > MAX_MESSAGES:
        raise InputError(f"{line}: more than {MAX_MESSAGES} messages")
    return Case(messages, expected, line)


def _texts(value: Any, key: str, line: int) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        raise InputError(f"{line}: `{key}` must be text, or a list of texts; {_SHAPE}")
    return tuple(storable(item.strip()) for item in items)


def _folded(text: str) -> str:
    flat = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _THOUSANDS.sub("", flat.replace("’", "'").replace("−", "-"))


def _holds(text: str, wanted: str) -> bool:
    """Whole words and whole numbers only: 4 is not in 42, 4.5 or -4. Japanese has no word ends."""
    before = after = ""
    if wanted[0].isdigit():
        before = r"(?<![\da-z])(?<!\d\.)(?<!(?<![\da-z])-)"
    elif _is_spaced(wanted[0]):
        before = r"(?<![\da-zß-ԯ])"
    if wanted[-1].isdigit():
        after = r"(?!\d|\.0*[1-9])"
    elif _is_spaced(wanted[-1]):
        after = r"(?![\da-zß-ԯ])"
    return re.search(before + re.escape(wanted) + after, text) is not None


def _is_spaced(character: str) -> bool:
    """Whether it is a Latin, Greek or Cyrillic letter."""
    return character.isalpha() and character <= "ԯ"
