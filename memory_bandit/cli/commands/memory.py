"""`mbw memory`: import, export, list, search and serve the notes of a bank or a thread."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from memory_bandit import __version__
from memory_bandit.cli.commands import corrections
from memory_bandit.cli.options import (
    BankName,
    Db,
    Embeddings,
    Encoding,
    Json,
    NotesOfThread,
    OneBank,
    Rerank,
    Timezone,
)
from memory_bandit.settings import SETTINGS

app = Typer(help="Import, search, correct, erase and serve notes.", no_args_is_help=True)
for _command in (corrections.show, corrections.edit, corrections.erase, corrections.drop):
    app.command()(_command)

Day = Annotated[
    str | None, Option(metavar="DATE", help="By when a note was written: a day, a month or a time.")
]


@app.command("import")
def import_notes(
    path: Annotated[Path, Argument(help="A folder of Markdown and text files, or JSON or CSV.")],
    bank: BankName = None,
    thread: NotesOfThread = None,
    sync: Annotated[
        bool, Option("--sync", help="What came from this path follows its edits and deletions.")
    ] = False,
    encoding: Encoding = None,
    embeddings: Embeddings = None,
    rerank: Rerank = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Add notes, all or nothing. Those that are there already are skipped."""
    from memory_bandit.cli.ui.notes import ProgressLine
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import import_notes, index_imported
    from memory_bandit.memory.files.reading import read_notes

    with opened_memory(db, bank, thread, embeddings, rerank, writing=True) as (memory, keep):
        progress = ProgressLine()
        done = import_notes(
            memory, read_notes(path, progress, encoding, may_be_empty=sync), path, sync
        )
        keep()
        if json:
            print_json(done._asdict() if sync else {"added": done.added, "skipped": done.skipped})
        else:
            synced = f" Updated: {done.updated:,}. Deleted: {done.deleted:,}." * sync
            print(
                f"Notes added: {done.added:,}. Already there: {done.skipped:,}.{synced}", flush=True
            )
        index_imported(memory, progress)


@app.command("export")
def export_notes(
    bank: BankName = None,
    thread: NotesOfThread = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    db: Db = None,
    json: Annotated[bool, Option("--json", help="An export is JSON Lines in any case.")] = False,
) -> None:
    """Print every note as a line of JSON, oldest first."""
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import exported_notes, write_json_lines

    with opened_memory(db, bank, thread) as (memory, _):
        records = exported_notes(memory)
    if output:
        write_json_lines(output, records)
        return
    for record in records:
        print_json(record)


