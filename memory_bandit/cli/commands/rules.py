"""`mbw rules replay`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from datetime import datetime
from typing import Annotated, Any, TypeVar

from typer import Argument, Option, Typer

from memory_bandit.cli import options as opt
from memory_bandit.cli.ui.terminal import print_json, tell
from memory_bandit.common.event_lines import call_text
from memory_bandit.common.text import counted, one_line, printable
from memory_bandit.errors import InputError

T = TypeVar("T")

_THREADS_A_LINE = 100

app = Typer(help="Try an agent's rules out.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def replay(
    agent: opt.AgentName,
    threads: Annotated[
        list[str] | None, Argument(metavar="[THREAD]...", help="Default: all of this agent's.")
    ] = None,
    context: Annotated[
        str | None, Option(metavar="JSON", help="What rules read as `context`.")
    ] = None,
    now: Annotated[
        str | None,
        Option(metavar="TIME", help="What they read as `now`. Default: the thread's start."),
    ] = None,
    db: opt.Db = None,
    as_json: opt.Json = False,
) -> None:
    """Show what the agent's rules would have stopped in stored threads. No model or tool runs."""
    from memory_bandit.cli.choices import quietly_loaded
    from memory_bandit.evaluation.replay import Replay
    from memory_bandit.storage.connect import open_database
    from memory_bandit.storage.threads import find_thread, list_threads

    trial = Replay(quietly_loaded(agent), _read_context(context), _read_time(now))
    database, name = open_database(db, create=False), trial.agent.name
    chosen = [find_thread(database, one) for one in dict.fromkeys(threads or ())]
    chosen = chosen or [record for record in list_threads(database) if record.agent == name]
    if not chosen:
        raise InputError(f"No thread belongs to the agent {name!r}. Name the threads to replay.")
    verdicts = Counter[str]()
    by_rule = Counter({(rule["tool"], rule["name"]): 0 for rule in trial.agent.policy})
    for record in _with_progress(chosen):
        with redirect_stdout(sys.stderr):  # an author's check may print
            found = list(trial.verdicts(database, record))
        verdicts.update(one["verdict"] for one in found)
        for one in (one for one in found if one["verdict"] != "allow"):
            by_rule.update((one["name"], rule) for rule in one["rules"])
            if as_json:
                print_json(one)
            else:
                print(_line(one))
    say = tell if as_json else lambda text: print(printable(text))
    say(
        f"{counted(len(chosen), 'thread')}; of {verdicts.total():,} calls and answers with a rule, "
        f"{verdicts['stop']:,} would be stopped and {verdicts['ask']:,} would wait for a yes."
    )
    for (tool, rule), count in by_rule.items():
        say(f"{count:>7,}  {tool}: {rule}")


def _line(found: dict[str, Any]) -> str:
    what = "the reply" if found["name"] == "reply" else call_text(found["name"], found["args"])
    remarks = ["in shadow mode"] * found["shadow"] + ["did not run then"] * (
        found["outcome"] == "stopped"
    )
    return printable(
        f"{found['thread']}, turn {found['turn']}: {found['verdict']} {one_line(what, 100)} "
        f"[{'; '.join([*found['rules'], *remarks])}] {one_line(' '.join(found['reasons']), 400)}"
    )


def _with_progress(items: Sequence[T]) -> Iterator[T]:
    """Show a bar in a terminal, and elsewhere a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        shown = {"transient": True, "redirect_stdout": sys.stdout.isatty()}
        with Progress(console=Console(stderr=True), **shown) as progress:  # type: ignore[arg-type]
            yield from progress.track(items, description="Replaying")
        return
    for done, item in enumerate(items, 1):
        yield item
        if done % _THREADS_A_LINE == 0:
            tell(f"Replayed {done:,} of {len(items):,} threads.")


def _read_context(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--context: must be JSON ({error})") from None


def _read_time(text: str | None) -> datetime | None:
    from memory_bandit.rules.expressions import date

    try:
        return None if text is None else date(text)
    except ValueError:
        raise InputError("--now: must be a date or a time, such as 2026-05-15T15:00") from None
