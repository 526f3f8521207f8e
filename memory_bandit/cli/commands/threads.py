"""`mbw threads`, `show`, `report` and `fork`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json, tell
from memory_bandit.common.text import printable
from memory_bandit.errors import InputError


def threads(
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Only this agent's.")] = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """List the threads, oldest first."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from memory_bandit.hosting.stored_threads import thread_result
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.threads import is_running, list_threads

    database = open_database(db, create=False)
    records = [record for record in list_threads(database) if agent in (None, record.agent)]
    rows = [
        {**thread_result(database, record).summary(), "id": record.id}
        | {"agent": record.agent, "created": record.created}
        for record in records[-top if top else 0 :]
    ]
    for row in rows:
        # Only a thread that is at no resting place is asked, since asking takes its lock.
        in_mid_turn = row["status"] == "stopped" and not row["reason"]
        row["running"] = in_mid_turn and is_running(database, row["id"])
    if as_json:
        print_json(rows)
        return
    columns = ("thread", "agent", "status", "turns", "score", "model", "created")
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        row["status"] = "running" if row["running"] else row["status"]
        row["created"] = row["created"][:16].replace("T", " ") + " UTC"
        cells = ("" if row[name] is None else printable(str(row[name])) for name in columns)
        table.add_row(*map(Text, cells))
    Console(width=1000).print(table)  # a name is never cut, whatever the terminal's width


def show(
    thread: opt.Thread,
    turn: Annotated[int | None, Option(metavar="N", help="Only this turn.")] = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Print a thread's ledger, one event a line."""
    from memory_bandit.agents.stored_thread import StoredThread
    from memory_bandit.cli.choices import existing_thread
    from memory_bandit.common.event_lines import describe

    events: list[Any] = StoredThread(*existing_thread(db, thread)).ledger
    chosen = [event for event in events if turn in (None, event["turn"])]
    if events and not chosen:
        span = f"{events[0]['turn']} to {events[-1]['turn']}"
        raise InputError(f"The thread {thread!r} has no turn {turn}: choose from {span}.")
    for event in chosen:
        if as_json:
            print_json(event)
        else:
            print(f"{event['turn']:>4}  {describe(event, 200)}")


def fork(
    thread: opt.Thread,
    turn: Annotated[int, Option(metavar="N", help="The last turn that the fork keeps.")],
    name: Annotated[str, Option("--as", "--thread", metavar="NAME", help="The new thread's name.")],
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Make a new thread from the end of a turn, without running it."""
    from memory_bandit.cli.choices import stored_thread
    from memory_bandit.cli.ui.run_loop import how_to_resume

    source = stored_thread(db, thread)
    new = source.fork(turn, name)
    if as_json:
        print_json(new.result.summary())
    else:
        print(printable(f"{new.name} is {source.name} at the end of turn {turn}."))
    tell(how_to_resume({"thread": new.name, "db": db}))


def report(
    thread: opt.Thread,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="The page.")],
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Write a thread as one self-contained HTML page."""
    from memory_bandit.cli.choices import stored_thread

    (stored := stored_thread(db, thread)).report(output)
    if as_json:
        print_json({"thread": stored.name, "file": str(output)})
    else:
        print(printable(f"Wrote {output}. Open it in a browser."))
