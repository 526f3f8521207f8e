"""One chat: its thread, the turns taken in it, and what can be looked up about it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory_bandit.agents.running import Message, RunChoices, new_thread_name
from memory_bandit.agents.thread import Thread
from memory_bandit.cli.choices import file_block, held_thread, json_or_text, with_blocks
from memory_bandit.cli.ui.chat.speaker import Speaker
from memory_bandit.cli.ui.notes import note_line, profile_lines
from memory_bandit.cli.ui.outline import workflow_lines
from memory_bandit.cli.ui.run_loop import ask_decision, planned_settings
from memory_bandit.cli.ui.terminal import tell, with_flags
from memory_bandit.common.event_lines import totals
from memory_bandit.common.text import counted, printable, score_text
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError
from memory_bandit.hosting.stored_threads import (
    Result,
    has_begun,
    thread_state,
)
from memory_bandit.memory.dates import zone_named
from memory_bandit.memory.store import Memory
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

    def send(self, text: str) -> None:
        message, self.files = with_blocks(text, self.files), []
        self.settle(self._run(message))

    def resume(self) -> None:
        result = self.result()
        if result is None or not (result.status in ("stopped", "failed") or _asks(result)):
            raise InputError("There is nothing to go on with.")
        self.settle(result if _asks(result) else self._run(None))

    def settle(self, result: Result | None) -> None:
        """Asks for each decision that the thread waits for."""
        while result and _asks(result):
            if result.approval:
                decision = ask_decision(self.agent, result.approval)
            else:
                decision = _ask(f"A tool asks: {result.interrupt}")
            result = self._run(None, decision=decision)

    def attach(self, path: str) -> Iterator[str]:
        if not path:
            raise InputError("Name a file: /attach PATH")
        self.files.append(file_block(Path(path.strip("'\""))))
        yield f"{counted(len(self.files), 'file')} will go with your next message."

    def start_anew(self) -> Iterator[str]:
        """The model, the bank, the time zone and the task's options carry over."""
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
        """The thread's messages and answers in order, each with whether it is the user's."""
        events: list[Any] = self._thread.ledger
        keys = {"turn_start": "message", "reply": "text"}
        return [
            (event["type"] == "turn_start", text)
            for event in events
            if (text := event.get(keys.get(event["type"], "")))
        ]

    def result(self) -> Result | None:
        return self._thread.result if self._record() else None

    def _run(self, message: Message, **more: Any) -> Result:
        more |= {"on_event": self.speaker.on_event, "on_text": self.speaker.on_text}
        try:
            result = self._thread.run(message, **more)
        finally:
            self.speaker.end()
        if result.score is not None:
            tell(f"Score: {score_text(result.score)}")
        if result.notice and result.notice not in (result.reply or ""):
            tell(result.notice)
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
    return bool(result.approval) or result.interrupt is not None


def _ask(question: str) -> Any:
    try:
        return json_or_text(input(f"{printable(question)} "))
    except EOFError:
        raise KeyboardInterrupt from None
