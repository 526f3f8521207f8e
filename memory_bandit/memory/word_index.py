"""The FTS5 index of one thread or bank.

It holds every version of a note that was ever searched, keyed by content, and knows nothing of
which are current. So branches and processes share it, and nothing in it can be out of date.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory_bandit.memory.derived import DerivedFile
from memory_bandit.memory.note import Note, digest
from memory_bandit.memory.tokens import terms, tokens

LAYOUT = 1  # raise it whenever the schema or tokens.py changes

# FTS5's own bm25() would count superseded versions, and rank differently after a resume.
# So `counts` holds each term as `term＊count`, and ranking is done on the current notes alone.
_SCHEMA = """
    CREATE TABLE docs (doc INTEGER PRIMARY KEY, key INTEGER UNIQUE NOT NULL, length INTEGER);
    CREATE VIRTUAL TABLE phrases USING fts5(tokens, tokenize=ascii, content='', columnsize=0);
    CREATE VIRTUAL TABLE counts
        USING fts5(terms, tokenize=ascii, content='', columnsize=0, detail=none);
    CREATE VIRTUAL TABLE postings USING fts5vocab(counts, instance)
"""
_TIMES, _AFTER_TIMES = "＊", "＋"
_FIELD_BREAK = " \u3000 "  # a token that no text yields, so that no phrase spans two fields

Numbers = NDArray[np.int64]


class WordIndex(DerivedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, LAYOUT, _SCHEMA)

    def docs_of(self, notes: Sequence[Note]) -> list[tuple[int, int]]:
        """Each note's number in the index and its length in terms, indexing those that are new."""
        fields = {digest(note.id, *_fields(note)): note for note in notes}
        rows = self.look_up("SELECT key, doc, length FROM docs", list(fields))
        known = {key: (doc, length) for key, doc, length in rows}
        new = {key: _entry(note) for key, note in fields.items() if key not in known}
        if new:
            with self.connection:
                known.update({key: self._insert(key, *entry) for key, entry in new.items()})
        return [known[key] for key in fields]

    def size(self) -> int:
        return int(self.connection.execute("SELECT max(doc) FROM docs").fetchone()[0] or 0)

    def with_phrase(self, text: str) -> Numbers:
        phrase = '"' + " ".join(tokens(text)) + '"'
        query = "SELECT group_concat(rowid) FROM phrases WHERE phrases MATCH ?"
        return _numbers(self.connection.execute(query, (phrase,)).fetchone()[0])

    def with_term(self, term: str) -> tuple[Numbers, Numbers]:
        """The documents that hold a term, and how often each does."""
        query = """
            SELECT term, group_concat(doc) FROM postings WHERE term >= ? AND term <= ? GROUP BY term
        """
        rows = self.connection.execute(query, (term + _TIMES, term + _AFTER_TIMES)).fetchall()
        docs = [_numbers(found) for _, found in rows]
        counts = [int(counted.rpartition(_TIMES)[2]) for counted, _ in rows]
        return np.concatenate(docs or [_numbers(None)]), np.repeat(counts, list(map(len, docs)))

    def _insert(self, key: int, phrases: str, counts: str, length: int) -> tuple[int, int]:
        run = self.connection.execute
        try:
            doc = run("INSERT INTO docs (key, length) VALUES (?, ?)", (key, length)).lastrowid
        except sqlite3.IntegrityError:  # another process was quicker
            return run("SELECT doc FROM docs WHERE key = ?", (key,)).fetchone()[0], length
        run("INSERT INTO phrases (rowid, tokens) VALUES (?, ?)", (doc, phrases))
        run("INSERT INTO counts (rowid, terms) VALUES (?, ?)", (doc, counts))
        return int(doc or 0), length


def searched_text(note: Note) -> str:
    return "\n".join(_fields(note))


def _fields(note: Note) -> list[str]:
    triple = filter(None, (note.subject, note.predicate, note.object))
    return [note.title, note.text, *note.keywords, *triple]


def _entry(note: Note) -> tuple[str, str, int]:
    phrases = _FIELD_BREAK.join(" ".join(tokens(field)) for field in _fields(note))
    counted = terms(searched_text(note))
    counts = " ".join([f"{term}{_TIMES}{count}" for term, count in counted.items()])
    return phrases, counts, counted.total()


def _numbers(joined: str | None) -> Numbers:
    return np.fromstring(joined or "", dtype=np.int64, sep=",")
