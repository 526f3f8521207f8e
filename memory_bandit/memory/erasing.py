"""Erases a note with its past, or a whole bank. Running either again finishes a killed one."""

import json
import re
from collections.abc import Iterator

from memory_bandit.errors import closest
from memory_bandit.memory.log.revisions import forget_logs
from memory_bandit.memory.note import Note, note_id, number_of
from memory_bandit.memory.note_set import NoteChange, edited
from memory_bandit.memory.search.purging import purge
from memory_bandit.memory.search.vectors import vector_keys
from memory_bandit.memory.store import Memory
from memory_bandit.storage import note_tables
from memory_bandit.storage.compression import decompress
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import (
    Erasure,
    NoteLog,
    erasures_of,
    read_erasure,
    record_erasure,
    revisions_naming,
    strike_out,
)
from memory_bandit.storage.threads import bank_users, thread_names

_QUOTED = 60  # characters of a text that a ledger is searched for
_SHORT = 12


def erase_note(memory: Memory, any_id: object) -> list[str]:
    """The names of the threads whose ledgers still quote it. A deleted note can be erased too."""
    db, key = memory.position.db, note_id(any_id) or ""
    log = memory.position.log_of(key)
    earlier = read_erasure(db, log.erasure_id(db, key))
    versions = list(_versions([change for _, change in revisions_naming(db, log, key)], key))
    if not (versions or earlier):
        raise memory.no_such_note(any_id)
    quoting = [*(earlier.threads if earlier else ()), *_quoting(db, log, key, versions)]
    with memory.position.logs(), db.transaction(serialize_on=f"{log.kind}:{log.name}"):
        # Read again, since a thread may have edited it while the ledgers were searched.
        changes = [change for _, change in revisions_naming(db, log, key)]
        keys = {vector for one in _versions(changes, key) for vector in vector_keys(one)}
        erasure = Erasure(
            log.erasure_id(db, key),
            key,
            _index_of(db, log),
            sorted(keys.union(earlier.vectors if earlier else ())),
            sorted(set(quoting)),
        )
        record_erasure(db, erasure)
        if keys:  # the processes that hold it in memory learn of it by this revision
            memory.position.write({"op": "erased", "id": key})
        strike_out(db, log, key)
    _leave_no_trace(db, [erasure])
    names = thread_names(db)
    return sorted(names[thread] for thread in erasure.threads if thread in names)


def drop_bank(db: Database, bank: str, with_threads: bool) -> list[str]:
    """The names of the threads that used it: deleted, or left with what they quote."""
    log, names, users = NoteLog("bank", bank), thread_names(db), bank_users(db, bank)
    for thread in users if with_threads else ():
        with db.lock_thread(thread):  # a busy one is heard of before anything is gone
            pass
    with db.transaction(serialize_on=f"bank:{bank}"):
        query = "SELECT change FROM bank_revisions WHERE bank = ? ORDER BY seq"
        changes = [json.loads(change) for (change,) in db.rows(query, [bank])]
        keys = {vector for note in _versions(changes) for vector in vector_keys(note)}
        drops = [one for one in erasures_of(db, log) if one.note is None]
        if changes or not drops:
            drops = [Erasure(log.erasure_id(db, None), None, _index_of(db, log), sorted(keys), [])]
        for drop in drops:
            threads = sorted({*drop.threads, *(users if with_threads else ())})
            record_erasure(db, drop._replace(threads=threads))
        for table in ("bank_revisions", "lessons"):
            db.execute(f"DELETE FROM {table} WHERE bank = ?", [bank])
    for thread in users if with_threads else ():
        with db.lock_thread(thread):
            note_tables.remove_derived_file(note_tables.thread_index_path(db, thread))
            db.checkpointer().delete_thread(thread)
    _leave_no_trace(db, erasures_of(db, log))
    return sorted(names.get(thread, thread) for thread in users)


def why_unknown(db: Database, bank: str) -> str | None:
    """None if there is, or was, anything of the bank."""
    names = note_tables.bank_names(db)
    if bank in names or erasures_of(db, NoteLog("bank", bank)) or bank_users(db, bank):
        return None
    hint = f" Did you mean {nearest!r}?" if (nearest := closest(bank, names)) else ""
    return f"There is no bank {bank!r} in {db.location}.{hint}"


def _leave_no_trace(db: Database, erasures: list[Erasure]) -> None:
    forget_logs(db)
    purge(db, erasures)
    db.wipe_free_space()


def _index_of(db: Database, log: NoteLog) -> str:
    path = note_tables.bank_index_path if log.kind == "bank" else note_tables.thread_index_path
    return path(db, log.name).relative_to(db.derived_folder).as_posix()


def _versions(changes: list[NoteChange], only: str | None = None) -> Iterator[Note]:
    """Each note as it stood after each change."""
    latest: dict[str, Note] = {}
    for change in changes:
        made = [Note(**one) for one in change.get("notes", ()) if len(one) > 1]
        if change["op"] in ("replace", "append", "update") and change["id"] in latest:
            made = [edited(latest[change["id"]], change)]
        for note in made:
            if only in (None, note.id):
                latest[note.id] = note
                yield note


def _quoting(db: Database, log: NoteLog, key: str, versions: list[Note]) -> Iterator[str]:
    """Its own threads know it by its id or its text, and those that share it by another id."""
    if not versions:
        return
    own = set(bank_users(db, log.name)) if log.kind == "bank" else {log.name}
    starts = {note.text.strip()[:_QUOTED] for note in versions} - {""}
    texts = [_pattern_of(start) for start in starts]
    by_own = re.compile("|".join([rf"{key}(?!\d)", *texts]))
    # A fork has a copy of a thread's notes.
    by_others = rf"{re.escape(_as_in_json(log.name))}:{number_of(key)}(?!\d)"
    by_other = re.compile(by_others if log.kind == "bank" or not texts else "|".join(texts))
    for thread in thread_names(db):
        pattern = by_own if thread in own else by_other
        rows = db.rows("SELECT events FROM ledger WHERE thread_id = ?", [thread])
        if any(pattern.search(decompress(data).decode(errors="ignore")) for (data,) in rows):
            yield thread


def _pattern_of(text: str) -> str:
    """A text such as "ok" is also part of other words, and a key of every ledger."""
    escaped = re.escape(_as_in_json(text))
    if len(text) >= _SHORT:
        return escaped
    return rf'(?:(?<![A-Za-z_])|(?<=\\[nrt])){escaped}(?![A-Za-z_]|":)'


def _as_in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
