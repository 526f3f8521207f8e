"""`mbw chat`: its prompt, its commands, and the turns taken in its thread."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.messages import HumanMessage
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from memory_bandit.agents.running import Message, RunChoices, new_thread_name
from memory_bandit.agents.thread import Thread
from memory_bandit.cli.choices import file_block, held_thread, json_or_text, with_blocks
from memory_bandit.cli.ui.notes import left_out_lines, note_line, profile_lines
from memory_bandit.cli.ui.open_notes import opened_memory
from memory_bandit.cli.ui.outline import workflow_lines
from memory_bandit.cli.ui.run_loop import (
    ask_decision,
    how_to_resume,
    planned_settings,
    reporting_failures,
)
from memory_bandit.cli.ui.speaker import Speaker, speaker
from memory_bandit.cli.ui.terminal import explain, tell, with_flags
from memory_bandit.common.event_lines import totals
from memory_bandit.common.text import counted, printable, score_text
from memory_bandit.definition.agent import Definition
from memory_bandit.erasing.asking import Forgetting, is_a_yes
from memory_bandit.errors import InputError, closest
from memory_bandit.hosting.stored_threads import (
    Result,
    has_begun,
    thread_state,
)
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.fields import checked_fields
from memory_bandit.memory.markup import ids_in
from memory_bandit.memory.note import ASSISTANT, USER, voice_of
from memory_bandit.memory.profile import lines_saying
from memory_bandit.memory.store import Memory
from memory_bandit.prompts import Wording
from memory_bandit.state import Json, State
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import ThreadRecord, thread_id, thread_record

NOTES_SHOWN = 20


@dataclass
class Conversation:
    agent: Definition
    choices: RunChoices
    speaker: Speaker
    files: list[Json] = field(default_factory=list)  # they go with the next message
    name: str | None = None  # of the person who is talking

    def send(self, text: str) -> None:
        content: Any = with_blocks(text, self.files)
        self.files = []
        self.settle(self._run(HumanMessage(content, name=self.name) if self.name else content))

    def talk_as(self, name: str) -> Iterator[str]:
        self.name = checked_fields({"speaker": name or None}).get("speaker")
        if voice_of(self.name) == ASSISTANT:
            self.name = None
            raise InputError(f"The name {ASSISTANT} is kept for the agent's answers.")
        yield f"Now talking as {self.name or USER}."

    def pin(self, given: str) -> Iterator[str]:
        if not given:
            raise InputError("Say what to pin: /pin TEXT, or /pin memory:ID")
        with self._writing() as (memory, keep):
            if key := given.startswith("memory:") and memory.named(given).id:
                memory.update(key, {"pinned": True})
            elif same := lines_saying(given, self.name, memory):
                key = same[0].id
            else:
                key = memory.add("", given, pinned=True, speaker=self.name or USER)
            keep()
            yield f"Pinned {key}."
            yield from left_out_lines(memory)

    def forget(self, given: str) -> Iterator[str]:
        if not given:
            raise InputError("Say what to forget: /forget WORDS, or /forget memory:ID")
        memory, lang = self._memory(), planned_settings(self.agent, self.choices)[1]["lang"]
        ids = ids_in(given)
        forgetting = Forgetting(memory, "" if ids else given, ids, speaker=self.name)
        if not (question := forgetting.question(Wording(lang))):
            yield f"No note has that, for {self.name or USER}. /notes lists everyone's."
        elif is_a_yes(answer := _typed_answer(f"{question}\n>", at_the_end="no"), question):
            with self._writing() as (memory, keep):  # as the notes now stand
                forgetting = replace(forgetting, memory=memory)
                forgetting.restore(notes := forgetting.confirmed(question, answer))
                keep()
            if notes:
                replace(forgetting, memory=self._memory()).erase(notes)
            yield f"Erased {counted(len(notes), 'note')}."
        else:
            yield "Nothing was erased."

    def resume(self) -> None:
        result = self.result()
        if result and result.approval:  # even if it is for staff to decide
            result = self._run(None, decision=ask_decision(self.agent, result.approval))
        elif result and result.status in ("stopped", "failed"):
            result = self._run(None)
        elif not (result and _asks(result)):
            raise InputError("There is nothing to go on with.")
        self.settle(result)

    def settle(self, result: Result | None) -> None:
        """Ask for each decision that the thread waits for."""
        while result and _asks(result):
            if result.approval:
                decision = ask_decision(self.agent, result.approval)
            else:
                decision = json_or_text(_typed_answer(f"A tool asks: {result.interrupt}"))
            result = self._run(None, decision=decision)

    def attach(self, path: str) -> Iterator[str]:
        if not path:
            raise InputError("Name a file: /attach PATH")
        self.files.append(file_block(Path(path.strip("'\""))))
        yield f"{counted(len(self.files), 'file')} will go with your next message."

    def start_anew(self) -> Iterator[str]:
        """Start a new thread.

        The model, the bank, the time zone and the task's options carry over.
        """
        if state := self._state():
            names = ("model", "lang", "bank", "timezone")
            kept: Any = {name: state["settings"].get(name) for name in names}
            self.choices = kept | self.choices
            self.choices["options"] = state.get("options")
        self.choices["thread"] = new_thread_name(self.agent)
        yield f"Now in the thread {self.choices['thread']}."

    def notes(self, query: str) -> Iterator[str]:
        memory = self._memory()
        if query:
            found = [hit.note for hit in memory.search.semantic(query, NOTES_SHOWN).hits]
        else:
            found = [note for note in memory.notes() if not note.read_only][-NOTES_SHOWN:]
        yield from (note_line(note, note.text, memory.zone) for note in found)
        if not found:
            yield "No notes."

    def profile(self) -> Iterator[str]:
        return profile_lines(self._memory())

    def schedule(self) -> Iterator[str]:
        return workflow_lines(self._thread.schedule)

    def usage(self) -> Iterator[str]:
        result = self.result()
        yield totals(result.summary()) if result else "Nothing is used yet."

    def said(self) -> list[tuple[bool, str]]:
        """Return the thread's messages and answers in order, each with whether it is the user's."""
        events: list[Any] = self._thread.ledger
        keys = {"turn_start": "message", "held": "text", "reply": "text", "notice": "text"}
        return [
            (event["type"] in ("turn_start", "held"), text)
            for event in events
            if (text := event.get(keys.get(event["type"], "")))
        ]

    def result(self) -> Result | None:
        return self._thread.result if self._record() else None

    def _run(self, message: Message, **more: Any) -> Result:
        more |= {"on_event": self.speaker.on_event, "on_text": self.speaker.on_text}
        self.speaker.told.clear()
        try:
            result = self._thread.run(message, **more)
        finally:
            self.speaker.end()
        if result.score is not None:
            tell(f"Score: {score_text(result.score)}")
        # A call that waits for this user is put to them next.
        lines = (result.notice or "").splitlines()[
            : -1 if _asks(result) and result.approval else None
        ]
        if untold := [line for line in lines if line not in self.speaker.told]:
            tell("\n".join(untold))
        if result.approval and not _asks(result):
            tell(f"Staff decide with /resume. {how_to_resume(self.choices, ' --allow')}")
        if result.reason:
            tell(with_flags(result.reason) + " /resume goes on." * (result.status == "stopped"))
        return result

    @property
    def _thread(self) -> Thread:
        return held_thread(self.agent, self.choices)

    @property
    def _db(self) -> Database:
        return shared_database(self.choices.get("db"))

    def _record(self) -> ThreadRecord | None:
        record = thread_record(self._db, thread_id(self.choices["thread"] or ""))
        return record if record and has_begun(self._db, record.id) else None

    def _state(self) -> State | None:
        record = self._record()
        state = thread_state(self._db, record) if record else None
        return state if state and "schedule" in state else None

    def _writing(self) -> AbstractContextManager[tuple[Memory, Callable[[], None]]]:
        bank = planned_settings(self.agent, self.choices)[1]["bank"]
        if not (bank or self._state()):
            raise InputError("There are no notes yet. Send a message first, or give --bank.")
        thread, db = None if bank else self.choices["thread"], self.choices.get("db")
        return opened_memory(str(db) if db else None, bank, thread, writing=True)

    def _memory(self) -> Memory:
        state, settings = self._state(), planned_settings(self.agent, self.choices)[1]
        return Memory(
            self._db,
            thread=thread_id(self.choices["thread"] or ""),
            head=state.get("notes") if state else None,
            bank=settings["bank"],
            zone=zone_named(settings.get("timezone")),
            embedder=None,
            turn=state["turn"]["number"] if state else 0,
        )


def _asks(result: Result) -> bool:
    """Return whether the thread waits for this user, and not for staff."""
    return "approver" not in result.approval if result.approval else result.interrupt is not None


def _typed_answer(question: str, at_the_end: str | None = None) -> str:
    try:
        return input(f"{printable(question)} ")
    except EOFError:
        if at_the_end is None:
            raise KeyboardInterrupt from None
        return at_the_end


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
    "/pin": Command("Pin a line, or the note with this id.", Conversation.pin, "TEXT"),
    "/forget": Command("Erase the notes with these words or ids.", Conversation.forget, "WORDS"),
    "/speaker": Command("Say who is talking from now on.", Conversation.talk_as, "[NAME]"),
    "/schedule": Command("Show the thread's workflows.", lambda chat, _: chat.schedule()),
    "/usage": Command("Show the calls and tokens used.", lambda chat, _: chat.usage()),
    "/new": Command("Start a new thread, on the same bank.", lambda chat, _: chat.start_anew()),
    "/attach": Command(
        "Send an image or a PDF with the next message.", Conversation.attach, "PATH"
    ),
    "/resume": Command("Go on with a stopped turn or game.", lambda chat, _: chat.resume()),
}


def converse(
    agent: Definition, choices: RunChoices, files: Sequence[Path], name: str | None
) -> None:
    context, settings = planned_settings(agent, choices)
    try:
        context.model(settings)  # a missing key is reported before anything is typed
    except InputError as error:
        if not settings["bank"]:
            raise
        tell(f"{explain(error)}\nThe bank's commands work without one, such as /pin and /forget.")
    chat = Conversation(agent, choices, speaker(), [*map(file_block, files)])
    next(chat.talk_as(name or ""))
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
    """Run a command, or send the text. A message may begin with a slash, as a path does."""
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
    """Report a failed turn.

    An interactive chat goes on; a piped one exits with the failure's status.
    """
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
    """Yield each message until the end of input. From a pipe, a line is a message."""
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
