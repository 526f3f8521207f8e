"""One invocation of an agent on a thread in the project's database."""

import re
import secrets
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, Literal, cast

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from memory_bandit.common.upstream import own_configurable
from memory_bandit.common.waiting import off_loop
from memory_bandit.definition.agent import Definition
from memory_bandit.definition.forms import Decision, Review
from memory_bandit.errors import InputError, closest
from memory_bandit.events import LedgerEvent
from memory_bandit.hosting.hosted_graph import compile_graph
from memory_bandit.hosting.stored_threads import (
    CALL_DROPPED,
    Result,
    cached_result,
    snapshot_of,
    thread_result,
    thread_state,
)
from memory_bandit.models.dialects import models_in
from memory_bandit.runtime.context import Context, Member
from memory_bandit.runtime.decisions import read_decision
from memory_bandit.runtime.listeners import Listeners
from memory_bandit.settings import Choices, checked_settings
from memory_bandit.state import Json
from memory_bandit.storage.database import Database
from memory_bandit.storage.threads import ThreadRecord, find_thread, thread_id, thread_record


class GraphChoices(Choices, total=False):
    """The choices of `Agent.graph`: the settings, and the database.

    Attributes:
        db: A SQLite file or a `postgresql://` URL. Default: `MBW_DB`, or else `.mbw/mbw.db`.
    """

    db: str | Path | None


class ChildChoices(GraphChoices, total=False):
    """`Agent.as_tool` also takes these.

    Attributes:
        options: The task's own options, which are read when the thread starts.
    """

    options: Mapping[str, Any] | None


class ThreadChoices(ChildChoices, total=False):
    """`Agent.thread` also takes these.

    Attributes:
        context: Any object of yours, which tools read as `view.context`. It is never stored.
        config: A `RunnableConfig`, for its callbacks, tags and metadata.
        on_event: Is called with each event as it enters the ledger.
        on_text: Is called with the answer so far, as it streams. A retry starts it again.
    """

    context: Any
    config: RunnableConfig | None
    on_event: Callable[[LedgerEvent], object] | Callable[[Json], object] | None
    on_text: Callable[[str], object] | None


class RunChoices(ThreadChoices, total=False):
    """`run`, `arun`, `stream` and `astream` also take these.

    Attributes:
        thread: The thread's name. Default: a new random one, given back as `result.thread`.
        decision: For the call that waits for approval, or for the question that the user was
            asked: `"allow"`, `"refuse"` or a `Decision`.
        answer: For a tool that waits in `interrupt`. `decision` does the same, untyped.
    """

    thread: str | None
    decision: Literal["allow", "refuse"] | Decision | Review | None
    answer: Any


Message = str | Sequence[str | Mapping[str, Any]] | HumanMessage | None

_PER_RUN = RunChoices.__annotations__.keys() - GraphChoices.__annotations__.keys()


def make_context(agent: Definition, choices: Mapping[str, Any]) -> Context:
    given = {name: value for name, value in choices.items() if value is not None}
    location = given.pop("db", None)
    chat_model = None if isinstance(given.get("model", ""), str) else given.pop("model")
    embeddings = None if isinstance(given.get("embeddings", ""), str) else given.pop("embeddings")
    if chat_model is not None:
        models_in(chat_model)
    settings = checked_settings(given)
    return Context(agent, settings, location=location, chat_model=chat_model, embeddings=embeddings)


def context_of(agent: Definition, choices: RunChoices) -> Context:
    _check(choices)
    context = make_context(agent, {k: v for k, v in choices.items() if k not in _PER_RUN})
    return replace(context, caller=choices.get("context"))


def record_of(agent: Definition, db: Database, name: str) -> ThreadRecord | None:
    # A thread begun through the graph itself may have an id that is no UUID.
    record = thread_record(db, thread_id(name)) or thread_record(db, name)
    if record and record.agent != agent.name:
        raise InputError(f"The thread {name!r} belongs to the agent {record.agent!r}.")
    return record


def new_thread_name(agent: Definition) -> str:
    stem = re.sub(r"\W+", "-", agent.name)[:40].strip("-")
    return f"{stem or 'thread'}-{secrets.token_hex(4)}"


