"""The record of what was erased, and the rewriting of revisions that erases it.

A record holds no text. It lets a killed erasure be finished, tells other workers what to take out
of their derived files, and keeps a copy from an older database from bringing the text back.
"""

import json
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from memory_bandit.storage.database import Database

ERASURES_TABLE = "CREATE TABLE erasures (id TEXT PRIMARY KEY, record TEXT NOT NULL)"

_EDITS = ("replace", "append", "update")


class NoteLog(NamedTuple):
    kind: Literal["bank", "thread"]
    name: str  # of a thread, its id

    @property
    def table(self) -> str:
        return "bank_revisions" if self.kind == "bank" else "note_revisions"

    @property
    def owner(self) -> str:
        return "bank" if self.kind == "bank" else "thread_id"

    def erasure_id(self, db: Database, note: str | None) -> str:
        """A dropped bank's name can be used again, so its first revision is part of the id."""
        first = "seq = 1" if self.kind == "bank" else "parent IS NULL"
        query = f"SELECT made_at FROM {self.table} WHERE {self.owner} = ? AND {first} ORDER BY 1"
        began = next(iter(db.rows(query, [self.name])), ("",))[0]
        return f"{self.digest}-{sha256(json.dumps([began, note]).encode()).hexdigest()[:16]}"

    @property
    def digest(self) -> str:
        """A bank's name may itself say who its customer was."""
        return sha256(json.dumps(self).encode()).hexdigest()[:16]


class Erasure(NamedTuple):
    id: str
    note: str | None  # None for a whole bank
    word_index: str  # its path within the folder of derived files
    vectors: list[int]  # keys
    threads: list[str]  # the ids of those that quoted the note, or were deleted with the bank


def record_erasure(db: Database, erasure: Erasure) -> None:
    sql = (
        "INSERT INTO erasures VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record"
    )
    db.execute(sql, (erasure.id, json.dumps(erasure[1:])))


def read_erasure(db: Database, key: str) -> Erasure | None:
    rows = db.rows("SELECT record FROM erasures WHERE id = ?", [key])
    return Erasure(key, *json.loads(rows[0][0])) if rows else None


def erasure_ids(db: Database) -> set[str]:
    return {key for (key,) in db.rows("SELECT id FROM erasures")}


def erasures_of(db: Database, log: NoteLog) -> list[Erasure]:
    """Of this log, and of earlier ones of its name."""
    rows = db.rows("SELECT id, record FROM erasures WHERE id LIKE ?", [f"{log.digest}-%"])
    return [Erasure(key, *json.loads(record)) for key, record in rows]


def name_the_copy_too(db: Database, source: str, copy: str) -> None:
    """A copy of a thread quotes what that thread does, though the text is no longer known."""
    for key, record in db.rows("SELECT id, record FROM erasures"):
        erasure = Erasure(key, *json.loads(record))
        if erasure.note and source in erasure.threads:
            record_erasure(db, erasure._replace(threads=sorted({*erasure.threads, copy})))


def revisions_naming(db: Database, log: NoteLog, note: str) -> list[tuple[str, dict[str, Any]]]:
    """Each one's id and change, oldest first."""
    order = "seq" if log.kind == "bank" else "made_at"
    query = f"SELECT id, change FROM {log.table} WHERE {log.owner} = ? AND change LIKE ?"
    rows = db.rows(f"{query} ORDER BY {order}", (log.name, f'%"{note}"%'))
    return [(revision, json.loads(change)) for revision, change in rows]


def strike_out(db: Database, log: NoteLog, note: str) -> None:
    """Revisions keep their ids, which threads and forks point to."""
    update = f"UPDATE {log.table} SET change = ? WHERE {log.owner} = ? AND id = ?"
    for revision, change in revisions_naming(db, log, note):
        if (struck := _without(change, note)) != change:
            text = json.dumps(
                struck | {"format": max(change["format"], 2)},
                ensure_ascii=False,
                separators=(",", ":"),
            )
            db.execute(update, (text, log.name, revision))


def _without(change: dict[str, Any], note: str) -> dict[str, Any]:
    if change["op"] in _EDITS and change["id"] == note:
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
