"""`mbw memory`: import, export, list and search the notes of a bank or a thread."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from memory_bandit.cli.options import Db, Embeddings, Json

app = Typer(help="Import, export, list and search notes.", no_args_is_help=True)

BankName = Annotated[str | None, Option("--bank", metavar="NAME", help="A shared bank.")]
ThreadName = Annotated[
    str | None, Option("--thread", metavar="NAME", help="A thread, with its bank if it has one.")
]


@app.command("import")
def import_notes(
    path: Annotated[Path, Argument(help="JSON Lines, or a folder of Markdown and text files.")],
    bank: BankName = None,
    thread: ThreadName = None,
    embeddings: Embeddings = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Add notes, all or nothing. Those that are there already are skipped."""
    from memory_bandit.cli.open_notes import opened_memory
    from memory_bandit.cli.ui.notes import ProgressLine
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import import_notes, index_imported
    from memory_bandit.memory.files.reading import read_notes

    with opened_memory(db, bank, thread, embeddings, writing=True) as (memory, keep):
        progress = ProgressLine()
        done = import_notes(memory, read_notes(path, progress))
        keep()
        if json:
            print_json(done._asdict())
        else:
            print(f"Notes added: {done.added:,}. Already there: {done.skipped:,}.", flush=True)
        index_imported(memory, progress)


@app.command("export")
def export_notes(
    bank: BankName = None,
    thread: ThreadName = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    db: Db = None,
    json: Annotated[bool, Option("--json", help="An export is JSON Lines in any case.")] = False,
) -> None:
    """Print every note as a line of JSON, oldest first."""
    from memory_bandit.cli.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import exported, write_json_lines

    with opened_memory(db, bank, thread) as (memory, _):
        records = map(exported, memory.notes())
    if output:
        write_json_lines(output, records)
        return
    for record in records:
        print_json(record)


@app.command("list")
def list_notes(
    bank: BankName = None,
    thread: ThreadName = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the latest N.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the notes, last written first."""
    from memory_bandit.cli.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import one_line, print_json
    from memory_bandit.memory.files.import_export import exported, latest_first

    with opened_memory(db, bank, thread) as (memory, _):
        notes = latest_first(memory)[:top]
    if json:
        print_json([exported(note) for note in notes])
        return
    for note in notes:
        print(f"{note.id}  {one_line(note.title or note.text, 80)}")


@app.command("search")
def search_notes(
    query: Annotated[str | None, Argument(help="What to look for.", show_default=False)] = None,
    bank: BankName = None,
    thread: ThreadName = None,
    words: Annotated[
        bool, Option("--words", help='Exact words, with OR, AND, NOT, "quotes" and (groups).')
    ] = False,
    top: Annotated[int, Option(min=1, metavar="N", help="How many hits.")] = 10,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines with a query key: one search a line.")
    ] = None,
    embeddings: Embeddings = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Search by meaning and words together. No access is counted."""
    from memory_bandit.cli.open_notes import opened_memory
    from memory_bandit.cli.ui.notes import ProgressLine, print_hits
    from memory_bandit.cli.ui.terminal import tell
    from memory_bandit.errors import InputError
    from memory_bandit.memory.files.reading import read_queries

    if (query is None) == (queries is None):
        raise InputError("Give either a QUERY or --queries FILE.")
    texts = read_queries(queries) if queries else [query or ""]
    with opened_memory(db, bank, thread, "none" if words else embeddings) as (memory, _):
        search = memory.search
        search.prepare(ProgressLine(quiet_if_quick=True))
        told = words
        for text in texts:
            hits, by_meaning = (
                (search.words(text, top), False) if words else search.semantic(text, top)
            )
            if not (by_meaning or told):
                cause = "the embeddings gave nothing for it" if search.embedder else "no embeddings"
                tell(f"Ranked by words only ({cause}); see --embeddings.")
                told = True
            print_hits(hits, heading=text if queries else None, as_json=json)
