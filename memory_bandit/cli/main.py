"""The `mbw` command: its subcommands, and how errors become exit statuses."""

import gc
import logging
import os
import sys
import traceback
from io import StringIO
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

import memory_bandit
from memory_bandit.cli.commands import evaluate, memory, rules, running, studio, threads, upkeep
from memory_bandit.cli.ui.terminal import explain, tell, with_flags
from memory_bandit.common.files import read_text
from memory_bandit.errors import InputError

MAX_ENV_BYTES = 1_000_000

app = Typer(
    help="An agent harness where tool use is a schedule with receipts. Try: mbw run maze",
    epilog="Add --debug to any command to see tracebacks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing Rich would double the time that help takes
)
for _command in (
    running.run,
    running.resume,
    running.chat,
    running.check,
    running.schema,
    threads.threads,
    threads.show,
    threads.fork,
    threads.report,
    studio.studio,
    upkeep.prune,
    upkeep.delete,
    upkeep.copy,
):
    app.command()(_command)
app.command("eval")(evaluate.evaluate)
app.add_typer(memory.app, name="memory")
app.add_typer(rules.app, name="rules")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mbw {memory_bandit.__version__}")
        raise Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    if (path := Path(".env")).is_file():
        from dotenv import load_dotenv

        # What the shell has set wins.
        load_dotenv(stream=StringIO(read_text(path, MAX_ENV_BYTES)))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from memory_bandit.common.redaction import redact

        tell(with_flags(redact(self.format(record))))


def main() -> None:
    gc.set_threshold(50_000)  # at the default, collecting takes a seventh of the start-up time
    given = sys.argv[1:]
    pairs = zip(["", *given], given, strict=False)
    arguments = [word for before, word in pairs if word != "--debug" or before == "--input"]
    debug = arguments != given
    log = logging.getLogger("memory_bandit")
    log.addHandler(_Notices())
    log.setLevel(logging.DEBUG if debug else logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="mbw")
    except SystemExit as stop:
        if debug and stop.code and stop.__context__:
            traceback.print_exception(stop.__context__)
        raise
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if debug:
            traceback.print_exception(error)
        tell(f"Error: {explain(error)}")
        sys.exit(2 if isinstance(error, InputError) else 1)
