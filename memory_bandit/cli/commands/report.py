"""`mbw report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json
from memory_bandit.narration.text import printable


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
