"""`mbw memory show`, `edit`, `erase` and `drop`."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from memory_bandit.cli.options import BankName, Db, Encoding, Json, NotesOfThread, OneBank, Timezone
from memory_bandit.cli.ui.terminal import print_json
from memory_bandit.common.text import counted, one_line, printable
from memory_bandit.errors import InputError

NoteId = Annotated[str, Argument(metavar="ID", help="Such as memory:100000.", show_default=False)]

_OUT_OF_REACH = (
    "One that is running is rewritten as it stops. Delete one that holds it in its world, its "
    "schedule or your own texts, or whose checkpoints belong to another graph or checkpointer."
)


def show(
    note: NoteId,
    bank: BankName = None,
    thread: NotesOfThread = None,
    timezone: Timezone = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Print one note."""
    from memory_bandit.cli.ui.notes import print_note
    from memory_bandit.cli.ui.open_notes import opened_memory

    with opened_memory(db, bank, thread, timezone=timezone) as (memory, _):
        print_note(memory.named(note), memory.zone, as_json=json)


def edit(
    note: NoteId,
    title: Annotated[str | None, Option(metavar="TEXT", help="The new title.")] = None,
    text: Annotated[str | None, Option(metavar="TEXT", help="The new text.")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Holds the new text.")
    ] = None,
    keywords: Annotated[str | None, Option(metavar="A,B", help="The new keywords.")] = None,
    superseded_by: Annotated[
        str | None,
        Option(metavar="ID", help='The note that makes it outdated; "" takes that back.'),
    ] = None,
    read_only: Annotated[
        bool | None, Option("--read-only/--writable", help="For the model.", show_default=False)
    ] = None,
    pinned: Annotated[
        bool | None, Option("--pin/--unpin", help="In the profile.", show_default=False)
    ] = None,
    valid_until: Annotated[
        str | None, Option(metavar="DATE", help='The last day on which it holds; "" for none.')
    ] = None,
    speaker: Annotated[str | None, Option(metavar="NAME", help="Whose words they are.")] = None,
    encoding: Encoding = None,
    bank: BankName = None,
    thread: NotesOfThread = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Change a note. Its earlier text stays stored until the note is erased."""
    from memory_bandit.cli.ui.notes import print_note
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.common.files import read_text
    from memory_bandit.memory.note import MAX_TEXT

    if file and text is not None:
        raise InputError("Give --text or --file, not both.")
    given: dict[str, Any] = {
        "title": title,
        "text": read_text(file, 4 * MAX_TEXT, encoding).rstrip() if file else text,
        "keywords": keywords and [word.strip() for word in keywords.split(",")],
        "superseded_by": superseded_by,
        "read_only": read_only,
        "pinned": pinned,
        "valid_until": valid_until,
        "speaker": speaker,
    }
    if not (fields := {k: None if v == "" else v for k, v in given.items() if v is not None}):
        raise InputError("Nothing to change: give --text, --title or another field.")
    with opened_memory(db, bank, thread, writing=True, create=False) as (memory, keep):
        memory.update(key := memory.named(note).id, fields)
        keep()
        print_note(memory.named(key), memory.zone, as_json=json)


def erase(
    note: NoteId,
    bank: BankName = None,
    thread: NotesOfThread = None,
    threads: Annotated[
        bool, Option("--threads", help="Take the text out of the threads that met it, too.")
    ] = False,
    word: Annotated[
        list[str] | None,
        Option(
            metavar="TEXT",
            help="What to take out of them, beside the note's own text. It can be given several "
            "times. Default: every word of the note but stop words.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would change, and where, and change nothing.")
    ] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Take a note and its past out of every file. It cannot be undone."""
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.erasing.erase import erasing_of
    from memory_bandit.erasing.threads import finish_erasing

    with opened_memory(db, bank, thread) as (memory, _):
        erasing = erasing_of(memory, note, word or None)
        facts = erasing.summary(threads=threads, with_words=dry_run)
        if not dry_run:
            erasing.commit(threads=threads)
            finish_erasing(erasing.db)
            facts["threads"] = erasing.still_holding()
    if json:
        print_json({key: value for key, value in facts.items() if value or key == "threads"})
    else:
        print(printable("\n".join(_erasing_lines(facts, threads, dry_run))))


def _erasing_lines(facts: dict[str, Any], threads: bool, dry_run: bool) -> Iterator[str]:
    from memory_bandit.erasing.erase import warnings_about

    erased, took, hold = ("Erased", "Took", "still hold")
    if dry_run:
        erased, took, hold = ("Would erase", "Would take", "would still hold")
    lines = f", and the profile's lines from it: {', '.join(facts['with'])}" * bool(facts["with"])
    yield f"{erased} {facts['erased']}{lines}."
    for name, change in facts["rewritten"].items():
        events = counted(change["events"], "event")
        words = one_line(", ".join(change.get("words", ())), 300)
        shown = f": {words}" if words else "."
        yield f"{took} words out of the thread {name!r} ({events}){shown}"
    if facts["edited"]:
        yield f"{took} words out of these notes: {', '.join(facts['edited'])}"
    yield from warnings_about(facts)
    if facts["threads"]:
        yield f"These threads {hold} it: {', '.join(facts['threads'])}"
        yield _OUT_OF_REACH if threads else "To finish, run this again with --threads."


def drop(
    bank: OneBank,
    threads: Annotated[bool, Option("--threads", help="Every thread that used it, too.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Erase a whole bank. It cannot be undone."""
    from memory_bandit.erasing.dropping import drop_bank, remark_on_readers, why_unknown
    from memory_bandit.storage.connect import open_database

    with closing(open_database(db, create=False)) as database:
        if remark := why_unknown(database, bank):
            raise InputError(remark)
        users = drop_bank(database, bank, threads)
        if remark := remark_on_readers(database, bank):
            logging.getLogger(__name__).warning("%s", remark)
    if json:
        print_json({"dropped": bank, "threads": users, "threads_deleted": threads})
    elif threads:
        print(printable(f"Dropped the bank {bank!r}, and {counted(len(users), 'thread')}."))
    else:
        left = f" These threads may still quote it (--threads deletes them): {', '.join(users)}"
        print(printable(f"Dropped the bank {bank!r}.{left * bool(users)}"))
