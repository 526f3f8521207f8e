"""Copies every thread and bank of one database to another."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from memory_bandit.common.storable import ERASED
from memory_bandit.errors import InputError
from memory_bandit.storage import schema
from memory_bandit.storage.checkpoints.copying import Table, copy_rows, copy_steps
from memory_bandit.storage.claims import copy_claims
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import (
    Erasure,
    NoteLog,
    erasure_ids,
    erasures_of,
    note_erasures_of,
    read_erasure,
    record_erasure,
    strike_out,
    write_revisions,
)
from memory_bandit.storage.lessons import copy_lessons
from memory_bandit.storage.note_tables import bank_names
from memory_bandit.storage.threads import insert_record, note_bank_user, thread_names, thread_record

_NOTES = Table("note_revisions", ("id", "parent", "made_at", "change"))
_BANK_COLUMNS = "bank, seq, id, made_at, change"


@dataclass
class Transfer:
    threads: list[str] = field(default_factory=list)
    banks: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)  # threads


def transfer(
    origin: Database,
    destination: Database,
    before_erasing: Callable[[NoteLog, str], None] = lambda log, note: None,
) -> Transfer:
    """Copy a database, all or nothing. The origin is left as it is; only erased text is replaced.

    `before_erasing` hears of each note that the destination still has, and is about to lose.
    """
    if schema.identity(origin) == schema.identity(destination):
        raise InputError(f"{origin.location} and {destination.location} are the same database.")
    done = Transfer()
    with destination.transaction(serialize_on="transfer"):
        logs = [NoteLog("bank", bank) for bank in bank_names(origin)]
        logs += [NoteLog("thread", thread_id) for thread_id in thread_names(origin)]
        for log, note in _erased_notes(origin, logs):
            if not read_erasure(destination, log.erasure_id(origin, note)):
                before_erasing(log, note)
        banks = sorted(bank_names(origin))
        drops = {bank: _drop_of(origin, destination, bank) for bank in banks}
        deleted = {thread for drop in drops.values() if drop for thread in drop.threads}
        for thread_id, name in thread_names(origin).items():
            if thread_id in deleted:
                continue
            with origin.lock_thread(thread_id):
                copied = _copy_thread(origin, destination, thread_id, name)
            (done.threads if copied else done.already_there).append(name)
        # Banks go last, so that they hold all that the copied threads have written.
        for bank in banks:
            if not drops[bank] and _copy_bank(origin, destination, bank):
                done.banks.append(bank)
        dropped = [bank for bank in banks if drops[bank]]
        copy_lessons(origin, destination, dropped)
        copy_claims(origin, destination, dropped)
        erased = _erase_again(origin, destination, logs)
    if erased:
        destination.wipe_free_space()
    return done


def _drop_of(origin: Database, destination: Database, bank: str) -> Erasure | None:
    return read_erasure(destination, NoteLog("bank", bank).erasure_id(origin, None))


def _erase_again(origin: Database, destination: Database, logs: list[NoteLog]) -> bool:
    """Erase from the destination what either has erased. Return whether there is any such note."""
    for key in erasure_ids(origin) - erasure_ids(destination):
        if erasure := read_erasure(origin, key):
            record_erasure(destination, erasure)
    notes = _erased_notes(destination, logs)
    for log, note in notes:
        strike_out(destination, log, note)
    return bool(notes)


def _erased_notes(db: Database, logs: list[NoteLog]) -> list[tuple[NoteLog, str]]:
    return [
        (log, erasure.note or "")
        for log in (logs if erasure_ids(db) else ())
        for erasure in note_erasures_of(db, log)
    ]


def _copy_thread(origin: Database, destination: Database, thread_id: str, name: str) -> bool:
    ours, theirs = _checkpoint_ids(origin, thread_id), _checkpoint_ids(destination, thread_id)
    if theirs or thread_record(destination, thread_id):
        if ours and max(ours) not in theirs:
            raise _conflict(destination, "thread", name)
        return False
    copy_steps(origin.checkpointer(), thread_id, destination.checkpointer(), thread_id)
    copy_rows(origin, thread_id, destination, thread_id, _NOTES)
    for (bank,) in origin.rows("SELECT bank FROM bank_users WHERE thread_id = ?", [thread_id]):
        note_bank_user(destination, thread_id, bank)
    if record := thread_record(origin, thread_id):
        insert_record(destination, record)
    return True


def _copy_bank(origin: Database, destination: Database, bank: str) -> bool:
    """Add the revisions that the destination lacks, provided that the two logs agree so far."""
    select = f"SELECT {_BANK_COLUMNS} FROM bank_revisions WHERE bank = ? ORDER BY seq"
    ours, theirs = origin.rows(select, [bank]), destination.rows(select, [bank])
    # Erasing rewrites a revision's id and its change, and keeps its time.
    shared = [*zip(ours, theirs, strict=False)]
    was_erased = any(erasures_of(db, NoteLog("bank", bank)) for db in (origin, destination))
    same = slice(3 if was_erased else 0, 4)
    if any(one[same] != other[same] for one, other in shared):
        raise _conflict(destination, "bank", bank)
    edited = (one for one, other in shared if one[4].count(ERASED) > other[4].count(ERASED))
    write_revisions(
        destination, NoteLog("bank", bank), {one[1]: json.loads(one[4]) for one in edited}
    )
    missing = ours[len(theirs) :]
    insert = f"INSERT INTO bank_revisions ({_BANK_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
    destination.execute_many(insert, missing)
    return bool(missing)


def _checkpoint_ids(db: Database, thread_id: str) -> set[str]:
    rows = db.rows("SELECT checkpoint_id FROM checkpoints WHERE thread_id = ?", [thread_id])
    return {id for (id,) in rows}


def _conflict(destination: Database, kind: str, name: str) -> InputError:
    return InputError(
        f"{destination.location} has a {kind} {name!r} already, with a shorter or different "
        "history. Nothing was copied; copy to a database that lacks it."
    )
