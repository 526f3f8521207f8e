"""The loop of `mbw chat`, and its commands."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from memory_bandit.agents.running import RunChoices
from memory_bandit.cli.choices import file_block
from memory_bandit.cli.ui.chat.conversation import Conversation
from memory_bandit.cli.ui.chat.speaker import speaker
from memory_bandit.cli.ui.run_loop import planned_settings, reporting_failures
from memory_bandit.cli.ui.terminal import explain, tell
from memory_bandit.common.text import printable
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, closest

MESSAGES_SHOWN_AGAIN = 10

_FAREWELLS = ("/exit", "/quit")
_KEYS = (
    "Enter sends, Alt-Enter starts a new line, and Up recalls a message.\n"
    "Ctrl-C clears the line or stops the turn. /exit or Ctrl-D leaves."
)


class Command(NamedTuple):
    help: str
    run: Callable[[Conversation, str], Iterable[str] | None]
    argument: str = ""


def _help(chat: Conversation, _: str) -> Iterator[str]:
    for name, command in COMMANDS.items():
        yield f"{f'{name} {command.argument}':<16}{command.help}"
    yield _KEYS


COMMANDS = {
    "/help": Command("Show this list.", _help),
    "/notes": Command("Show the latest notes, or search them.", Conversation.notes, "[WORDS]"),
    "/profile": Command("Show the pinned notes.", lambda chat, _: chat.profile()),
    "/schedule": Command("Show the thread's workflows.", lambda chat, _: chat.schedule()),
    "/usage": Command("Show the calls and tokens used.", lambda chat, _: chat.usage()),
    "/new": Command("Start a new thread, on the same bank.", lambda chat, _: chat.start_anew()),
    "/attach": Command(
        "Send an image or a PDF with the next message.", Conversation.attach, "PATH"
    ),
    "/resume": Command("Go on with a stopped turn or game.", lambda chat, _: chat.resume()),
}


def converse(agent: Definition, choices: RunChoices, files: Sequence[Path]) -> None:
    context, settings = planned_settings(agent, choices)
    context.model(settings)  # a missing key is reported before anything is typed
    chat = Conversation(agent, choices, speaker(), [*map(file_block, files)])
    tell(f"Talking to {agent.name} in the thread {choices['thread']}. /help lists the commands.")
    said = chat.said() if is_interactive() else []
    for by_user, text in said[-MESSAGES_SHOWN_AGAIN:]:
        if by_user:
            print(f"> {printable(text)}")
        else:
            chat.speaker.say(text)
    with _surviving(chat):
        chat.settle(chat.result())
    for text in typed([text for by_user, text in said if by_user], [*COMMANDS, *_FAREWELLS]):
        if text.lower() in _FAREWELLS:
            break
        with _surviving(chat):
            _take(chat, text)


def _take(chat: Conversation, text: str) -> None:
    """A message may begin with a slash, as a path does."""
    name, _, rest = text.partition(" ")
    command = COMMANDS.get(name.lower())
    if command and (command.argument or not rest):
        for line in command.run(chat, rest.strip()) or ():
            print(printable(line), flush=True)
    elif re.fullmatch(r"/[A-Za-z]+", text):
        nearest = closest(text.lower(), [*COMMANDS, *_FAREWELLS])
        raise InputError(f"There is no command {text}; the nearest is {nearest}.")
    else:
        chat.send(text)


@contextmanager
def _surviving(chat: Conversation) -> Iterator[None]:
    """A person's chat outlives a failed turn. A script's ends with the failure's exit status."""
    if not is_interactive():
        with reporting_failures(chat.choices, as_json=False):
            yield
        return
    try:
        yield
    except KeyboardInterrupt:
        tell("\nStopped. Send another message, or /resume.")
    except InputError as error:
        tell(explain(error))
    except Exception as error:
        tell(f"{explain(error)}\n/resume tries again.")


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
