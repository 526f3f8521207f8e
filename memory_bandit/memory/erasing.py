"""Erases a note with its past, or a whole bank. Running either again finishes a killed one."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory_bandit.errors import closest
from memory_bandit.memory.forgetting import echoes_of, lines_quoting
from memory_bandit.memory.log.revisions import forget_logs
from memory_bandit.memory.note import ASSISTANT, Note, note_id
from memory_bandit.memory.note_set import NoteChange, edited
from memory_bandit.memory.quotations import ERASED, line_pattern, patterns_for
from memory_bandit.memory.quoting_threads import (
    own_threads,
    shared_spelling,
    texts_quoted,
    threads_quoting,
)
from memory_bandit.memory.search.purging import purge
from memory_bandit.memory.search.vectors import vector_keys
from memory_bandit.memory.store import Memory
from memory_bandit.storage import note_tables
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
from memory_bandit.storage.thread_erasures import queue
from memory_bandit.storage.threads import bank_users, thread_names


class Erased(NamedTuple):
    notes: list[str]
    erasures: list[Erasure]
    patterns: list[str]  # of what is to be taken out of threads


def erase_note(memory: Memory, any_id: object, *, threads: bool) -> Erased:
    """Erase a note, deleted or not, with what was taken from it."""
    db, key = memory.position.db, note_id(any_id) or ""
    log = memory.position.log_of(key)
    versions = _stored_versions(db, log, key)
    if versions:
        named = [memory.get(key) or versions[-1]]
    elif earlier := read_erasure(db, log.erasure_id(db, key)):
        named = [
            Note(key, "", "\n".join(texts_quoted(db, earlier.threads, key)).replace(ERASED, ""))
        ]
    else:
        raise memory.no_such_note(any_id)
    notes = [one for one in memory.notes() if memory.position.log_of(one.id) == log]
    named += lines_quoting(named, notes)
    named += echoes_of(named, notes) if threads else []
    return erase_notes(memory, [*dict.fromkeys([key, *(one.id for one in named)])], threads=threads)


def erase_notes(
    memory: Memory, keys: list[str], *, threads: bool, request: Sequence[str] = (), asker: str = ""
) -> Erased:
    """Erase notes of one log, all or none. With `threads`, queue those that quote them.

    `request` holds the words in which the thread `asker` asked for it, which go too.
    """
    db, log = memory.position.db, memory.position.log_of(keys[0])
    versions = [one for key in keys for one in _stored_versions(db, log, key)]
    earlier = [one for key in keys if (one := read_erasure(db, log.erasure_id(db, key)))]
    quoting = {thread for erasure in earlier for thread in erasure.threads} | {asker} - {""}
    patterns = _patterns(memory, keys, versions, quoting, request) if threads else []
    quoting |= {*threads_quoting(db, log, versions, patterns)}
    own = own_threads(db, log) if threads else set()
    with memory.position.logs(), db.transaction(serialize_on=f"{log.kind}:{log.name}"):
        erasures = [_struck(memory, log, key, quoting) for key in keys]
        for thread in quoting & thread_names(db).keys() if threads else ():
            is_own = thread in own or log.kind == "thread"
            lines = [line_pattern(key if is_own else shared_spelling(log, key)) for key in keys]
            queue(db, thread, [erasure.id for erasure in erasures], [*lines, *patterns])
    forget_logs(db)
    purge(db, erasures)
    return Erased(keys, erasures, [*map(line_pattern, keys), *patterns])


def _patterns(
    memory: Memory, keys: list[str], versions: list[Note], quoting: set[str], request: Sequence[str]
) -> list[str]:
    db, log = memory.position.db, memory.position.log_of(keys[0])
    texts, own = [one.text for one in versions], own_threads(db, log)
    for key in set(keys) - {one.id for one in versions}:  # it was erased without its threads
        texts += texts_quoted(db, quoting & own, key)
        texts += texts_quoted(db, quoting - own, shared_spelling(log, key))
    # What else an answer names, such as a dish or a town, is not the user's to forget.
    answers = {one.text for one in versions if one.speaker == ASSISTANT}
    kept = "\n".join(f"{one.title}\n{one.text}" for one in memory.notes() if one.id not in keys)
    titles = [one.title for one in versions]
    return patterns_for([*texts, *request[:1]], [*titles, *request[1:]], answers, kept)


def _struck(memory: Memory, log: NoteLog, key: str, quoting: set[str]) -> Erasure:
    db = memory.position.db
    # Read again, since a thread may have edited it while the ledgers were searched.
    versions = _stored_versions(db, log, key)
    erasure = _recorded(db, log, key, versions, quoting)
    if versions:  # the processes that hold it in memory learn of it by this revision
        memory.position.write({"op": "erased", "id": key})
    strike_out(db, log, key)
    return erasure


def erase_own_notes(db: Database, thread: str, quoted: re.Pattern[str]) -> None:
    """Erase what a child or a fork has noted of the text. Its starting notes quote nobody."""
    log, changes = NoteLog("thread", thread), note_tables.thread_changes(db, thread)
    starting = [*_versions([change for change in changes if change["op"] == "seed"])]
    versions = [*_versions(changes)]
    quoting = {
        one.id
        for one in versions
        if quoted.search("\n".join([one.title, one.text, *one.keywords])) and one not in starting
    }
    for key in quoting:
        _recorded(db, log, key, [one for one in versions if one.id == key], set())
        strike_out(db, log, key)


def purge_own(db: Database, threads: Sequence[str]) -> None:
    erasures = [one for thread in threads for one in erasures_of(db, NoteLog("thread", thread))]
    if erasures:
        forget_logs(db)
        purge(db, erasures)


def _recorded(
    db: Database, log: NoteLog, key: str, versions: list[Note], quoting: set[str]
) -> Erasure:
    earlier = read_erasure(db, log.erasure_id(db, key))
    vectors = {vector for one in versions for vector in vector_keys(one)}
    erasure = Erasure(
        log.erasure_id(db, key),
        key,
        _index_of(db, log),
        sorted(vectors.union(earlier.vectors if earlier else ())),
        sorted(quoting),
    )
    record_erasure(db, erasure)
    return erasure


def _stored_versions(db: Database, log: NoteLog, key: str) -> list[Note]:
    return list(_versions([change for _, change in revisions_naming(db, log, key)], key))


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
    forget_logs(db)
    purge(db, erasures_of(db, log))
    db.wipe_free_space()
    return sorted(names.get(thread, thread) for thread in users)


def why_unknown(db: Database, bank: str) -> str | None:
    """None if there is, or was, anything of the bank."""
    names = note_tables.bank_names(db)
    if bank in names or erasures_of(db, NoteLog("bank", bank)) or bank_users(db, bank):
        return None
    hint = f" Did you mean {nearest!r}?" if (nearest := closest(bank, names)) else ""
    return f"There is no bank {bank!r} in {db.location}.{hint}"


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
