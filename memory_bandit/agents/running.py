"""One invocation of an agent on a thread in the project's database."""

import asyncio
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langgraph.types import Command

from memory_bandit.agents.threads import Result, thread_config, thread_result, thread_state
from memory_bandit.definition.agent import Definition
from memory_bandit.errors import InputError, closest
from memory_bandit.graph.guarded import compile_graph
from memory_bandit.runtime.context import Context
from memory_bandit.runtime.decisions import read_decision, waiting_call
from memory_bandit.settings import Choices, checked_settings
from memory_bandit.state import Json
from memory_bandit.storage.threads import find_thread, thread_id, thread_record


class GraphChoices(Choices, total=False):
    db: str | Path | None


class RunChoices(GraphChoices, total=False):
    thread: str | None
    options: Mapping[str, Any] | None  # the task's
    decision: str | Mapping[str, Any] | None  # for a call that waits for approval
    on_event: Callable[[Json], None] | None  # each event, as it enters the ledger
    on_text: Callable[[str], None] | None  # the answer so far, as it is written


_PER_RUN = RunChoices.__annotations__.keys() - GraphChoices.__annotations__.keys()


def make_context(agent: Definition, choices: Mapping[str, Any]) -> Context:
    given = {name: value for name, value in choices.items() if value is not None}
    location = given.pop("db", None)
    chat_model = None if isinstance(given.get("model", ""), str) else given.pop("model")
    embeddings = None if isinstance(given.get("embeddings", ""), str) else given.pop("embeddings")
    if not isinstance(chat_model, BaseChatModel | None):
        raise InputError(f"model is a spec or a chat model, not a {type(chat_model).__name__}.")
    settings = checked_settings(given)
    return Context(agent, settings, location=location, chat_model=chat_model, embeddings=embeddings)


def new_thread_name(agent: Definition) -> str:
    stem = re.sub(r"\W+", "-", agent.name)[:40].strip("-")
    return f"{stem or 'thread'}-{secrets.token_hex(4)}"


class Invocation:
    def __init__(self, agent: Definition, message: str | None, choices: RunChoices) -> None:
        for name in choices.keys() - RunChoices.__annotations__.keys():
            nearest = closest(name, RunChoices.__annotations__)
            raise InputError(f"There is no option {name!r}; the nearest is {nearest!r}.")
        if not isinstance(message, str | None):
            raise InputError(f"A message is text, not a {type(message).__name__}.")
        if any(iscoroutinefunction(choices.get(name)) for name in ("on_event", "on_text")):
            raise InputError("on_event and on_text must be plain functions, not async ones.")
        given = choices.get("thread")
        self._name = new_thread_name(agent) if given is None else given
        context = replace(
            make_context(agent, {k: v for k, v in choices.items() if k not in _PER_RUN}),
            thread_name=self._name,
            on_event=choices.get("on_event"),
            on_text=choices.get("on_text"),
        )
        self._db, self._output = context.db, agent.output
        # A thread begun through the graph itself may have an id that is no UUID.
        record = thread_record(self._db, thread_id(self._name)) or thread_record(
            self._db, self._name
        )
        if record and record.agent != agent.name:
            raise InputError(f"The thread {self._name!r} belongs to the agent {record.agent!r}.")
        self._config = thread_config(record.id if record else thread_id(self._name))
        self._graph = compile_graph(context, self._db.checkpointer())
        self._input: Any = {
            "messages": [] if message is None else [HumanMessage(message)],
            "options": dict(choices.get("options") or {}),
        }
        if (decision := choices.get("decision")) is not None:
            if message is not None:
                raise InputError("Give a message or a decision, not both.")
            if not (record and self._result().approval):
                raise InputError(f"No call of the thread {self._name!r} is waiting for a decision.")
            state = thread_state(self._db, record)
            read = read_decision(decision, state, agent)
            self._input = Command(resume=read.model_dump() | {"id": waiting_call(state)["id"]})

    def run(self) -> Result:
        self._graph.invoke(self._input, self._config)
        return self._result()

    async def arun(self) -> Result:
        await self._graph.ainvoke(self._input, self._config)
        return await asyncio.to_thread(self._result)

    def _result(self) -> Result:
        result = thread_result(self._db, find_thread(self._db, self._name))
        return replace(result, output=self._output.parsed(result.reply)) if self._output else result
