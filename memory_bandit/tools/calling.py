"""Reads a model's call, runs it, and turns whatever goes wrong into a result that helps."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from inspect import isgeneratorfunction
from typing import Any

from langgraph.errors import GraphBubbleUp

from memory_bandit.common.redaction import redact
from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import REPLY, SUBTOOL_DO
from memory_bandit.common.waiting import Waiting, as_waiting, run_sync, wait_on_thread
from memory_bandit.errors import ModelError, Refusal, StorageError
from memory_bandit.prompts import Wording
from memory_bandit.rules.arguments import Arguments
from memory_bandit.tools.adapters.limits import unknown_result
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.mistakes import argument_errors, argument_problems
from memory_bandit.tools.schemas import resolved, unpacked
from memory_bandit.tools.tool import Tool, Toolbox, ToolContext
from memory_bandit.tools.view import ToolResult

log = logging.getLogger(__name__)


def resolve_call(toolbox: Toolbox, name: str, args: Any) -> tuple[str, Any]:
    """Return the tool's full name and its arguments, seen through `subtool_do`."""
    tool = toolbox.find(name)
    if tool and tool.name == SUBTOOL_DO and isinstance(args, dict):
        inner = args.get("subtool_name")
        if isinstance(inner, str):
            # Arguments are sometimes put beside the name instead of inside `args_dict`.
            beside = {k: v for k, v in args.items() if k not in ("subtool_name", "args_dict")}
            packed = unpacked(args.get("args_dict") or {}, {"type": "object"})
            return resolve_call(
                toolbox, inner, beside | packed if isinstance(packed, dict) else packed
            )
    if tool is None:
        return name, args
    try:
        return tool.name, storable(unpacked(args, resolved(tool.parameters)), depth=8)
    except ValueError:  # nested too deeply to store
        return tool.name, None


def run_call(tool: Tool, args: Any, ctx: ToolContext) -> Waiting[ToolResult]:
    """Run a call that the guards have allowed.

    Only a failure of the database or of a provider escapes: the run then stops, resumably.
    """
    try:
        with mistakes_refused(tool, args, ctx.say):
            run = partial(tool.run, args, ctx)
            # A built-in tool may wait for an embedder, and has no awaited form.
            work = (
                run()
                if isgeneratorfunction(tool.run)
                else wait_on_thread(lambda: run_sync(as_waiting(run())))
            )
            result = yield from as_waiting(work)
        result = replace(result, text=storable(result.text), world=storable(result.world))
    except Refusal as refusal:
        result = ToolResult(storable(ctx.say(refusal.key, **refusal.values)), ok=False)
    except (StorageError, ModelError, GraphBubbleUp):
        raise
    except Exception as error:
        log.error("%s crashed:\n%s", tool.name, redact(traceback.format_exc()))
        text = ctx.say("errors.crashed", tool=tool.name, cause=_cause(error))
        # A user's tool has ended by now, and only what it returned is at fault.
        result = unknown_result(text) if tool.external else ToolResult(text, ok=False)
    return replace(result, text=redact(result.text) or ctx.say("tools.no_output"))


def _cause(error: Exception) -> str:
    return str(storable(redact(f"{type(error).__name__}: {error}")[:2000]))


def unknown_tool(name: str, toolbox: Toolbox, say: Wording) -> Refusal:
    if name.casefold() == REPLY:
        return Refusal("errors.reply_called")
    if directory := toolbox.find_directory(name) or toolbox.directory_meant(name):
        return Refusal("errors.directory_called", path=directory.path)
    return Refusal(
        "errors.unknown_tool", name=name[:200], manual=manual(toolbox.nearest(name), say)
    )


def validated_arguments(tool: Tool, args: Any, say: Wording) -> Arguments:
    """Return what the tool would be called with, or raise `Refusal` with the right call."""
    try:
        with mistakes_refused(tool, args, say):
            values = tool.validate(args)
        return Arguments.of(values)
    except Refusal:
        raise
    except Exception as error:  # a validator of the author's
        raise Refusal("errors.crashed", tool=tool.name, cause=_cause(error)) from None


def recorded_arguments(toolbox: Toolbox, name: str, args: Any) -> Arguments:
    """Validate the arguments of a call that is not about to run, or else take them as written."""
    with suppress(Exception):  # the tool may have changed, or gone, since the call
        return Arguments.of(toolbox.tools[name].validate(args))
    return Arguments(args if isinstance(args, dict) else {})


@contextmanager
def mistakes_refused(tool: Tool, args: Any, say: Wording) -> Iterator[None]:
    if not isinstance(args, dict):
        problems = [say("errors.not_an_object")]
    else:
        try:
            yield
            return
        except argument_errors() as error:
            problems = argument_problems(error, tool.parameters, say)
    raise Refusal("errors.arguments", problems=problems, manual=manual(tool, say))
