"""A thread that a program holds: to step it, look at it, edit it and fork it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, Unpack, cast

from memory_bandit.agents.running import (
    Invocation,
    Message,
    RunChoices,
    context_of,
    new_thread_name,
    record_of,
    typed,
)
from memory_bandit.agents.stored_thread import StoredThread
from memory_bandit.common.waiting import off_loop
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError
from memory_bandit.hosting.calls_between_turns import begin_without_a_turn, call_as_author
from memory_bandit.hosting.stored_threads import OutputT, Result, has_begun
from memory_bandit.prompts import Wording
from memory_bandit.storage.threads import ThreadRecord, register_thread, thread_id
from memory_bandit.views.notebook.threads import showing_progress, thread_html
from memory_bandit.views.notebook.values import Schedule


class Thread(StoredThread, Generic[OutputT]):
    """One conversation or game, new or stored. `Agent.thread` makes it.

    It keeps its choices, a model object too. Everything else is read from the database when you
    ask, so it also shows what Studio or another process has done. A notebook shows it as HTML.
    """

    def __init__(self, agent: Definition, name: str | None, choices: RunChoices) -> None:
        for key in choices.keys() & {"thread", "decision", "answer"}:
            raise InputError(f"`{key}` is no choice of a whole thread.")
        self._agent, self._choices, self._context = agent, choices, context_of(agent, choices)
        db, name = self._context.db, new_thread_name(agent) if name is None else name
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        new = ThreadRecord(thread_id(name), name, agent.name, agent.source, now)
        super().__init__(db, record_of(agent, db, name) or new)

    def step(self, message: Message = None, **choices: Unpack[RunChoices]) -> Result[OutputT]:
        """Run one turn. Arguments, result and errors are as for `Agent.run`."""
        with showing_progress(self._with(choices)) as given:
            return Invocation(self._agent, message, given, one_turn=True).run()

    def run(self, message: Message = None, **choices: Unpack[RunChoices]) -> Result[OutputT]:
        """Run until the thread ends or waits, as `Agent.run` does. A notebook shows progress."""
        with showing_progress(self._with(choices)) as given:
            return Invocation(self._agent, message, given).run()

    async def astep(
        self, message: Message = None, **choices: Unpack[RunChoices]
    ) -> Result[OutputT]:
        """Like `step`, but on the caller's event loop."""
        return await self._arun(message, choices, one_turn=True)

    async def arun(self, message: Message = None, **choices: Unpack[RunChoices]) -> Result[OutputT]:
        """Like `run`, but on the caller's event loop."""
        return await self._arun(message, choices, one_turn=False)

    def call(self, tool: str, /, **args: Any) -> str:
        """Call a tool or a subtool as the author, between turns.

        The call is recorded, and rules and pins apply. The model is not told.

        Args:
            tool: The tool's name, or a subtool's path.
            **args: Its arguments.

        Returns:
            The tool's text.

        Raises:
            InputError: If the call fails, is stopped, or would wait for a person.
        """
        record = self._record
        if not has_begun(self._db, record.id):
            context = replace(self._context, thread_id=record.id)
            begin_without_a_turn(context, dict(self._choices.get("options") or {}))
            register_thread(self._db, record.id, record.name, record.agent, record.source)
        event = call_as_author(self._context, record, tool, args)
        if not event["ok"]:
            raise InputError(f"{tool} did not succeed: {event['result']}")
        return cast(str, event.get("returned", event["result"]))

    def fork(self, turn: int, name: str | None = None) -> "Thread[OutputT]":
        """Return a new thread, with the same choices, as this one was at the end of a turn.

        Args:
            turn: The last turn that the fork keeps.
            name: The fork's name. Default: a new one.

        Raises:
            InputError: If there is no such turn, or the name is taken.
        """
        stored = super().fork(turn, new_thread_name(self._agent) if name is None else name)
        return Thread(self._agent, stored.name, self._choices)

    def report(self, path: str | Path | None = None) -> str:
        """Return the thread's report as HTML, which a notebook shows inline.

        Args:
            path: A file to write it to as well.

        Raises:
            InputError: If the thread has not begun.
        """
        if not has_begun(self._db, self._record.id):
            raise InputError(f"The thread {self.name!r} has not begun, so it has no report.")
        return super().report(path)

    @property
    def result(self) -> Result[OutputT]:
        """Where it stands now."""
        result = typed(self._agent, super().result)
        begun = has_begun(self._db, self._record.id)
        return result if begun else replace(result, reason="It has not begun.")

    @property
    def schedule(self) -> dict[str, list[dict[str, Any]]]:
        """The entries of each of its workflows, by the workflow's id. This is a copy."""
        lang = self._context.thread_settings(None)["lang"]
        options = dict(self._choices.get("options") or {})
        return super().schedule or Schedule.of(self._agent.schedule(Wording(lang), options))

    def __repr__(self) -> str:
        return f"<Thread {self.name!r} of {self._agent.name!r}>"

    def _repr_html_(self) -> str:
        return thread_html(self.result.summary(), cast(Any, self.ledger), self._agent.task.players)

    def _with(self, choices: RunChoices) -> RunChoices:
        for key in choices.keys() & {"thread", "db"}:
            raise InputError(f"A thread's `{key}` is fixed. Make another with `agent.thread`.")
        return {**self._choices, **choices, "thread": self.name}

    async def _arun(self, message: Message, choices: RunChoices, one_turn: bool) -> Result[OutputT]:
        with showing_progress(self._with(choices)) as given:
            invocation = await off_loop(Invocation, self._agent, message, given, one_turn=one_turn)
            return await invocation.arun()
