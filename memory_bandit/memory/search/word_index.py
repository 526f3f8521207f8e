"""The word index of one thread or bank: FTS5 for matching, and packed term counts for ranking.

It holds every version of a note that was ever searched, keyed by content, and knows nothing of
which are current. So branches and processes share it, and nothing in it can be out of date.
FTS5's own bm25() is not used: it would count superseded versions, and so rank differently after
a resume.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory_bandit.memory.markup import keywords_of
from memory_bandit.memory.note import DOCUMENT_SUFFIXES, Note, digest
from memory_bandit.memory.search.derived_files import DerivedFile
from memory_bandit.memory.search.neighbours import sketch
from memory_bandit.memory.search.tokens import terms, tokens, wording_of

LAYOUT = 4  # raise it whenever the schema or tokens.py changes

_SCHEMA = """
    CREATE TABLE docs (doc INTEGER PRIMARY KEY, key INTEGER UNIQUE, length INTEGER, sketch BLOB,
        wording INTEGER);
    CREATE VIRTUAL TABLE phrases USING fts5(tokens, tokenize=ascii, content='', columnsize=0);
    CREATE TABLE postings (term TEXT, block INTEGER, packed BLOB, PRIMARY KEY (term, block))
"""
_ADD_DOC = "INSERT INTO docs (key, doc, length, sketch, wording) VALUES (?, ?, ?, ?, ?)"
_ADD_POSTINGS = """
    INSERT INTO postings VALUES (?, ?, ?)
    ON CONFLICT (term, block) DO UPDATE SET packed = CAST(packed || excluded.packed AS BLOB)
"""
_DOCS_A_BLOCK = 4096  # bounds what one more note has to rewrite
# A posting is 32 bits: 24 for the document, 7 for the count, and 1 for being in the title.
_MOST_COUNTED = 127
_FIELD_BREAK = " \u3000 "  # a token that no text yields, so that no phrase spans two fields

Numbers = NDArray[np.int64]
# Its number, its length in terms, its sketch, and a digest that its copies share.
Doc = tuple[int, int, bytes, int]


class Postings(NamedTuple):
    """Where a term is, how often, and whether in the title or keywords."""

    holders: Numbers
    counts: Numbers
    titled: NDArray[np.bool_]


class WordIndex(DerivedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, LAYOUT, _SCHEMA)

    def docs_of(self, notes: Sequence[Note]) -> list[Doc]:
        """Return each note's document, and index those that are new."""
        keys = [digest(note.id, *_fields(note)) for note in notes]
        known = self._known(keys)
        if len(known) < len(keys):
            with self.connection:
                self.connection.execute("BEGIN IMMEDIATE")
                known = self._known(keys)  # another process may have been quicker
                pairs = zip(keys, notes, strict=True)
                known |= self._add({key: note for key, note in pairs if key not in known})
        return [known[key] for key in keys]

    def size(self) -> int:
        return int(self.connection.execute("SELECT max(doc) FROM docs").fetchone()[0] or 0)

    def with_phrase(self, text: str) -> Numbers:
        phrase = '"' + " ".join(tokens(text)) + '"'
        query = "SELECT group_concat(rowid) FROM phrases WHERE phrases MATCH ?"
        joined = self.connection.execute(query, (phrase,)).fetchone()[0]
        return np.fromstring(joined or "", dtype=np.int64, sep=",")

    def with_term(self, term: str) -> Postings:
        blocks = self.connection.execute("SELECT packed FROM postings WHERE term = ?", (term,))
        packed = np.frombuffer(b"".join(block for (block,) in blocks), np.uint32).astype(np.int64)
        return Postings(packed >> 8, packed >> 1 & _MOST_COUNTED, packed & 1 == 1)

    def _known(self, keys: Sequence[int]) -> dict[int, Doc]:
        rows = self.look_up("SELECT key, doc, length, sketch, wording FROM docs", keys)
        return {row[0]: row[1:] for row in rows}

    def _add(self, notes: dict[int, Note]) -> dict[int, Doc]:
        run, first = self.connection.execute, self.size() + 1
        added: dict[int, Doc] = {}
        postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        for doc, (key, note) in enumerate(notes.items(), first):
            counted = terms("\n".join(_fields(note)))
            titled = terms("\n".join([note.title, *keywords_of(note), *_file_name(note)]))
            for term, count in counted.items():
                postings[term].append(doc << 8 | min(count, _MOST_COUNTED) << 1 | (term in titled))
            tokenized = list(map(tokens, _fields(note)))
            wording = digest(*map(wording_of, tokenized[:2]))
            added[key] = (doc, counted.total(), sketch(counted), wording)
            phrases = _FIELD_BREAK.join(map(" ".join, tokenized))
            run(_ADD_DOC, (key, *added[key]))
            run("INSERT INTO phrases (rowid, tokens) VALUES (?, ?)", (doc, phrases))
        rows = [(term, first // _DOCS_A_BLOCK, postings[term]) for term in sorted(postings)]
        self.connection.executemany(_ADD_POSTINGS, rows)
        return added


def _fields(note: Note) -> list[str]:
    triple = filter(None, (note.subject, note.predicate, note.object))
    return [note.title, note.text, *note.keywords, *triple, *_file_name(note)]


def _file_name(note: Note) -> list[str]:
    source = note.source_id or ""
    return [source.rpartition(".")[0]] if source.lower().endswith(DOCUMENT_SUFFIXES) else []
