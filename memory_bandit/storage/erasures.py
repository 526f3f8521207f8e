"""The record of what was erased, and the rewriting of revisions that erases it.

A record holds no text. It lets a killed erasure be finished, tells other workers what to take out
of their derived files, and keeps a copy from an older database from bringing the text back.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from secrets import token_hex
from typing import Any, Literal, NamedTuple

from memory_bandit.storage.database import Database
from memory_bandit.storage.note_tables import bank_index_path, thread_index_path

EDITS = ("replace", "append", "update")
_ID = re.compile(r'"(memory:\d+)"')


class NoteLog(NamedTuple):
    kind: Literal["bank", "thread"]
    name: str  # of a thread, its id

    @property
    def table(self) -> str:
        return "bank_revisions" if self.kind == "bank" else "note_revisions"

    @property
    def owner(self) -> str:
        return "bank" if self.kind == "bank" else "thread_id"

    def began(self, db: Database) -> str:
        first = "seq = 1" if self.kind == "bank" else "parent IS NULL"
        query = f"SELECT made_at FROM {self.table} WHERE {self.owner} = ? AND {first} ORDER BY 1"
        return str(next(iter(db.rows(query, [self.name])), ("",))[0])

    def erasure_id(self, db: Database, note: str | None, began: str | None = None) -> str:
        """Name an erasure.

        The id includes the bank's first revision, as a name can be used again.
        """
        began = self.began(db) if began is None else began
        return f"{self.digest}-{sha256(json.dumps([began, note]).encode()).hexdigest()[:16]}"

    @property
    def digest(self) -> str:
        """A bank's name may itself say who its customer was."""
        return sha256(json.dumps(self).encode()).hexdigest()[:16]


class Erasure(NamedTuple):
    id: str
    note: str | None  # None for a whole bank
    word_index: str  # its path within the folder of derived files
    threads: list[str]  # the ids of those that had met the note, or were deleted with the bank
    with_threads: bool = False
    is_from_0_6: bool = False  # which kept no words for the threads that it named


class Revision(NamedTuple):
    id: str  # in a bank, its number
    parent: str | None  # in a bank, None
    change: dict[str, Any]


def new_erasure(
    db: Database,
    log: NoteLog,
    note: str | None,
    threads: Sequence[str] = (),
    rewrites: bool = False,
) -> Erasure:
    path = bank_index_path if log.kind == "bank" else thread_index_path
    index = path(db, log.name).relative_to(db.derived_folder).as_posix()
    return Erasure(log.erasure_id(db, note), note, index, [*threads], rewrites)


def record_erasure(db: Database, erasure: Erasure) -> None:
    sql = (
        "INSERT INTO erasures VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record"
    )
    db.execute(sql, (erasure.id, json.dumps(erasure._asdict())))


def _erasure(key: str, record: str) -> Erasure:
    if isinstance(stored := json.loads(record), dict):
        return Erasure(**stored)
    note, word_index, _, threads = stored
    return Erasure(key, note, word_index, threads, is_from_0_6=True)


def read_erasure(db: Database, key: str) -> Erasure | None:
    rows = db.rows("SELECT id, record FROM erasures WHERE id = ?", [key])
    return _erasure(*rows[0]) if rows else None


def erasure_ids(db: Database) -> set[str]:
    return {key for (key,) in db.rows("SELECT id FROM erasures")}


def erasures_of(db: Database, log: NoteLog) -> list[Erasure]:
    """List the erasures of this log, and of earlier logs of its name."""
    query = "SELECT id, record FROM erasures WHERE id > ? AND id < ?"
    return [_erasure(*row) for row in db.rows(query, (log.digest, f"{log.digest}z"))]


def note_erasures_of(db: Database, log: NoteLog) -> list[Erasure]:
    """List the erasures of whole notes of this very log."""
    if not (found := erasures_of(db, log)):
        return []
    began = log.began(db)
    return [one for one in found if one.note and one.id == log.erasure_id(db, one.note, began)]


def written_at(db: Database, log: NoteLog, note: str) -> str | None:
    """Return the time of the first revision that names the note, even if that is erased."""
    query = f"SELECT min(made_at) FROM {log.table} WHERE {log.owner} = ? AND change LIKE ?"
    return db.rows(query, (log.name, f'%{{"id":"{note}"%'))[0][0] if note else None


def read_revisions(db: Database, log: NoteLog, notes: Collection[str]) -> list[Revision]:
    """Read revisions, oldest first. Of a bank, read only those that name one of the notes."""
    if log.kind == "thread":
        query = "SELECT id, parent, change FROM note_revisions WHERE thread_id = ? ORDER BY made_at"
        rows = db.rows(query, [log.name])
    else:
        query = "SELECT seq, NULL, change FROM bank_revisions WHERE bank = ? ORDER BY seq"
        wanted = set(notes)
        rows = [
            row for row in db.rows(query, [log.name]) if wanted.intersection(_ID.findall(row[2]))
        ]
    return [Revision(id, parent, json.loads(change)) for id, parent, change in rows]


def write_revisions(db: Database, log: NoteLog, changes: Mapping[str, dict[str, Any]]) -> None:
    """Replace revisions. A bank's get new ids, since an id is a hash of all the text before it.

    Whoever has the bank in memory learns by that to read it again. Checkpoints point to a
    thread's revisions, so those get new ids when the thread is rewritten.
    """
    key = "seq" if log.kind == "bank" else "id"
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    db.execute_many(
        f"UPDATE {log.table} SET change = ? WHERE {log.owner} = ? AND {key} = ?",
        [(encode(change), log.name, revision) for revision, change in changes.items()],
    )
    if changes and log.kind == "bank":
        renew = "UPDATE bank_revisions SET id = ? WHERE bank = ? AND seq >= ?"
        db.execute(renew, (token_hex(12), log.name, min(changes)))


def strike_out(db: Database, log: NoteLog, note: str) -> None:
    struck = {
        revision: without | {"format": max(change["format"], 2)}
        for revision, _, change in read_revisions(db, log, [note])
        if (without := _without(change, note)) != change
    }
    write_revisions(db, log, struck)


def _without(change: dict[str, Any], note: str) -> dict[str, Any]:
    if change["op"] in EDITS and change["id"] == note:
        return {"op": "erased", "id": note}
    if change["op"] == "adopt" and change["ids"] == [note]:  # the path may be its title
        return {**change, "origin": None}
    if "notes" not in change:
        return change
    entries = change["notes"]
    struck = {**change, "notes": [{"id": note} if one["id"] == note else one for one in entries]}
    if "digests" in change:
        pairs = zip(entries, change["digests"], strict=True)
        struck["digests"] = [0 if one["id"] == note else digest for one, digest in pairs]
        if all(len(one) == 1 for one in struck["notes"]):
            struck["origin"] = None
    return struck
