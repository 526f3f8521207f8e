"""Notes from Markdown and text files."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError
from memory_bandit.memory.dates import day_in
from memory_bandit.memory.files.incoming import IncomingNote, any_case, in_parts
from memory_bandit.memory.note import DOCUMENT_SUFFIXES

MAX_DOCUMENT_BYTES = 20 * 2**20

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,5000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r"\s*(?:#{1,6}[ \t]+(\S.*)|(\S.*)\n={3,}[ \t]*$)", re.MULTILINE)
_BARE_TITLE = re.compile(r"""^(title[ \t]*:[ \t]*)([^\s"'|>].*?)[ \t]*$""", re.I | re.M)
_USED_UP = {"title", "keywords", "tags"}


def documents_under(folder: Path, suffixes: Collection[str] = DOCUMENT_SUFFIXES) -> Iterator[Path]:
    """List a folder's documents in name order, without hidden files and folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if path.suffix.lower() in suffixes and path.is_file():
                yield path


def from_document(path: Path, root: Path, encoding: str | None) -> list[IncomingNote]:
    front, text = _split_front_matter(read_text(path, MAX_DOCUMENT_BYTES, encoding))
    heading = _HEADING.match(text)
    title = front.get("title") or (heading and (heading[1] or heading[2]).strip())
    record = {
        "source_id": path.relative_to(root).as_posix(),
        "title": title or path.stem,
        "text": text.strip("\n").rstrip(),
        "keywords": front.get("keywords") or front.get("tags") or None,
        "date": front.get("date") or front.get("created") or day_in(path.stem),
    }
    try:
        return in_parts(record)
    except InputError as error:
        raise InputError(f"{path}:1: {error}") from None


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Split off front matter. It stays in the text if it says more than a title and keywords."""
    if found := _FRONT_MATTER.match(text):
        with suppress(yaml.YAMLError, RecursionError):
            # A title is text, whatever YAML would make of its colons and brackets.
            written = _BARE_TITLE.sub(lambda m: f"{m[1]}|-\n  {m[2]}", found[1])
            if isinstance(front := yaml.load(written, yaml.BaseLoader), dict):
                front = any_case(front)
                if isinstance(front.get("title", ""), str):
                    return front, text[found.end() :] if front.keys() <= _USED_UP else text
    return {}, text
