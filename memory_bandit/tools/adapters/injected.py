"""The parameters of a user's tool that the harness fills, and not the model."""

from collections.abc import Callable, Container, Mapping
from dataclasses import fields
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import InjectedToolArg, InjectedToolCallId
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.runtime import get_runtime
from langgraph.types import Command

from memory_bandit.common.storable import storable
from memory_bandit.errors import InputError
from memory_bandit.state import Json
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.view import View

# Called where the tool runs, since the run's config is found there.
Filler = Callable[[ToolContext], Any]


def fillers_for(hints: Mapping[str, Any], optional: Container[str] = ()) -> dict[str, Filler]:
    """Find the parameters that the harness fills, or raise `InputError` if nobody can."""
    fillers = {name: filler for name, hint in hints.items() if (filler := _filler(hint))}
    for name, filler in fillers.items():
        if filler is _unfillable and name not in optional:
            raise InputError(f"nothing here fills its injected `{name}`; take a View's context")
    return {name: filler for name, filler in fillers.items() if filler is not _unfillable}


def _unfillable(ctx: ToolContext) -> None: ...


def _filler(hint: Any) -> Filler | None:
    kind, *marks = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    kinds = [
        get_origin(one) or one for one in (kind, *(() if _is_generic(kind) else get_args(kind)))
    ]
    if View in kinds:
        return _view
    if ToolRuntime in kinds:
        return _tool_runtime
    if RunnableConfig in kinds:
        return _config
    for mark in marks:
        if _is(mark, InjectedToolCallId):
            return lambda ctx: ctx.tool_call_id
        if _is(mark, InjectedStore):
            return lambda ctx: get_runtime().store
        if _is(mark, InjectedState) and (key := getattr(mark, "field", None)) in (None, *_STATE):
            return lambda ctx: _state(ctx)[key] if key else _state(ctx)
        if _is(mark, InjectedToolArg):
            return _unfillable
    return None


def refuse_commands(returned: Any, tool: str) -> None:
    if (get_origin(returned) or returned) is Command:
        raise InputError(f"Tool {tool}: it returns a Command. Return a ToolResult with a world")


_STATE = ("messages", "world")


def _is_generic(kind: Any) -> bool:
    """Return whether a type is such as `list[X]`, and unlike `X | None`."""
    return isinstance(get_origin(kind), type) and get_origin(kind) is not UnionType


def _is(mark: Any, kind: type) -> bool:
    return isinstance(mark, kind) or (isinstance(mark, type) and issubclass(mark, kind))


def fills_config(filler: Filler) -> bool:
    """Return whether we must pass the config, which LangChain's own tools get from LangChain."""
    return filler is _config


def _config(ctx: ToolContext) -> RunnableConfig:
    return ensure_config()


def _view(ctx: ToolContext) -> View:
    return View(**{field.name: getattr(ctx, field.name) for field in fields(View)})


def _state(ctx: ToolContext) -> Json:
    return {"messages": list(ctx.state.get("messages", [])), "world": storable(ctx.world)}


def _tool_runtime(ctx: ToolContext) -> ToolRuntime[Any, Any]:
    runtime = get_runtime()
    return ToolRuntime(
        state=_state(ctx),
        context=ctx.context,
        config=ensure_config(),
        stream_writer=runtime.stream_writer,
        tool_call_id=ctx.tool_call_id,
        store=runtime.store,
    )
