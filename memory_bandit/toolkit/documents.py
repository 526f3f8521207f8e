"""Searches a folder of the user's documents, cut and tokenized as notes are."""

import sqlite3
import threading
from functools import lru_cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError
from memory_bandit.memory.note import DOCUMENT_SUFFIXES, Note
from memory_bandit.memory.search.tokens import telling_terms, terms
from memory_bandit.memory.search.vectors import pieces
from memory_bandit.tools.folders import visible_files

MAX_FILES = 20_000
MAX_BYTES = 20_000_000


class Passage(NamedTuple):
    source: str
    text: str


class _File(NamedTuple):
    name: str
    path: Path
    size: int
    changed: int


def documents_in(folder: Path) -> tuple[_File, ...]:
    """Return the Markdown and text files, as they stand now."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    advice = "name a smaller folder, or import this one into a bank with `mbw memory import`"
    files = list(islice(visible_files(folder), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds more than {MAX_FILES:,} files; {advice}")
    documents = tuple(
        _File(name, path, (status := path.stat()).st_size, status.st_mtime_ns)
        for name, path in files
        if path.suffix.lower() in DOCUMENT_SUFFIXES
    )
    if sum(document.size for document in documents) > MAX_BYTES:
        raise InputError(f"{folder} holds more than {MAX_BYTES:,} bytes of text; {advice}")
    return documents


class Index:
    """Passages ranked by FTS5's BM25, in memory: nothing is written beside the documents."""

    def __init__(self, documents: tuple[_File, ...]) -> None:
        self.unreadable: list[str] = []
        self._passages: list[Passage] = []
        for document in documents:
            try:
                text = read_text(document.path, MAX_BYTES)
            except InputError:
                self.unreadable.append(document.name)
            else:
                parts = pieces(Note(id="", title="", text=text)) if text.strip() else []
                self._passages += [Passage(document.name, part) for part in parts]
        self._lock = threading.Lock()
        self._words = sqlite3.connect(":memory:", check_same_thread=False)
        self._words.execute("CREATE VIRTUAL TABLE t USING fts5(terms, tokenize=ascii, content='')")
        rows = (" ".join(terms("\n".join(passage)).elements()) for passage in self._passages)
        self._words.executemany("INSERT INTO t (rowid, terms) VALUES (?, ?)", enumerate(rows))

    def search(self, query: str, top: int) -> list[Passage]:
        # Terms hold no ASCII punctuation, so none can end its quotes.
        any_term = " OR ".join(f'"{term}"' for term in telling_terms(query))
        if not any_term:
            return []
        ranked = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank, rowid LIMIT ?"
        with self._lock:
            return [self._passages[row] for (row,) in self._words.execute(ranked, (any_term, top))]


def index_of(folder: Path) -> Index:
    """Return the documents' index. It is built on first use, and again once any has changed."""
    return _index(documents_in(folder))


_index = lru_cache(maxsize=4)(Index)


_SECONDS = 10
_EXCERPT = 600
_REGIONS = {"en": "us-en", "ja": "jp-jp"}


def web_client() -> ModuleType:
    try:
        return import_module("ddgs")
    except ImportError as error:
        raise InputError(
            "web search needs the `web` extra: pip install '.[web]' in a clone"
        ) from error


def search_web(query: str, lang: str, top: int) -> list[Passage]:
    client = web_client().DDGS(timeout=_SECONDS)
    try:
        pages = client.text(query, region=_REGIONS[lang], max_results=top)
    except Exception as error:
        if "No results" in str(error):  # ddgs raises for an empty list, too
            return []
        raise
    return [Passage(page["href"], f"{page['title']}: {page['body']}"[:_EXCERPT]) for page in pages]
