"""The compiled graph. It checks input and edits, and takes the thread's lock.

LangGraph does neither. Doing it here covers the terminal, the server and a user's own code alike.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.config import get_config
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command, StateSnapshot, StateUpdate
from pydantic import BaseModel

from memory_bandit.graph.input_checks import admit, admit_edit, input_form
from memory_bandit.graph.machine import state_machine
from memory_bandit.runtime.context import Context
from memory_bandit.settings import checked_settings
from memory_bandit.storage.threads import note_bank_user, register_thread
from memory_bandit.upstream import COPY_NODE, INJECTED_CHECKPOINTER, constructor_arguments

# Budgets end a run; LangGraph's step limit must not.
_NO_STEP_LIMIT = 10**9


def compile_graph(
    context: Context, checkpointer: BaseCheckpointSaver[Any] | None = None
) -> "GuardedGraph":
    """Each invocation runs on a copy of `context`, under the settings that it passes."""
    compiled = state_machine().compile(checkpointer, name=context.agent.name)
    parts = constructor_arguments(compiled)
    return GuardedGraph(template=context, **parts).with_config(recursion_limit=_NO_STEP_LIMIT)


class GuardedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    def __init__(self, *, template: Context, **parts: Any) -> None:
        super().__init__(**parts)
        self.template = template

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return input_form(self.template.agent.task.options)

    def get_input_jsonschema(self, config: RunnableConfig | None = None) -> dict[str, Any]:
        return self.get_input_schema(config).model_json_schema()

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        run = _Run(self, config, options.pop("context", None))
        with run.lock():
            admitted = run.admit(input, self.get_state(config) if run.resumable else None)
            yield from super().stream(admitted, run.one_writer(config), **run.options(options))

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        run = _Run(self, config, options.pop("context", None))
        async with run.async_lock(), AsyncExitStack() as closing:
            snapshot = await self.aget_state(config) if run.resumable else None
            admitted = await asyncio.to_thread(run.admit, input, snapshot)
            chunks: Any = super().astream(admitted, config, **run.options(options))
            closing.push_async_callback(chunks.aclose)  # its last writes happen under the lock
            async for chunk in chunks:
                yield chunk

    def bulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = _Run(self, config)
        with run.lock():
            edits = run.admit_edits(supersteps, self.get_state(config))
            return super().bulk_update_state(config, edits)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = _Run(self, config)
        async with run.async_lock():
            snapshot = await self.aget_state(config)
            edits = await asyncio.to_thread(run.admit_edits, supersteps, snapshot)
            return await super().abulk_update_state(config, edits)


class _Run:
    """One run of the graph, or one edit of its state."""

    def __init__(self, graph: GuardedGraph, config: Any, given: Any = None) -> None:
        configurable = {**_ambient_configurable(), **(config or {}).get("configurable", {})}
        thread = configurable.get("thread_id")
        # Inside a parent graph, the thread and its checkpoints are the parent's to guard.
        self.nested = bool(configurable.get("checkpoint_ns"))
        self.saves = bool(graph.checkpointer or configurable.get(INJECTED_CHECKPOINTER))
        self.resumable = self.saves and thread is not None and not self.nested
        if isinstance(given, BaseModel):
            given = given.model_dump(exclude_unset=True)
        settings = checked_settings(given or {}, ("settings",))
        template = graph.template
        self.context = replace(
            template,
            settings=template.settings | settings,
            chat_model=None if settings.get("model") else template.chat_model,
            embeddings=None if settings.get("embeddings") else template.embeddings,
            thread_id=str(uuid4() if thread is None else thread),
        )

    @contextmanager
    def lock(self) -> Iterator[None]:
        with ExitStack() as held:
            if self.resumable:
                held.enter_context(self.context.db.lock_thread(self.context.thread_id))
            yield

    @asynccontextmanager
    async def async_lock(self) -> AsyncIterator[None]:
        """Off the event loop, where the server refuses file access; not lost to a cancellation."""
        held = ExitStack()
        taking = asyncio.ensure_future(asyncio.to_thread(held.enter_context, self.lock()))

        async def release() -> None:
            await asyncio.wait([taking])
            await asyncio.to_thread(held.close)

        try:
            await asyncio.shield(taking)
            yield
        finally:
            await asyncio.shield(release())

    def admit(self, given: Any, snapshot: StateSnapshot | None) -> Any:
        context, agent = self.context, self.context.agent
        if self.nested and not isinstance(given, Command):
            shared = dict(given or {})
            given = {key: shared[key] for key in ("messages", "options") if key in shared}
        admitted = admit(given, snapshot, context)
        name = context.thread_name or context.thread_id
        register_thread(context.db, context.thread_id, name, agent.name, agent.source)
        if isinstance(admitted, dict) and (bank := admitted.get("settings", {}).get("bank")):
            note_bank_user(context.db, context.thread_id, bank)
        return admitted

    def admit_edits(self, supersteps: Sequence[Sequence[Any]], snapshot: StateSnapshot) -> Any:
        def admitted(values: Any, as_node: str | None = None, *rest: Any) -> StateUpdate:
            if values is not None and as_node == COPY_NODE:  # a fork may carry edits of its own
                values = [admitted(*edit)[:2] for edit in values]
            elif values is not None:
                values = admit_edit(values, snapshot, self.context)
            return StateUpdate(values, as_node, *rest)

        return [[admitted(*update) for update in updates] for updates in supersteps]

    def one_writer(self, config: Any) -> Any:
        """A step has one task, and a second thread for its writes would only fight the first.

        This saves about 8% of the harness's CPU.
        """
        if not self.resumable or "max_concurrency" in (config or {}):
            return config
        self.context.concurrency_is_ours = True
        return {**(config or {}), "max_concurrency": 1}

    def options(self, given: dict[str, Any]) -> dict[str, Any]:
        """With any other durability, a kill loses several steps."""
        kept = {key: value for key, value in given.items() if key != "checkpoint_during"}
        return kept | {"context": self.context, "durability": "sync" if self.saves else None}


def _ambient_configurable() -> dict[str, Any]:
    """The parent's, when a node of another graph invokes this one without passing its config."""
    try:
        return get_config().get("configurable", {})
    except RuntimeError:
        return {}
