"""The compiled graph. It checks input and edits, and takes the thread's lock.

LangGraph does neither. Doing it here covers the terminal, the server and a user's own code alike.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, closing, nullcontext
from copy import copy, deepcopy
from functools import lru_cache
from typing import Any, TypeVar, cast

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot, StateUpdate
from pydantic import BaseModel

from memory_bandit.common.upstream import (
    COPY_NODE,
    OpenProperties,
    constructor_arguments,
    with_nodes_of,
)
from memory_bandit.common.waiting import off_loop, run_async, run_sync
from memory_bandit.graph.machine import Shape, state_machine
from memory_bandit.hosting.edits import Editor
from memory_bandit.hosting.input_checks import input_form
from memory_bandit.hosting.locking import async_thread_lock, thread_lock
from memory_bandit.hosting.run import Run, is_nested
from memory_bandit.runtime.context import Context
from memory_bandit.state import NODE_NAMES
from memory_bandit.storage.database import Checkpointer

_FORK = [[StateUpdate(None, COPY_NODE)]]


def compile_graph(
    context: Context, checkpointer: BaseCheckpointSaver[Any] | Checkpointer | None = None
) -> "HostedGraph":
    """Return the agent's graph. Each invocation runs on a copy of `context`, with its settings."""
    graph = copy(compiled(Shape.of(context.agent, context.agents[0])))
    graph.template, graph.checkpointer, graph.name = (
        context,
        cast(Any, checkpointer),
        context.agent.name,
    )
    return graph


@lru_cache(maxsize=128)
def compiled(shape: Shape) -> "HostedGraph":
    return HostedGraph(shape=shape, **constructor_arguments(state_machine(shape).compile()))


class HostedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    def __init__(self, *, shape: Shape, template: Any = None, **parts: Any) -> None:
        super().__init__(**parts)
        self.shape = shape
        self.template: Context = template

    def _whole(self, snapshot: StateSnapshot | None = None) -> "HostedGraph":
        """Return this graph with every node. A thread may stand at one that its agent has lost."""
        shape = self.shape.with_every_node(
            snapshot.values.get("user_nodes", ()) if snapshot else ()
        )
        graph = with_nodes_of(self, compiled(shape))
        graph.shape = shape
        return graph

    def _with_pending_node(self, snapshot: StateSnapshot | None) -> "HostedGraph":
        pending = {task.name for task in snapshot.tasks} if snapshot else set()
        if snapshot and snapshot.values.get("turn", {}).get("question"):
            pending.add("confirm")
        return self if pending <= self.nodes.keys() else self._whole(snapshot)

    def _lacks_nodes_of(self, snapshot: StateSnapshot) -> bool:
        names = {name for chain in snapshot.values.get("user_nodes", ()) for name in chain}
        return not names <= {*NODE_NAMES, *self.nodes}

    def get_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        return _with_own_history(self.read_state(config, **options))

    async def aget_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        return _with_own_history(await self._aread_state(config, **options))

    def read_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        """Like `get_state`, but the history's items are the checkpointer's. Do not change them."""
        snapshot = super(HostedGraph, self._whole()).get_state(config, **options)
        if not self._lacks_nodes_of(snapshot):
            return snapshot
        return super(HostedGraph, self._whole(snapshot)).get_state(config, **options)

    async def _aread_state(self, config: RunnableConfig, **options: Any) -> StateSnapshot:
        snapshot = await super(HostedGraph, self._whole()).aget_state(config, **options)
        if not self._lacks_nodes_of(snapshot):
            return snapshot
        return await super(HostedGraph, self._whole(snapshot)).aget_state(config, **options)

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return input_form(self.template.agent.task.options)

    def get_input_jsonschema(self, config: RunnableConfig | None = None) -> dict[str, Any]:
        return self.get_input_schema(config).model_json_schema()

    def get_context_jsonschema(self) -> dict[str, Any]:
        """Have the server pass on the keys that are no settings, for `view.context`."""
        schema = super().get_context_jsonschema() or {}
        return {**schema, "properties": OpenProperties(schema["properties"])}

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        output = super().invoke(input, config, **options)
        return for_parent(output, input) if is_nested(config) else output

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        output = await super().ainvoke(input, config, **options)
        return for_parent(output, input) if is_nested(config) else output

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        run = Run(self, config, options.pop("context", None), options.get("stream_mode"))
        with thread_lock(run.context) if run.resumable else nullcontext():
            snapshot = self.read_state(config) if run.resumable else None
            admitted, graph = run.admit(input, snapshot), self._with_pending_node(snapshot)
            if _answers_past_interrupt(input, config, snapshot):
                config = _moved(config, super(HostedGraph, graph).bulk_update_state(config, _FORK))
            if run.nested:
                run_sync(run.join_conversation())
            start: Any = super(HostedGraph, graph).stream
            # Its last writes happen under the lock.
            chunks = start(admitted, run.blocking_config(config), **run.options(options))
            try:
                with closing(chunks):
                    yield from map(without_bulky_state, chunks)
            except BaseException:
                run.note_stopped_answer()
                raise
            run.context.journal.drop_saved()

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        async with aclosing(in_own_task(self._astream(input, config, options))) as chunks:
            async for chunk in chunks:
                yield chunk

    async def _astream(self, input: Any, config: Any, options: Any) -> AsyncGenerator[Any]:
        run = Run(self, config, options.pop("context", None), options.get("stream_mode"))
        run.context.loop = asyncio.get_running_loop()
        async with async_thread_lock(run.context) if run.resumable else nullcontext():
            snapshot = await self._aread_state(config) if run.resumable else None
            admitted = await off_loop(run.admit, input, snapshot)
            graph = self._with_pending_node(snapshot)
            if _answers_past_interrupt(input, config, snapshot):
                fork = await super(HostedGraph, graph).abulk_update_state(config, _FORK)
                config = _moved(config, fork)
            if run.nested:
                await run_async(run.join_conversation())
            start: Any = super(HostedGraph, graph).astream
            chunks = start(admitted, run.config(config), **run.options(options))
            try:
                async with aclosing(chunks):
                    async for chunk in chunks:
                        yield without_bulky_state(chunk)
            except BaseException:
                await off_loop(run.note_stopped_answer)
                raise
            await off_loop(run.context.journal.drop_saved)

    def bulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = Run(self, config)
        with thread_lock(run.context) if run.resumable else nullcontext():
            snapshot = self.get_state(config)
            graph = self._with_pending_node(snapshot)
            edits = Editor(snapshot, graph.shape, run.context).admit(supersteps)
            return super(HostedGraph, graph).bulk_update_state(config, edits)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = Run(self, config)
        async with async_thread_lock(run.context) if run.resumable else nullcontext():
            snapshot = await self.aget_state(config)
            graph = self._with_pending_node(snapshot)
            edits = await off_loop(Editor(snapshot, graph.shape, run.context).admit, supersteps)
            return await super(HostedGraph, graph).abulk_update_state(config, edits)


