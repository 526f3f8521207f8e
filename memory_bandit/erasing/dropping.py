"""Erases a whole bank. Running it again finishes a killed one."""

from memory_bandit.errors import closest
from memory_bandit.memory.log.revisions import forget_logs
from memory_bandit.memory.search.purging import purge
from memory_bandit.storage import note_tables
from memory_bandit.storage.claims import bank_scope
from memory_bandit.storage.database import Database
from memory_bandit.storage.erasures import NoteLog, erasures_of, new_erasure, record_erasure
from memory_bandit.storage.threads import bank_users, thread_names


def drop_bank(db: Database, bank: str, with_threads: bool) -> list[str]:
    """Return the names of the threads that used it: deleted, or left with what they quote."""
    log, names, users = NoteLog("bank", bank), thread_names(db), bank_users(db, bank)
    for thread in users if with_threads else ():
        with db.lock_thread(thread):  # a busy one is heard of before anything is gone
            pass
    with db.transaction(serialize_on=f"bank:{bank}"):
        drops = [one for one in erasures_of(db, log) if one.note is None]
        if bank in note_tables.bank_names(db) or not drops:
            drops = [new_erasure(db, log, None)]
        for drop in drops:
            threads = sorted({*drop.threads, *(users if with_threads else ())})
            record_erasure(db, drop._replace(threads=threads))
        db.execute("DELETE FROM claims WHERE scope = ?", [bank_scope(bank)])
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


def remark_on_readers(db: Database, bank: str) -> str | None:
    """Name the threads that were shown its notes as those of a shared bank."""
    from memory_bandit.erasing.provenance import Ledgers  # which loads LangGraph

    names = thread_names(db)
    readers = ", ".join(sorted(names.get(one, one) for one in Ledgers(db).readers_of(bank)))
    return f"These threads read it as a shared bank, and quote it: {readers}" if readers else None


def why_unknown(db: Database, bank: str) -> str | None:
    """Return an error message if there is no trace of the bank, and otherwise None."""
    names = note_tables.bank_names(db)
    if bank in names or erasures_of(db, NoteLog("bank", bank)) or bank_users(db, bank):
        return None
    hint = f" Did you mean {nearest!r}?" if (nearest := closest(bank, names)) else ""
    return f"There is no bank {bank!r} in {db.location}.{hint}"
