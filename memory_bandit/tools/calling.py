"""Reads a model's call, runs it, and turns whatever goes wrong into a result that helps."""

import sys
from dataclasses import replace
from typing import Any

from langgraph.errors import GraphBubbleUp
from pydantic import ValidationError

from memory_bandit.errors import ModelError, Refusal, StorageError, closest
from memory_bandit.prompts import Wording
from memory_bandit.redaction import redact
from memory_bandit.state import Json
from memory_bandit.storable import storable
from memory_bandit.tools.manuals import manual
from memory_bandit.tools.offer import why_unavailable
from memory_bandit.tools.schemas import resolved, unpacked
from memory_bandit.tools.tool import Tool, ToolResult, Workbench
from memory_bandit.tools.toolbox import Toolbox
from memory_bandit.workflows.entries import REPLY, SUBTOOL_DO

_MOST_PROBLEMS = 5


def meant(toolbox: Toolbox, name: str, args: Any) -> tuple[str, Any]:
    """The tool's full name and its arguments, seen through `subtool_do`."""
    tool = toolbox.find(name)
    if tool and tool.name == SUBTOOL_DO and isinstance(args, dict):
        inner = args.get("subtool_name")
        if isinstance(inner, str):
            # Arguments are sometimes put beside the name instead of inside `args_dict`.
            beside = {k: v for k, v in args.items() if k not in ("subtool_name", "args_dict")}
            packed = unpacked(args.get("args_dict") or {}, {"type": "object"})
            return meant(toolbox, inner, beside | packed if isinstance(packed, dict) else packed)
    if tool is None:
        return name, args
    try:
        return tool.name, storable(unpacked(args, resolved(tool.parameters)), depth=8)
    except ValueError:  # nested too deeply to store
        return tool.name, None


def run_call(name: str, args: Any, bench: Workbench) -> ToolResult:
    """Only a failure of the database or of a provider escapes: the run then stops, resumably."""
    try:
        result = _run(_usable_tool(name, bench), args, bench)
        result = replace(result, text=storable(result.text), world=storable(result.world))
    except Refusal as refusal:
        result = ToolResult(storable(bench.say(refusal.key, **refusal.values)), ok=False)
    except (StorageError, ModelError, GraphBubbleUp):
        raise
    except Exception as error:
        cause = storable(f"{type(error).__name__}: {error}")[:2000]
        result = ToolResult(bench.say("errors.crashed", tool=name, cause=cause), ok=False)
    return replace(result, text=redact(result.text) or bench.say("tools.no_output"))


def unknown_tool(name: str, toolbox: Toolbox, say: Wording) -> Refusal:
    if name.casefold() == REPLY:
        return Refusal("errors.reply_called")
    if directory := toolbox.find_directory(name):
        return Refusal("errors.directory_called", path=directory.path)
    return Refusal(
        "errors.unknown_tool", name=name[:200], manual=manual(toolbox.nearest(name), say)
    )


def _usable_tool(name: str, bench: Workbench) -> Tool:
    tool = bench.toolbox.tools.get(name)
    if tool is None:
        raise unknown_tool(name, bench.toolbox, bench.say)
    if reason := why_unavailable(tool, bench.state):
        obligation = bench.state["obligation"]
        raise Refusal(reason, tool=name, owed=obligation and obligation["bandit"]["tool_name"])
    return tool


def _run(tool: Tool, args: Any, bench: Workbench) -> ToolResult:
    if not isinstance(args, dict):
        problems = [bench.say("errors.not_an_object")]
    else:
        try:
            return tool.run(args, bench)
        except ValidationError as error:
            problems = [_problem(dict(found), tool, bench.say) for found in error.errors()]
        except _schema_errors() as error:
            problems = [str(getattr(error, "message", error))[:300]]
    help_ = manual(tool, bench.say)
    raise Refusal("errors.arguments", problems=problems[:_MOST_PROBLEMS], manual=help_)


def _schema_errors() -> tuple[type[Exception], ...]:
    """jsonschema is slow to import, and can only have raised if a tool has imported it."""
    return (sys.modules["jsonschema"].ValidationError,) if "jsonschema" in sys.modules else ()


def _problem(found: Json, tool: Tool, say: Wording) -> str:
    name = ".".join(map(str, found["loc"]))[:100]
    if found["type"] == "missing":
        return say("errors.missing_argument", name=name)
    if found["type"] == "extra_forbidden":
        nearest = closest(name, tool.parameters.get("properties", {}))
        return say("errors.unknown_argument", name=name, nearest=nearest)
    return say("errors.bad_argument", name=name, detail=found["msg"])
