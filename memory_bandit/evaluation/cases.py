"""A chat agent's test cases: reading them from a file, and judging an answer."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.storable import storable
from memory_bandit.textfiles import read_text

MAX_BYTES = 20_000_000
MAX_CASES = 10_000
MAX_MESSAGES = 100

_SHAPE = 'a case is {"input": "...", "expected": "..."}'
_COLUMNS = {"input", "expected"}
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")

Rows = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class Case:
    messages: tuple[str, ...] = ()  # sent in order, in one thread
    expected: tuple[str, ...] = ()  # any one will do
    line: int | None = None

    def accepts(self, reply: str | None) -> bool:
        text = _folded(reply or "")
        return not self.expected or any(_holds(text, _folded(one)) for one in self.expected)


def read_cases(path: Path) -> list[Case]:
    """From JSON Lines, or from a table with the columns `input` and `expected`."""
    text = read_text(path, MAX_BYTES)
    rows = _table_rows if path.suffix.lower() in (".csv", ".tsv") else _json_rows
    cases: dict[tuple[str, ...], Case] = {}
    try:
        for line, row in rows(text):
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


def _json_rows(text: str) -> Rows:
    for line, content in enumerate(text.split("\n"), 1):
        if content := content.lstrip("\ufeff").strip():
            try:  # numbers stay as they are written
                yield line, json.loads(content, parse_int=str, parse_float=str)
            except (ValueError, RecursionError):
                raise InputError(f"{line}: not JSON; one to a line, {_SHAPE}") from None


def _table_rows(text: str) -> Rows:
    """The header is the first line that names both columns, and shows the delimiter."""
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(f"{line}: more cells than columns; quote text with {delimiter!r}")
            if any(map(str.strip, cells)) and _names(cells) != header:
                yield line, dict(zip(header, cells, strict=False))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{line}: {error}") from None


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for line, content in enumerate(lines[:100], 1):
        for delimiter in ",;\t|":
            cells = csv.reader([content[:10_000]], delimiter=delimiter, skipinitialspace=True)
            names = _names(next(cells, []))
            if _COLUMNS.issubset(names):
                if any(names.count(column) > 1 for column in _COLUMNS):
                    raise InputError(f"{line}: `input` and `expected` must each name one column")
                return line, delimiter, names
    raise InputError("1: no header names the columns `input` and `expected`")


def _names(cells: list[str]) -> list[str]:
    return [_folded(cell) for cell in cells]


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
