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
from memory_bandit.memory.markup import keywords_of
from memory_bandit.memory.neighbours import sketch
from memory_bandit.memory.note import Note, digest
from memory_bandit.memory.tokens import terms, tokens

LAYOUT = 2  # raise it whenever the schema or tokens.py changes

# FTS5's own bm25() would count superseded versions, and rank differently after a resume.
# So `counts` holds each term as `term＊count＊1 if in the title`, and ranking is done in numpy.
_SCHEMA = """
    CREATE TABLE docs (doc INTEGER PRIMARY KEY, key INTEGER UNIQUE, length INTEGER, sketch BLOB);
    CREATE VIRTUAL TABLE phrases USING fts5(tokens, tokenize=ascii, content='', columnsize=0);
    CREATE VIRTUAL TABLE counts
        USING fts5(terms, tokenize=ascii, content='', columnsize=0, detail=none);
    CREATE VIRTUAL TABLE postings USING fts5vocab(counts, instance)
"""
_TIMES, _AFTER_TIMES = "＊", "＋"
_FIELD_BREAK = " \u3000 "  # a token that no text yields, so that no phrase spans two fields

Numbers = NDArray[np.int64]
Doc = tuple[int, int, bytes]  # its number, its length in terms, and its sketch


class WordIndex(DerivedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, LAYOUT, _SCHEMA)

    def docs_of(self, notes: Sequence[Note]) -> list[Doc]:
        """Each note's document, indexing those that are new."""
        fields = {digest(note.id, *_fields(note)): note for note in notes}
        rows = self.look_up("SELECT key, doc, length, sketch FROM docs", list(fields))
        known: dict[int, Doc] = {row[0]: row[1:] for row in rows}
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

    def with_term(self, term: str) -> Numbers:
        """Three rows: the documents that hold a term, how often, and whether in the title."""
        query = """
            SELECT term, group_concat(doc) FROM postings WHERE term >= ? AND term <= ? GROUP BY term
        """
        rows = self.connection.execute(query, (term + _TIMES, term + _AFTER_TIMES)).fetchall()
        docs = [_numbers(found) for _, found in rows]
        facts = np.array([marked.split(_TIMES)[1:] for marked, _ in rows], np.int64).reshape(-1, 2)
        repeated = np.repeat(facts.T, list(map(len, docs)), axis=1)
        return np.vstack([np.concatenate(docs or [_numbers(None)]), repeated])

    def _insert(self, key: int, phrases: str, counts: str, length: int, bits: bytes) -> Doc:
        run = self.connection.execute
        try:
            doc = run("INSERT INTO docs VALUES (NULL, ?, ?, ?)", (key, length, bits)).lastrowid
        except sqlite3.IntegrityError:  # another process was quicker
            return run("SELECT doc FROM docs WHERE key = ?", (key,)).fetchone()[0], length, bits
        run("INSERT INTO phrases (rowid, tokens) VALUES (?, ?)", (doc, phrases))
        run("INSERT INTO counts (rowid, terms) VALUES (?, ?)", (doc, counts))
        return int(doc or 0), length, bits


def _fields(note: Note) -> list[str]:
    triple = filter(None, (note.subject, note.predicate, note.object))
    return [note.title, note.text, *note.keywords, *triple]


def _entry(note: Note) -> tuple[str, str, int, bytes]:
    phrases = _FIELD_BREAK.join(" ".join(tokens(field)) for field in _fields(note))
    counted = terms("\n".join(_fields(note)))
    titled = terms("\n".join([note.title, *keywords_of(note)]))
    marked = [f"{term}{_TIMES}{n}{_TIMES}{int(term in titled)}" for term, n in counted.items()]
    return phrases, " ".join(marked), counted.total(), sketch(counted)


def _numbers(joined: str | None) -> Numbers:
    return np.fromstring(joined or "", dtype=np.int64, sep=",")
