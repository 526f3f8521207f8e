"""Reads a file's records from JSON or from a table. An error begins with its line."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

from memory_bandit.errors import InputError

Records = Iterator[tuple[int, Any]]  # each with the line that it starts on

_SEPARATORS = re.compile(r"[\s\ufeff\x1a]*")
_LISTED = re.compile(r"[\s\ufeff\x1a,]*")
_HEADER_WITHIN = 100  # lines
_LONGEST_CELL = 10_000_000


def is_json(text: str) -> bool:
    return bool(re.match(r'[\s\ufeff]*(?:\{\s*["}]|\[\s*[{\["\]])', text))


def json_records(text: str, **options: Any) -> Records:
    """From JSON Lines, or from one array. `options` are for `json.JSONDecoder`."""
    between, at, end = _SEPARATORS, 0, len(text)
    if (opening := re.match(r'\s*\[(?=\s*[{"\]])', text)) and text.rstrip().endswith("]"):
        between, at, end = _LISTED, opening.end(), text.rindex("]")
    decoder, line, counted = json.JSONDecoder(**options), 1, 0
    while (at := _past(between, text, at)) < end:
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too long or deep"
            raise InputError(f"{line}: not valid JSON ({cause})") from None
        yield line, record


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def table_records(text: str, columns: Collection[str]) -> Records:
    """The header is the first line that names all of `columns`, and shows the delimiter."""
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines, columns)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    for line, cells in _rows(lines, start, delimiter):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{line}: more cells than columns; quote text with {delimiter!r}")
        if any(map(str.strip, cells)) and _names(cells) != header:
            yield line, dict(zip(header, cells, strict=False))


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    while start < len(lines):
        rest = (lines[place] for place in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error as error:
            if delimiter != "\t":
                raise InputError(f"{start + 1}: {error}") from None
            cells, taken = lines[start].rstrip("\n").split("\t"), 1  # such files rarely quote
        yield start + 1, cells
        start += taken


def _header(lines: list[str], columns: Collection[str]) -> tuple[int, str, list[str]]:
    wanted = " and ".join(f"`{column}`" for column in columns)
    for line, content in enumerate(lines[:_HEADER_WITHIN], 1):
        for delimiter in ",;\t|":
            cells = csv.reader([content[:10_000]], delimiter=delimiter, skipinitialspace=True)
            names = _names(next(cells, []))
            if set(columns) <= set(names):
                if any(names.count(column) > 1 for column in columns):
                    raise InputError(f"{line}: {wanted} must each name one column")
                return line, delimiter, names
    raise InputError(f"1: no header names the column{'s' * (len(columns) > 1)} {wanted}")


def _names(cells: list[str]) -> list[str]:
    return [" ".join(unicodedata.normalize("NFKC", cell).casefold().split()) for cell in cells]