@app.command("list")
def list_notes(
    bank: BankName = None,
    thread: NotesOfThread = None,
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the latest N.")] = None,
    timezone: Timezone = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the notes, last written first."""
    from memory_bandit.cli.ui.notes import note_line
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import exported, latest_first

    with opened_memory(db, bank, thread, timezone=timezone) as (memory, _):
        notes = latest_first(memory)[:top]
    if json:
        print_json([exported(note) for note in notes])
        return
    for note in notes:
        print(note_line(note, note.title or note.text, memory.zone))


@app.command("profile")
def show_profile(
    bank: BankName = None,
    thread: NotesOfThread = None,
    timezone: Timezone = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the pinned notes that every turn is shown, each with the notes that it cites."""
    from memory_bandit.cli.ui.notes import profile_lines
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json
    from memory_bandit.memory.files.import_export import exported_profile

    with opened_memory(db, bank, thread, timezone=timezone) as (memory, _):
        if json:
            print_json(exported_profile(memory))
        else:
            print("\n".join(profile_lines(memory)))


@app.command("consolidate")
def consolidate(
    bank: OneBank,
    model: Annotated[str | None, Option(metavar="SPEC", help=SETTINGS["model"].help)] = None,
    lang: Annotated[str, Option(metavar="en|ja", help="Of the request to the model.")] = "en",
    embeddings: Embeddings = None,
    timezone: Timezone = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Pin what lasts of the messages that the profile has not seen. Run it again to go on."""
    from memory_bandit.cli.ui.notes import ProgressLine
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import print_json, tell
    from memory_bandit.errors import InputError
    from memory_bandit.memory.consolidation import consolidate_all
    from memory_bandit.models.dialects import dialect_of
    from memory_bandit.models.providers import GEMINI, has_gemini_key, load_chat_model
    from memory_bandit.prompts import Wording
    from memory_bandit.settings import checked_settings
    from memory_bandit.storage.note_tables import why_no_notes

    say = Wording(checked_settings({"lang": lang})["lang"])
    if not (model or has_gemini_key()):
        raise InputError("This needs a language model. Set GOOGLE_API_KEY, or give --model.")
    with opened_memory(
        db, bank, None, embeddings, writing=True, create=False, timezone=timezone
    ) as (memory, _):
        if remark := why_no_notes(memory.position.db, bank):
            raise InputError(remark)
        if not any(note.kind == "chat" for note in memory.notes()):
            tell('No note of this bank is a message. Import messages with "chat" as their `kind`.')
        dialect = dialect_of(load_chat_model(model or GEMINI, None), None)
        done = consolidate_all(memory, dialect, say, ProgressLine())
    if json:
        print_json(done._asdict())
    else:
        print(f"Messages read: {done.messages:,}. Lines pinned: {done.pinned:,}.")


@app.command("search")
def search_notes(
    query: Annotated[str | None, Argument(help="What to look for.", show_default=False)] = None,
    bank: BankName = None,
    thread: NotesOfThread = None,
    words: Annotated[
        bool, Option("--words", help='Exact words, with OR, AND, NOT, "quotes" and (groups).')
    ] = False,
    top: Annotated[int, Option(min=1, metavar="N", help="How many hits.")] = 10,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="One search a line, as plain text or JSON.")
    ] = None,
    since: Day = None,
    until: Day = None,
    encoding: Encoding = None,
    embeddings: Embeddings = None,
    rerank: Rerank = None,
    timezone: Timezone = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Search by meaning and words together. No access is counted."""
    from memory_bandit.cli.ui.notes import ProgressLine, print_hits
    from memory_bandit.cli.ui.open_notes import opened_memory
    from memory_bandit.cli.ui.terminal import tell
    from memory_bandit.errors import InputError
    from memory_bandit.memory.dates import span_between
    from memory_bandit.memory.files.reading import read_queries

    if (query is None) == (queries is None):
        raise InputError("Give either a QUERY or --queries FILE.")
    texts = read_queries(queries, encoding) if queries else [query or ""]
    embeddings = "none" if words else embeddings
    with opened_memory(db, bank, thread, embeddings, rerank, timezone=timezone) as (memory, _):
        search, span = memory.search, span_between(since, until, memory.zone)
        search.prepare(ProgressLine(quiet_if_quick=True))
        told = words
        for text in texts:
            hits, by_meaning = (
                (search.words(text, top, span=span), False)
                if words
                else search.semantic(text, top, span=span)
            )
            if not (by_meaning or told):
                cause = "the embeddings gave nothing for it" if search.embedder else "no embeddings"
                tell(f"Ranked by words only ({cause}); see --embeddings.")
                told = True
            print_hits(hits, memory.zone, heading=text if queries else None, as_json=json)


@app.command("serve")
def serve_notes(
    bank: OneBank,
    lang: Annotated[str, Option(metavar="en|ja", help="Of the tools' descriptions.")] = "en",
    embeddings: Embeddings = None,
    rerank: Rerank = None,
    db: Db = None,
) -> None:
    """Offer a bank's note tools to an MCP client, over standard input and output."""
    from memory_bandit.agents.bank import Bank
    from memory_bandit.errors import InputError
    from memory_bandit.prompts import Wording
    from memory_bandit.settings import checked_settings

    try:
        from memory_bandit.tools.mcp.serving import serve
    except ImportError as error:
        raise InputError(f"This needs the `mcp` extra: pip install '.[mcp]' ({error})") from None
    language = checked_settings({"lang": lang})["lang"]
    tools = Bank(bank, db, embeddings, rerank).as_tools(language)
    serve("memory-bandit", __version__, Wording(language)("memory.served"), tools)
