"""The compiled graph. It checks input and edits, and takes the thread's lock.

LangGraph does neither. Doing it here covers the terminal, the server and a user's own code alike.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, closing, nullcontext
from copy import copy
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel

from memory_bandit.graph.input_checks import input_form
from memory_bandit.graph.locking import async_thread_lock, thread_lock
from memory_bandit.graph.machine import state_machine
from memory_bandit.graph.outputs import for_parent, lighter
from memory_bandit.graph.run import Run, is_nested, setting_like
from memory_bandit.runtime.context import Context
from memory_bandit.upstream import PropertiesAlso, constructor_arguments
from memory_bandit.waiting import off_loop

# Budgets end a run; LangGraph's step limit must not.
_NO_STEP_LIMIT = 10**9


def compile_graph(
    context: Context, checkpointer: BaseCheckpointSaver[Any] | None = None
) -> "GuardedGraph":
    """Each invocation runs on a copy of `context`, under the settings that it passes."""
    graph = copy(_compiled())
    graph.template, graph.checkpointer, graph.name = context, checkpointer, context.agent.name
    return graph


@cache
def _compiled() -> "GuardedGraph":
    """Every agent has the same nodes and edges."""
    parts = constructor_arguments(state_machine().compile())
    return GuardedGraph(**parts).with_config(recursion_limit=_NO_STEP_LIMIT)


class GuardedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    def __init__(self, *, template: Any = None, **parts: Any) -> None:
        super().__init__(**parts)
        self.template: Context = template

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return input_form(self.template.agent.task.options)

    def get_input_jsonschema(self, config: RunnableConfig | None = None) -> dict[str, Any]:
        return self.get_input_schema(config).model_json_schema()

    def get_context_jsonschema(self) -> dict[str, Any]:
        """The server lets a misspelt setting through, so that it can be reported."""
        schema = super().get_context_jsonschema() or {}
        return {**schema, "properties": PropertiesAlso(schema["properties"], setting_like)}

    def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        output = super().invoke(input, config, **options)
        return for_parent(output, input) if is_nested(config) else output

    async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
        output = await super().ainvoke(input, config, **options)
        return for_parent(output, input) if is_nested(config) else output

    def stream(self, input: Any, config: Any = None, **options: Any) -> Iterator[Any]:
        run = Run(self, config, options.pop("context", None), options.get("stream_mode"))
        with thread_lock(run.context) if run.resumable else nullcontext():
            admitted = run.admit(input, self.get_state(config) if run.resumable else None)
            chunks: Any = super().stream(admitted, run.one_writer(config), **run.options(options))
            with closing(chunks):  # its last writes happen under the lock
                yield from map(lighter, chunks)

    async def astream(self, input: Any, config: Any = None, **options: Any) -> AsyncIterator[Any]:
        run = Run(self, config, options.pop("context", None), options.get("stream_mode"))
        run.context.loop = asyncio.get_running_loop()
        async with AsyncExitStack() as held:
            if run.resumable:
                await held.enter_async_context(async_thread_lock(run.context))
            snapshot = await self.aget_state(config) if run.resumable else None
            admitted = await off_loop(run.admit, input, snapshot)
            chunks: Any = super().astream(admitted, config, **run.options(options))
            held.push_async_callback(chunks.aclose)
            async for chunk in chunks:
                yield lighter(chunk)

    def bulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = Run(self, config)
        with thread_lock(run.context) if run.resumable else nullcontext():
            edits = run.admit_edits(supersteps, self.get_state(config))
            return super().bulk_update_state(config, edits)

    async def abulk_update_state(self, config: RunnableConfig, supersteps: Any) -> RunnableConfig:
        run = Run(self, config)
        async with async_thread_lock(run.context) if run.resumable else nullcontext():
            edits = await off_loop(run.admit_edits, supersteps, await self.aget_state(config))
            return await super().abulk_update_state(config, edits)