class Invocation:
    def __init__(
        self,
        agent: Definition,
        message: Message,
        choices: RunChoices,
        streaming: bool = False,
        ancestors: Sequence[Member] = (),
        one_turn: bool = False,
    ) -> None:
        config = _own_config(choices.get("config"))
        given = choices.get("thread")
        given = _thread_in(choices.get("config")) if given is None else given
        self._name = new_thread_name(agent) if given is None else given
        context = replace(
            context_of(agent, choices),
            thread_name=self._name,
            on_event=cast(Any, choices.get("on_event")),
            listeners=Listeners(choices.get("on_text"), wants_deltas=streaming),
            ancestors=ancestors,
            one_turn=one_turn,
        )
        self._db, self._agent = context.db, agent
        record = record_of(agent, self._db, self._name)
        config["configurable"]["thread_id"] = record.id if record else thread_id(self._name)
        self._config = config
        self._graph = compile_graph(context, self._db.checkpointer())
        self._input: Any = {
            "messages": [] if message is None else [_as_message(message)],
            "options": dict(choices.get("options") or {}),
        }
        decision, answer = choices.get("decision"), choices.get("answer")
        if sum(given is not None for given in (message, decision, answer)) > 1:
            raise InputError("Give a message or a decision, not both.")
        if decision is not None or answer is not None:
            self._input = self._resuming(decision, answer, record)

    def run(self) -> Result[Any]:
        deque(self._steps([]), maxlen=0)
        return self._result()

    async def arun(self) -> Result[Any]:
        async for _ in self._asteps([]):
            pass
        return await off_loop(self._result)

    def stream(self) -> Iterator[Json]:
        yield from (chunk for _, chunk in self._steps(["custom"]))
        yield {"type": "result", "result": self._result()}

    async def astream(self) -> AsyncGenerator[Json]:
        async with aclosing(self._asteps(["custom"])) as chunks:
            async for _, chunk in chunks:
                yield chunk
        yield {"type": "result", "result": await off_loop(self._result)}

    def _steps(self, modes: Any) -> Iterator[Any]:
        return self._graph.stream(self._input, self._config, stream_mode=modes)

    def _asteps(self, modes: Any) -> Any:
        return self._graph.astream(self._input, self._config, stream_mode=modes)

    def _resuming(self, decision: Any, answer: Any, record: ThreadRecord | None) -> Any:
        standing = record and thread_result(self._db, record)
        if standing and standing.reason == CALL_DROPPED:  # whatever the person has decided
            return self._input
        if standing and standing.confirmation and decision is not None:
            return Command(resume=decision)
        if not (record and standing and (standing.approval or standing.interrupt is not None)):
            raise InputError(f"No call of the thread {self._name!r} is waiting for a decision.")
        if not standing.approval:
            [question] = snapshot_of(self._db, record.id).interrupts
            return Command(resume={question.id: decision if answer is None else answer})
        if answer is not None:
            raise InputError(
                f"A call of the thread {self._name!r} waits for a decision, not an answer."
            )
        read = read_decision(decision, thread_state(self._db, record), self._agent)
        return Command(resume=read.model_dump() | {"id": standing.approval["id"]})

    def _result(self) -> Result[Any]:
        return typed(self._agent, cached_result(self._db, find_thread(self._db, self._name)))


def result_of(agent: Definition, db: Database, thread: str) -> Result[Any]:
    return typed(agent, thread_result(db, find_thread(db, thread)))


def typed(agent: Definition, result: Result[Any]) -> Result[Any]:
    return replace(result, output=agent.output.parsed(result.reply)) if agent.output else result


def _check(choices: RunChoices) -> None:
    for name in choices.keys() - RunChoices.__annotations__.keys():
        nearest = closest(name, RunChoices.__annotations__)
        raise InputError(f"There is no option {name!r}; the nearest is {nearest!r}.")
    if any(iscoroutinefunction(choices.get(name)) for name in ("on_event", "on_text")):
        raise InputError("on_event and on_text must be plain functions; or use astream.")


def _as_message(message: Any) -> HumanMessage:
    if isinstance(message, HumanMessage):
        return message.model_copy(update={"id": None})  # it may be sent twice
    blocks = isinstance(message, list | tuple) and all(
        isinstance(block, str) or (isinstance(block, Mapping) and "type" in block)
        for block in message
    )
    if not (blocks or isinstance(message, str)):
        kinds = "text, a list of content blocks or a HumanMessage"
        raise InputError(f"A message is {kinds}, not this {type(message).__name__}.")
    return HumanMessage(list(message) if blocks else message)


def _thread_in(config: Any) -> str | None:
    """Return the thread that a config names, unless it is a node's, which names its graph's."""
    configurable = (config or {}).get("configurable", {})
    named = None if configurable.get("checkpoint_ns") else configurable.get("thread_id")
    return None if named is None else str(named)


def _own_config(given: Any) -> Any:
    """Keep what traces a run under its caller, and drop what would tie it to the caller's graph."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"config is a RunnableConfig, not a {type(given).__name__}.")
    config = {key: value for key, value in (given or {}).items() if key != "recursion_limit"}
    return config | {"configurable": own_configurable(config.get("configurable", {}))}
