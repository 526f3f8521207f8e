"""`mbw threads`, `show`, `report` and `fork`."""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json, tell
from memory_bandit.common.event_lines import call_text, describe
from memory_bandit.common.text import one_line, printable
from memory_bandit.errors import InputError


def threads(
    top: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Only this agent's.")] = None,
    bank: Annotated[str | None, Option(metavar="NAME", help="Only this bank's.")] = None,
    attention: Annotated[
        bool,
        Option(
            "--attention",
            help="Only those that wait for a decision, missed a turn, or left an action undone.",
        ),
    ] = False,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """List the threads, oldest first."""
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.listings import listings
    from memory_bandit.storage.threads import is_running

    def read_anew(*thread: Any) -> Any:
        from memory_bandit.hosting.stored_threads import listing_of  # which loads LangGraph

        return listing_of(*thread)

    database = open_database(db, create=False)
    found = listings(database, read_anew, agent=agent, bank=bank, attention=attention, top=top)
    rows: list[dict[str, Any]] = [
        {key: value for key, value in result.items() if key != "world"}
        | {"id": record.id, "agent": record.agent, "created": record.created}
        for record, _, _, result in found
    ]
    for row in rows:
        # Only a thread that is at no resting place is asked, since asking takes its lock.
        in_mid_turn = row["status"] == "stopped" and not row["reason"]
        row["running"] = in_mid_turn and is_running(database, row["id"])
    if as_json:
        print_json(rows)
        return
    for row in rows:
        row["status"] = "running" if row["running"] else row["status"]
        row["created"] = row["created"][:16].replace("T", " ") + " UTC"
        row["why"] = row["notice"] or (row["confirmation"] or {}).get("question") or row["reason"]
        if held := (row["approval"] or {}).get("messages"):
            row["why"] = f"The user has since written {held[-1][:100]!r}. {row['why']}"
    columns = ["thread", "agent", "status", "turns", "score", "model", "created"]
    _print_table(columns + ["why"] * attention, rows)


def _print_table(columns: list[str], rows: list[dict[str, Any]]) -> None:
    """Print aligned columns. Rich's tables take a millisecond a row."""
    from rich.cells import cell_len, set_cell_size

    cells = [
        ["" if row[k] is None else one_line(str(row[k]), 300) for k in columns] for row in rows
    ]
    widths = [max(map(cell_len, column)) for column in zip(columns, *cells, strict=True)]
    for line in (columns, *cells):
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def show(
    thread: opt.Thread,
    turn: Annotated[int | None, Option(metavar="N", help="Only this turn.")] = None,
    request: Annotated[
        int | None, Option(metavar="N", help="What the Nth model call was sent, counted from 1.")
    ] = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Print a thread's ledger, one event a line, or one of its requests."""
    from memory_bandit.agents.stored_thread import StoredThread
    from memory_bandit.cli.choices import existing_thread

    stored = StoredThread(*existing_thread(db, thread))
    if request is not None:
        if turn is not None:
            raise InputError("Give --turn or --request, not both.")
        sent = stored.request(request)
        print_json(sent) if as_json else print(printable("\n\n".join(_request_parts(sent))))
        return
    events: list[Any] = stored.ledger
    numbers = accumulate(
        (one["model_calls"] if one["type"] == "model" else 0 for one in events), initial=1
    )
    first_calls = {id(one): number for one, number in zip(events, numbers, strict=False)}
    chosen = [event for event in events if turn in (None, event["turn"])]
    if events and not chosen:
        span = f"{events[0]['turn']} to {events[-1]['turn']}"
        raise InputError(f"The thread {thread!r} has no turn {turn}: choose from {span}.")
    for event in chosen:
        if as_json:
            print_json(event)
        else:
            number = f" [request {first_calls[id(event)]}]" * (event["type"] == "model")
            print(f"{event['turn']:>4}  {describe(event, 200)}{number}")


def _request_parts(request: dict[str, Any]) -> Iterator[str]:
    for message in request["messages"]:
        calls = (call_text(one["name"], one["args"]) for one in message.get("tool_calls", ()))
        lines = [f"--- {message['role']}", *message.get("files", ()), message["content"], *calls]
        yield "\n".join(filter(None, lines))
    for key in ("tools", "tool_choice", "schema"):
        if value := request.get(key):
            items = value if key == "tools" else [value]
            yield "\n".join([f"--- {key}", *(json.dumps(one, ensure_ascii=False) for one in items)])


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
