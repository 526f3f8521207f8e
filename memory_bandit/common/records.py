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
_Rows = list[tuple[int, list[str]]]

_SEPARATORS = re.compile(r"[\s\ufeff\x1a]*")
_LISTED = re.compile(r"[\s\ufeff\x1a,]*")
_RULE = re.compile(r"[\s|:]*-[\s|:+-]*")  # the line under a Markdown table's header
_CLOSING_FENCE = re.compile(r"\n```\s*\Z")  # of a table copied from a chat
_QUOTING = 'a cell that opens with " must end with one, and double those inside it'
_HEADER_WITHIN = 100  # lines
_LONGEST_CELL = 10_000_000


def is_json(text: str) -> bool:
    return bool(re.match(r'[\s\ufeff]*(?:\{\s*["}]|\[\s*[{\["\]])', text))


def json_records(text: str, **options: Any) -> Records:
    """Read records from JSON Lines, or from one array. `options` are for `json.JSONDecoder`."""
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
    """Read the rows under the first line that names all of `columns`, with its delimiter."""
    lines = io.StringIO(_CLOSING_FENCE.sub("\n", text)).readlines()
    start, delimiter, header = _header(lines, columns)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    cure = f"quote text with {delimiter!r}"
    if delimiter == "|" and _RULE.fullmatch("".join(lines[start : start + 1])):
        header, cure = header if header[-1] else header[:-1], r"write a | in text as \|"
        rows = _markdown_rows(lines, start)
    elif delimiter == "\t":
        rows = _tsv_rows(lines, start, len(header))
    else:
        rows = _rows(lines, start, delimiter)
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{line}: more cells than columns; {cure}")
        if _names(cells[: len(header)]) != header:
            yield line, dict(zip(header, cells, strict=False))


def _rows(lines: list[str], start: int, delimiter: str, **dialect: Any) -> _Rows:
    """Read the rows that hold anything, after the first `start` lines."""
    reader = csv.reader(
        lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True, **dialect
    )
    rows, line = [], start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((line, cells))
            line = start + reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace("\t", "\\t")
        raise InputError(f"{line}: {cause}; {_QUOTING}") from None
    return rows


def _tsv_rows(lines: list[str], start: int, width: int) -> _Rows:
    """Read a TSV of either kind: spreadsheets quote cells, while to scripts a quote is text."""
    try:
        rows = _rows(lines, start, "\t")
    except InputError:
        rows = _rows(lines, start, "\t", quoting=csv.QUOTE_NONE)
        if any(len(cells) < width for _, cells in rows):  # it may be part of a quoted cell
            raise
    for line, cells in rows:
        if any(map(_holds_rows, cells)):
            raise InputError(f"{line}: a quote takes in what look like further rows; {_QUOTING}")
    return rows


def _holds_rows(cell: str) -> bool:
    """Return whether a cell has a tab for each line break, as after an unclosed quote."""
    return "\t" in cell and 0 < len(re.findall("\n+", cell)) <= cell.count("\t")


def _markdown_rows(lines: list[str], start: int) -> _Rows:
    """Read a Markdown table, in which quotes are text and a backslash escapes only `|`."""
    lines = ["" if _RULE.fullmatch(line) else re.sub(r"\\(?!\|)", r"\\\\", line) for line in lines]
    return _rows(lines, start, "|", quoting=csv.QUOTE_NONE, escapechar="\\")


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
