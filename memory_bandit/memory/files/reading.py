"""Reads notes from JSON Lines, or from Markdown and text files. Nothing is written here."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from memory_bandit.errors import InputError
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.note import MAX_TEXT, MAX_TITLE, Note, id_of
from memory_bandit.memory.note_set import NoteChange
from memory_bandit.memory.progress import OnProgress, no_progress
from memory_bandit.textfiles import read_text

EXPORT_FORMAT = 1
MAX_FILE_BYTES = 500 * 2**20
MAX_DOCUMENT_BYTES = 20 * 2**20
DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt", ".text")

_OUR_ID = re.compile(r"memory:([0-9]{1,9})")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,5000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"\s*(?:#{1,6}[ \t]+(\S.*)|(\S.*)\n={3,}[ \t]*$)", re.MULTILINE)
_SEPARATORS = re.compile(r"[\s\ufeff\x1a]*")
_LISTED = re.compile(r"[\s\ufeff\x1a,]*")


class IncomingNote(NamedTuple):
    id: str | None  # the id that it had, if that is one of ours
    fields: NoteChange


def read_notes(path: Path, progress: OnProgress = no_progress) -> list[IncomingNote]:
    """The notes in a file or folder, or an `InputError` that names the file and the line."""
    if path.is_dir():
        files, batch = list(_documents(path)), []
        for done, file in enumerate(files, 1):
            batch += _from_document(file, path)
            progress("reading", done, len(files))
        if not batch:
            raise InputError(f"{path}: holds no Markdown or text file with anything in it")
        return batch
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        return _from_document(path, path.parent)
    return list(_from_json_lines(path))


def read_queries(path: Path) -> list[str]:
    queries = []
    for line, record in _records(path):
        query = _any_case(record).get("query") if isinstance(record, dict) else None
        if not isinstance(query, str):
            raise InputError(f'{path}:{line}: expected an object such as {{"query": "…"}}')
        queries.append(query)
    return queries


def _any_case(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in record.items()}


def _incoming(record: Mapping[str, Any]) -> IncomingNote:
    """Keys are read in any letter case, and those that are no field of a note are passed over."""
    given = _any_case(record)
    if type(given.get("format")) is int and given["format"] > EXPORT_FORMAT:
        raise InputError("exported by a newer release; upgrade to import it")
    if given.get("text") is None:
        raise InputError(f'"text" is missing; the keys are {", ".join(given)[:200] or "none"}')
    fields = {name: given[name] for name in Note._fields[1:] if given.get(name) is not None}
    if isinstance(fields.get("keywords"), str):
        fields["keywords"] = [word.strip() for word in re.split("[,、]", fields["keywords"])]
    ours = _OUR_ID.fullmatch(str(given.get("id")))
    if not ours and given.get("id") not in (None, ""):
        fields.setdefault("source_id", given["id"])
    return IncomingNote(ours and id_of(int(ours[1])), checked_fields({"title": "", **fields}))


def _from_json_lines(path: Path) -> Iterator[IncomingNote]:
    seen: dict[str, int] = {}
    for line, record in _records(path):
        try:
            if not isinstance(record, dict):
                raise InputError('expected an object, such as {"title": "…", "text": "…"}')
            incoming = _incoming(record)
            if incoming.id and seen.setdefault(incoming.id, line) != line:
                raise InputError(f"{incoming.id} is also the id on line {seen[incoming.id]}")
        except InputError as error:
            raise InputError(f"{path}:{line}: {error}") from None
        yield incoming


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value with the line that it starts on. One array of them is read as well."""
    text = read_text(path, MAX_FILE_BYTES)
    between, at, end = _SEPARATORS, 0, len(text)
    if (opening := re.match(r"\s*\[(?=\s*[{\]])", text)) and text.rstrip().endswith("]"):
        between, at, end = _LISTED, opening.end(), text.rindex("]")
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (at := _past(between, text, at)) < end:
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too long or deep"
            raise InputError(f"{path}:{line}: not valid JSON ({cause})") from None
        yield line, record


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _documents(folder: Path) -> Iterator[Path]:
    """In name order, leaving out hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if path.suffix.lower() in DOCUMENT_SUFFIXES and path.is_file():
                yield path


def _from_document(path: Path, root: Path) -> list[IncomingNote]:
    """One note, or several if the file is longer than a note may be."""
    front, text = _split_front_matter(read_text(path, MAX_DOCUMENT_BYTES))
    heading = _HEADING.match(text)
    title = front.get("title") or (heading and (heading[1] or heading[2]).strip())
    title = str(title or path.stem)[: MAX_TITLE - 20]
    tags = front.get("keywords") or front.get("tags") or None
    source = path.relative_to(root).as_posix()
    parts = _parts(text.strip("\n").rstrip())
    batch = []
    for number, part in enumerate(parts, 1):
        suffix = f" ({number}/{len(parts)})" if len(parts) > 1 else ""
        record = {"source_id": source, "title": title + suffix, "text": part, "keywords": tags}
        try:
            batch.append(_incoming(record))
        except InputError as error:
            raise InputError(f"{path}:1: {error}") from None
    return batch


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The title and keywords of any front matter. It stays in the text if it says more."""
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError):
            front = yaml.load(found[1], yaml.BaseLoader)
            if isinstance(front, dict) and isinstance(front.get("title", ""), str):
                used_up = front.keys() <= {"title", "keywords", "tags"}
                return front, text[found.end() :] if used_up else text
    return {}, text


def _parts(text: str) -> list[str]:
    parts = []
    while len(text) > MAX_TEXT:
        breaks = (text.rfind(mark, MAX_TEXT // 2, MAX_TEXT) for mark in ("\n#", "\n\n", "\n", " "))
        cut = next((place for place in breaks if place > 0), MAX_TEXT)
        parts.append(text[:cut])
        text = text[cut:].lstrip("\n")
    return [*parts, text] if text else parts
