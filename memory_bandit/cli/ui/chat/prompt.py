"""Reads what the user types. Nothing of it is written to a history file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent


def is_interactive() -> bool:
    return sys.stdin.isatty()


def typed(earlier: Iterable[str], commands: Iterable[str]) -> Iterator[str]:
    """Each message, until the end of input. From a pipe, a line is a message."""
    read = _session(earlier, commands).prompt if is_interactive() and sys.stdout.isatty() else input
    with suppress(EOFError):
        while True:
            try:
                text = read("> " if is_interactive() else "").strip()
            except KeyboardInterrupt:
                if not is_interactive():
                    raise
                continue
            if text:
                yield text


def _session(earlier: Iterable[str], commands: Iterable[str]) -> PromptSession[str]:
    keys = KeyBindings()

    @keys.add("escape", "enter")
    def _new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @keys.add("enter")
    def _send(event: KeyPressEvent) -> None:
        event.current_buffer.validate_and_handle()

    return PromptSession(
        history=InMemoryHistory(list(earlier)),
        key_bindings=keys,
        multiline=True,
        prompt_continuation="  ",
        completer=WordCompleter(list(commands), sentence=True),
        complete_while_typing=False,
    )
