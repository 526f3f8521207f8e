"""The compiled graph, with what LangGraph does not do by itself: locks and checks at its doors.

They sit on the graph so that the terminal, the server and a user's own code all pass them.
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
from langgraph.types import Command, StateSnapshot
from pydantic import BaseModel

from memory_bandit.graph.admission import admit, input_form, state_in
from memory_bandit.graph.edits import check_edit
from memory_bandit.graph.machine import state_machine
from memory_bandit.nodes.context import Context
from memory_bandit.settings import Settings
from memory_bandit.storage.threads import register_thread
from memory_bandit.validation import validated

# Budgets end a run; LangGraph's step limit must not.
_NO_STEP_LIMIT = 10**9
_INJECTED_CHECKPOINTER = "__pregel_checkpointer"


def compile_graph(
    context: Context, checkpointer: BaseCheckpointSaver[Any] | None = None
) -> "GuardedGraph":
    """Each invocation runs on a copy of `context`, under the settings that it passes."""
    compiled = state_machine().compile(checkpointer, name=context.agent.name)
    parts = {key: value for key, value in vars(compiled).items() if key != "__orig_class__"}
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
            run.check_edits(supersteps, self.get_state(config))
            return super().bulk_update_state(config, supersteps)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = _Run(self, config)
        async with run.async_lock():
            await asyncio.to_thread(run.check_edits, supersteps, await self.aget_state(config))
            return await super().abulk_update_state(config, supersteps)


class _Run:
    """One passage through a door of the graph."""

    def __init__(self, graph: GuardedGraph, config: Any, given: Any = None) -> None:
        configurable = {**_ambient_configurable(), **(config or {}).get("configurable", {})}
        thread = configurable.get("thread_id")
        # Inside a parent graph, the thread and its checkpoints are the parent's to guard.
        self.nested = bool(configurable.get("checkpoint_ns"))
        self.saves = bool(graph.checkpointer or configurable.get(_INJECTED_CHECKPOINTER))
        self.resumable = self.saves and thread is not None and not self.nested
        chosen = given.model_dump(exclude_unset=True) if isinstance(given, Settings) else given
        settings = validated(Settings, chosen or {}, ("settings",))
        template = graph.template
        self.context = replace(
            template,
            settings=template.settings.model_copy(
                update=settings.model_dump(exclude_unset=True, exclude_none=True)
            ),
            chat_model=None if settings.model else template.chat_model,
            embeddings=None if settings.embeddings else template.embeddings,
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
        return admitted

    def check_edits(self, supersteps: Sequence[Sequence[Any]], snapshot: StateSnapshot) -> None:
        for values, as_node, *_ in (update for updates in supersteps for update in updates):
            # A fork in Studio is a copy, which may carry edits of its own.
            edits = [edit[0] for edit in values or ()] if as_node == "__copy__" else [values]
            for edit in edits:
                if edit is not None:
                    check_edit(edit, state_in(snapshot), self.context)

    def one_writer(self, config: Any) -> Any:
        """A step has one task, and a second thread for its writes would only fight the first."""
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
