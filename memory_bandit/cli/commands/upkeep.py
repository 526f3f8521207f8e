"""`mbw prune`, `mbw delete` and `mbw copy`."""

from contextlib import closing
from typing import Annotated

from typer import Argument

from memory_bandit.cli.options import Db, Json, Thread
from memory_bandit.common.text import counted


def prune(
    thread: Annotated[
        str | None, Argument(help="A thread's name or UUID. Default: all.", show_default=False)
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Drop old checkpoints. Threads can still be resumed, and forked from any turn."""
    from memory_bandit.storage.checkpoints.pruning import prune_idle_threads
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.threads import find_thread, thread_names

    with closing(open_database(db, create=False)) as database:
        record = None if thread is None else find_thread(database, thread)
        names = {record.id: record.name} if record else thread_names(database)
        before = database.size()
        dropped, busy = prune_idle_threads(database, names)
        database.reclaim_space()
        after = database.size()
    total = sum(dropped.values())
    _report(
        json,
        {
            "threads": list(dropped),
            "busy": busy,
            "checkpoints_dropped": total,
            "bytes_before": before,
            "bytes_after": after,
        },
        f"Dropped {counted(total, 'checkpoint')} from {counted(len(dropped), 'thread')}. "
        f"The database went from {before / 1e6:.1f} MB to {after / 1e6:.1f} MB.",
        *(f"Skipped {name!r}: it is running." for name in busy),
    )


def delete(thread: Thread, db: Db = None, json: Json = False) -> None:
    """Drop a thread with its checkpoints, ledger and notes. Its forks and its bank stay."""
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.threads import find_thread

    with closing(open_database(db, create=False)) as database:
        record = find_thread(database, thread)
        with database.lock_thread(record.id):
            database.checkpointer().delete_thread(record.id)
    _report(json, {"deleted": record.name}, f"Deleted the thread {record.name!r}.")


def copy(
    destination: Annotated[
        str, Argument(help="A postgresql:// URL, or a SQLite file.", show_default=False)
    ],
    db: Db = None,
    json: Json = False,
) -> None:
    """Copy every thread and bank from --db to another database, such as PostgreSQL."""
    from dataclasses import asdict

    from memory_bandit.erasing.erase import Erasing
    from memory_bandit.memory.search.purging import purge_erased
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.erasures import NoteLog
    from memory_bandit.storage.transfer import transfer

    with (
        closing(open_database(db, create=False)) as origin,
        closing(open_database(destination)) as target,
    ):

        def name_its_threads(log: NoteLog, note: str) -> None:
            Erasing.of(target, log, [note]).leave_to_threads(threads=False)

        done = transfer(origin, target, name_its_threads)
        purge_erased(target)
    _report(
        json,
        asdict(done),
        f"Copied {counted(len(done.threads), 'thread')} and {counted(len(done.banks), 'bank')} "
        f"to {target.location}.",
        *(f"Skipped {name!r}: it is there already." for name in done.already_there),
    )


def _report(as_json: bool, facts: dict[str, object], *lines: str) -> None:
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.common.text import printable

    if as_json:
        print_json(facts)
    else:
        print(printable("\n".join(lines)))