def _with_own_history(snapshot: StateSnapshot) -> StateSnapshot:
    if "history" not in snapshot.values:
        return snapshot
    return snapshot._replace(
        values=snapshot.values | {"history": deepcopy(snapshot.values["history"])}
    )


def _answers_past_interrupt(given: Any, config: Any, snapshot: StateSnapshot | None) -> bool:
    """Return whether a run answers a question of the past. LangGraph would use the old answer."""
    if not (snapshot and isinstance(given, Command) and given.resume is not None):
        return False
    was_answered = any(task.interrupts and task.result is not None for task in snapshot.tasks)
    return was_answered and bool(config["configurable"].get("checkpoint_id"))


def _moved(config: RunnableConfig, checkpoint: RunnableConfig) -> RunnableConfig:
    place = {"checkpoint_id": checkpoint["configurable"]["checkpoint_id"]}
    return {**config, "configurable": config["configurable"] | place}


# What the `debug` and `tasks` streams show of the state that a node was given.
_SHOWN_INPUT = ("obligation", "calls", "receipts", "entering")
# The `debug` stream shows these only in the checkpoints before those nodes, and in the last.
_BULKY = ("history", "schedule", "messages")
_RESTING_PLACES = {"begin_turn", "call_model", "approve"}


def for_parent(output: Any, given: Any) -> Any:
    """Shape the output for a parent graph, whose messages and `step` stay as they were."""
    if not isinstance(output, dict):
        return output
    sent = given.get("messages") if isinstance(given, dict) else getattr(given, "messages", None)
    theirs = {
        m.id: m for m in (sent if isinstance(sent, list) else []) if isinstance(m, BaseMessage)
    }
    kept = {key: value for key, value in output.items() if key != "step"}
    if "messages" in kept:
        kept["messages"] = [theirs.get(message.id, message) for message in kept["messages"]]
    return kept


def without_bulky_state(chunk: Any) -> Any:
    """Cut the state out of a debug event, which would repeat it at every step."""
    data = chunk[-1] if isinstance(chunk, tuple) else chunk
    event = data.get("data", data) if isinstance(data, dict) else None
    body = event.get("payload", event) if isinstance(event, dict) else None
    if not (isinstance(event, dict) and isinstance(body, dict)):
        return chunk
    if "triggers" in body and isinstance(body.get("input"), dict):
        body["input"] = {key: body["input"][key] for key in _SHOWN_INPUT if key in body["input"]}
    elif event.get("type") == "checkpoint" and set(body.get("next", ())) - _RESTING_PLACES:
        body["values"] = {k: v for k, v in body["values"].items() if k not in _BULKY}
    return chunk


T = TypeVar("T")


async def in_own_task(source: AsyncGenerator[T]) -> AsyncGenerator[T]:
    """Run an async generator in a task of its own. It advances only when an item is asked for."""
    given, wanted = asyncio.Queue[tuple[T] | None](), asyncio.Semaphore(0)

    async def pump() -> None:
        async with aclosing(source):
            async for item in source:
                given.put_nowait((item,))
                await wanted.acquire()

    task = asyncio.create_task(pump())
    task.add_done_callback(lambda _: given.put_nowait(None))
    try:
        while got := await given.get():
            yield got[0]
            wanted.release()
        task.result()
    finally:
        await _stopped(task)


async def _stopped(task: asyncio.Task[None]) -> None:
    cancelled = None
    task.cancel()
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
