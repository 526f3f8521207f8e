"""Makes a tool's call a span for LangChain's callbacks, and gives the tool the run's config."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    get_async_callback_manager_for_config,
    get_callback_manager_for_config,
    var_child_runnable_config,
)

from memory_bandit.common.upstream import RUNTIME, own_configurable, streams_messages
from memory_bandit.common.waiting import Waiting, wait
from memory_bandit.state import Call
from memory_bandit.tools.view import ToolResult

Configured = Callable[[], AbstractContextManager[Any]]


def handlers_of(config: RunnableConfig) -> list[Any]:
    callbacks = config.get("callbacks") or []
    return callbacks if isinstance(callbacks, list) else callbacks.handlers


def in_span(
    call: Call, run: Callable[[Configured], Waiting[ToolResult]], caller: Any, traced: bool
) -> Waiting[ToolResult]:
    config = _for_tools(var_child_runnable_config.get() or {}, caller)
    if not traced or all(map(streams_messages, handlers_of(config))):
        return (yield from run(partial(_ambient, config)))
    name, args = call["name"], call["args"] if isinstance(call["args"], dict) else None
    start = ({"name": name}, json.dumps(call["args"], ensure_ascii=False))
    details: Any = {"name": name, "inputs": args, "tool_call_id": call["id"]}
    span: Any = yield from wait(
        lambda: get_callback_manager_for_config(config).on_tool_start(*start, **details),
        lambda: get_async_callback_manager_for_config(config).on_tool_start(*start, **details),
    )
    try:
        result = yield from run(partial(_ambient, {**config, "callbacks": span.get_child()}))
    except GeneratorExit:
        raise
    except BaseException as error:
        yield from wait(*[partial(span.on_tool_error, error)] * 2)
        raise
    status: Any = "success" if result.ok else "error"
    output = ToolMessage(result.text, tool_call_id=call["id"] or "", name=name, status=status)
    yield from wait(*[partial(span.on_tool_end, output, name=name)] * 2)
    return result


def _for_tools(config: RunnableConfig, caller: Any) -> RunnableConfig:
    """Give tools a runtime whose `context` is the caller's object, and not the harness's."""
    configurable = config.get("configurable", {})
    if RUNTIME not in configurable:
        return config
    runtime = configurable[RUNTIME].override(context=caller)
    return {**config, "configurable": {**configurable, RUNTIME: runtime}}


@contextmanager
def _ambient(config: RunnableConfig) -> Iterator[None]:
    token = var_child_runnable_config.set(config)
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def for_a_child(configured: Configured) -> Configured:
    """Keep what traces a child under its call. Its messages are not for the parent's client."""
    with configured():
        config = var_child_runnable_config.get() or {}
    callbacks = get_callback_manager_for_config(config).copy()
    for handler in filter(streams_messages, [*callbacks.handlers]):
        callbacks.remove_handler(handler)
    kept: Any = {key: config.get(key) for key in ("tags", "metadata") if config.get(key)}
    own = own_configurable(config.get("configurable", {}))
    return partial(_ambient, kept | {"callbacks": callbacks, "configurable": own})
