"""Reads notes and queries from the files that a command names. Nothing is written here."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memory_bandit.common.files import read_text
from memory_bandit.common.records import Records, is_json, json_records, table_records
from memory_bandit.errors import InputError
from memory_bandit.memory.files.chatgpt import from_conversation, is_conversation, texts_in_zip
from memory_bandit.memory.files.documents import documents_under, from_document
from memory_bandit.memory.files.generative_agents import from_nodes, is_nodes
from memory_bandit.memory.files.incoming import IncomingNote, any_case, incoming, unknown_names
from memory_bandit.memory.note import DOCUMENT_SUFFIXES
from memory_bandit.memory.progress import OnProgress, no_progress

MAX_FILE_BYTES = 500 * 2**20

TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_NOT_TEXT_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".pptx")

log = logging.getLogger(__name__)


def read_notes(
    path: Path,
    progress: OnProgress = no_progress,
    encoding: str | None = None,
    *,
    may_be_empty: bool = False,
) -> list[IncomingNote]:
    """Return the notes in a file or folder, or an `InputError` that names the file and the line."""
    if path.is_dir():
        files, batch = _documents_in(path), []
        for done, file in enumerate(files, 1):
            batch += from_document(file, path, encoding)
            progress("reading", done, len(files))
        if not batch and not may_be_empty:
            raise InputError(f"{path}: holds no Markdown or text file with anything in it")
        return batch
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        return from_document(path, path.parent, encoding)
    if path.suffix.lower() == ".zip":
        batch = []
        for name, text in texts_in_zip(path, MAX_FILE_BYTES):
            with _naming(path / name):
                batch += _notes(json_records(text))
        return batch
    if path.suffix.lower() in _NOT_TEXT_SUFFIXES:
        raise InputError(f"{path}: this format is not read. Save it as Markdown, text or CSV first")
    text = read_text(path, MAX_FILE_BYTES, encoding)
    with _naming(path):
        if path.suffix.lower() in TABLE_SUFFIXES:
            return list(_notes(_without_empty_cells(table_records(text, ["text"]))))
        return list(_notes(json_records(text)))


def _documents_in(folder: Path) -> list[Path]:
    others = (*_NOT_TEXT_SUFFIXES, *TABLE_SUFFIXES, *_JSON_SUFFIXES, ".html", ".zip")
    files = list(documents_under(folder, (*DOCUMENT_SUFFIXES, *others)))
    if left := [file.name for file in files if file.suffix.lower() in others]:
        named = ", ".join(left[:3]) + f" and {len(left) - 3:,} more" * (len(left) > 3)
        log.warning("Of a folder, only Markdown and text files are read. Left out: %s", named)
    return [file for file in files if file.suffix.lower() in DOCUMENT_SUFFIXES]


def read_queries(path: Path, encoding: str | None = None) -> list[str]:
    """Read queries: one a line, or the `query` of each record."""
    text, suffix = read_text(path, MAX_FILE_BYTES, encoding), path.suffix.lower()
    with _naming(path):
        if suffix in TABLE_SUFFIXES:
            return [_query(*row) for row in table_records(text, ["query"])]
        if suffix in _JSON_SUFFIXES or is_json(text):
            return [_query(*row) for row in json_records(text)]
    return [line.strip() for line in text.split("\n") if line.strip()]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}:{error}") from None


def _query(line: int, record: Any) -> str:
    query = any_case(record).get("query") if isinstance(record, dict) else record
    if not isinstance(query, str):
        raise InputError(f'{line}: expected an object such as {{"query": "…"}}')
    return query


def _without_empty_cells(rows: Records) -> Records:
    for line, row in rows:
        yield (
            line,
            {name: cell.strip() for name, cell in row.items() if cell.strip() or name == "text"},
        )


def _notes(records: Records) -> Iterator[IncomingNote]:
    seen: dict[str, int] = {}
    unknown: set[str] = set()
    for line, record in records:
        try:
            if not isinstance(record, dict):
                raise InputError('expected an object, such as {"title": "…", "text": "…"}')
            notes = _notes_of(record, unknown)
            for key in filter(None, (note.id for note in notes)):
                if seen.setdefault(key, line) != line:
                    raise InputError(f"{key} is also the id on line {seen[key]}")
        except InputError as error:
            raise InputError(f"{line}: {error}") from None
        yield from notes
    if unknown:
        log.warning("These are no fields of a note, and are passed over: %.200s", sorted(unknown))


def _notes_of(record: dict[str, Any], unknown: set[str]) -> list[IncomingNote]:
    """Turn records into notes, and add the names of skipped fields to `unknown`."""
    if is_conversation(record):
        return from_conversation(record)
    if is_nodes(record):
        return from_nodes(record)
    unknown |= unknown_names(record)
    return [incoming(record)]
