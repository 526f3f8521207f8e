"""What can be read of a thread, and done with it, without its agent or a model."""

from pathlib import Path
from typing import Any, cast

from memory_bandit.errors import InputError
from memory_bandit.events import LedgerEvent
from memory_bandit.hosting.input_checks import state_in
from memory_bandit.hosting.report_contents import thread_contents
from memory_bandit.hosting.stored_threads import (
    Result,
    snapshot_of,
    thread_events,
    thread_requests,
    thread_result,
)
from memory_bandit.memory.files.import_export import exported
from memory_bandit.memory.store import Memory
from memory_bandit.state import State
from memory_bandit.storage.database import Database
from memory_bandit.storage.forks import fork_thread
from memory_bandit.storage.threads import ThreadRecord
from memory_bandit.views.notebook.values import Notes, Page, Schedule
from memory_bandit.views.report.page import render_page, write_page


class StoredThread:
    def __init__(self, db: Database, record: ThreadRecord) -> None:
        self._db, self._record = db, record

    @property
    def name(self) -> str:
        """Its name, by which the command line knows it too."""
        return self._record.name

    @property
    def result(self) -> Result[Any]:
        """Where it stands now."""
        return thread_result(self._db, self._record)

    @property
    def ledger(self) -> list[LedgerEvent]:
        """Its events, oldest first."""
        return cast(list[LedgerEvent], thread_events(self._db, self._record))

    @property
    def notes(self) -> list[dict[str, Any]]:
        """Its own notes and its bank's, oldest first, as `Bank.export` gives them."""
        state = self._state
        bank = state["settings"]["bank"] if "settings" in state else None
        memory = Memory(self._db, thread=self._record.id, head=state.get("notes"), bank=bank)
        return Notes(map(exported, memory.notes()))

    @property
    def schedule(self) -> dict[str, list[dict[str, Any]]]:
        """The entries of each of its workflows, by the workflow's id. This is a copy."""
        return Schedule.of(self._state.get("schedule"))

    def request(self, number: int) -> dict[str, Any]:
        """Return what one of the thread's own model calls was sent.

        Args:
            number: The call's number, counted from 1.

        Returns:
            `messages`, the system prompt among them, and `tools`, both in OpenAI's format;
            `tool_choice`; and `schema`, if the reply had to fit one.

        Raises:
            InputError: If there is no such call, or it is from before version 0.8.
        """
        requests = thread_requests(self._db, self._record)
        if type(number) is not int or not 1 <= number <= len(requests):
            choice = f"choose from 1 to {len(requests)}" if requests else "it has made none"
            raise InputError(f"The thread {self.name!r} has no model call {number!r}: {choice}.")
        if (request := requests[number - 1]) is None:
            raise InputError(f"The request {number} was made before requests were stored.")
        return request

    def fork(self, turn: int, name: str) -> "StoredThread":
        return StoredThread(self._db, fork_thread(self._db, self._record, turn, name))

    def report(self, path: str | Path | None = None) -> str:
        page = render_page(thread_contents(self._db, self._record))
        if path is not None:
            write_page(Path(path), page)
        return Page(page)

    @property
    def _state(self) -> State:
        return state_in(snapshot_of(self._db, self._record.id))
