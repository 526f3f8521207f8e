"""Describes, checks and calls a LangChain tool."""

import re
from collections.abc import Mapping
from inspect import signature
from typing import Any, cast, get_type_hints

import jsonschema
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.types import Command
from pydantic import BaseModel, PydanticUserError
from referencing import Registry

from memory_bandit.common.background import Job
from memory_bandit.common.upstream import code_of_tool, tool_is_async
from memory_bandit.errors import InputError
from memory_bandit.events import ToolKind
from memory_bandit.history.media import block_text, has_media
from memory_bandit.state import Json
from memory_bandit.tools.adapters.injected import Filler, fillers_for, fills_config, refuse_commands
from memory_bandit.tools.signatures import aliases_in
from memory_bandit.tools.tool import ToolContext
from memory_bandit.tools.view import ToolResult


class LangChainTool:
    def __init__(self, tool: BaseTool, to_run: bool = True) -> None:
        self._tool = tool
        self.description = tool.description
        self.parameters = _parameters_of(tool)
        self._fillers = _fillers_of(tool, self.parameters) if to_run else {}
        model = tool.args_schema
        is_model = isinstance(model, type) and issubclass(model, BaseModel)
        self.aliases = aliases_in(cast(type[BaseModel], model)) if is_model else {}

    def validate(self, args: Json) -> Json:
        """Raise pydantic's or jsonschema's `ValidationError` now, rather than from the call."""
        model = self._tool.tool_call_schema if self._tool.args_schema else None
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            _validate(args, self.parameters)
            given = self.parameters["properties"].items()
            return {
                k: v["default"] for k, v in given if isinstance(v, dict) and "default" in v
            } | args
        # LangChain would drop a misspelt argument in silence.
        names = dict.fromkeys(self.parameters["properties"], True)
        takes_others = self.parameters.get("additionalProperties", False)
        _validate(args, {"properties": names, "additionalProperties": takes_others})
        # Only the full model has the validators, but it also asks for any injected arguments.
        full = self._tool.get_input_schema()
        if issubclass(full, BaseModel) and full.model_fields.keys() == model.model_fields.keys():
            model = full
        return dict(model.model_validate(args))

    def checked_job(self, args: Json, ctx: ToolContext) -> Job:
        self.validate(args)

        def call() -> ToolCall:
            filled = {name: fill(ctx) for name, fill in self._fillers.items()}
            return tool_call(self._tool, args | filled, ctx.tool_call_id)

        async def ainvoke() -> Any:
            return answer_of(await self._tool.ainvoke(call()))

        def invoke() -> Any:
            """Return the tool's answer, or an awaitable if it only works asynchronously."""
            has_function = getattr(self._tool, "func", None) is not None
            if has_function or getattr(self._tool, "coroutine", None) is None:
                try:
                    return answer_of(self._tool.invoke(call()))
                except NotImplementedError:
                    if has_function:
                        raise
            return ainvoke()

        return Job(invoke, ainvoke if tool_is_async(self._tool) else None)


def hinted_kind(hints: Mapping[str, Any] | None) -> ToolKind:
    """Read MCP's annotations, which a LangChain tool may have as its `metadata`."""
    hints = hints or {}
    if hints.get("readOnlyHint") is True and hints.get("destructiveHint") is not True:
        return "read_only"
    return "idempotent" if hints.get("idempotentHint") is True else "action"


def _fillers_of(tool: BaseTool, parameters: Json) -> dict[str, Filler]:
    """Find the injected arguments, and refuse one that LangChain would take for something else."""
    code = code_of_tool(tool)
    try:
        hints, own = get_type_hints(code, include_extras=True), signature(code).parameters
    except (NameError, TypeError, ValueError):
        return {}
    refuse_commands(hints.pop("return", None), tool.name)
    optional = [name for name, one in own.items() if one.default is not one.empty]
    try:
        fillers = fillers_for(hints, optional)
    except InputError as error:
        raise InputError(f"Tool {tool.name}: {error}") from None
    for name in parameters["properties"].keys() & fillers.keys() - {"config"}:
        raise InputError(
            f"Tool {tool.name}: LangChain would ask the model for `{name}`. "
            "Mark it with Annotated[..., InjectedToolArg], or give a plain function"
        )
    for name in own.keys() & {"config", "run_manager"} - fillers.keys():
        if hasattr(tool, "func") and (name in parameters["properties"] or name not in optional):
            raise InputError(f"Tool {tool.name}: LangChain keeps the name `{name}`; rename it")
    return {name: fill for name, fill in fillers.items() if not fills_config(fill)}


def _parameters_of(tool: BaseTool) -> Json:
    try:
        written = tool.args_schema
        if not isinstance(written, dict):
            written = convert_to_openai_function(tool)["parameters"]
        schema = {"type": "object", "properties": {}, **written}
        schema = in_todays_draft(schema)
        _validator_for(schema).check_schema(schema)
    except (PydanticUserError, jsonschema.SchemaError) as error:
        cause = error.message.splitlines()[0]
        raise InputError(f"Tool {tool.name}: its arguments have no JSON schema: {cause}") from None
    return schema


def tool_call(tool: BaseTool, args: Json, id: str = "call") -> ToolCall:
    """Make a whole call, since only that gets a message with a status."""
    return ToolCall(type="tool_call", id=id, name=tool.name, args=dict(args))


def answer_of(output: Any) -> Any:
    """Make a `ToolResult`, unless the output is a `Command` that does more than answer."""
    if isinstance(output, Command) and not output.goto and isinstance(output.update, dict):
        [*messages] = output.update.get("messages", ())
        output = messages[0] if len(messages) == len(output.update) == 1 else output
    if not isinstance(output, ToolMessage):
        return output if isinstance(output, ToolResult | Command) else ToolResult(output)
    content: Any = output.content
    if not has_media(content) and not isinstance(content, str):
        content = "\n".join(map(block_text, content))
    return ToolResult(content, ok=output.status != "error")


def _validator_for(schema: Json) -> Any:
    return jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)


def _validate(args: Json, schema: Json) -> None:
    # With an empty registry, a `$ref` to a URL is never fetched.
    _validator_for(schema)(schema, registry=Registry()).validate(args)


_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_BY_NAME = ("properties", "$defs", "definitions")
_DATA = ("default", "const", "enum", "examples")


def in_todays_draft(schema: Json) -> Json:
    converted: Json = _converted(schema)
    return converted


def _converted(schema: Any) -> Any:
    """Convert a schema. A pattern that Python cannot read is left to the server, and described."""
    if isinstance(schema, list):
        return [_converted(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    found: Json = {key: _part(key, value) for key, value in schema.items() if key != "$schema"}
    for exclusive, bound in _BOUNDS.items():  # draft 4 has flags where later ones have numbers
        if isinstance(found.get(exclusive), bool) and found.pop(exclusive) and bound in found:
            found[exclusive] = found.pop(bound)
    if isinstance(found.get("items"), list):
        found["prefixItems"] = found.pop("items")
    if isinstance(found.get("pattern"), str) and not _compiles(found["pattern"]):
        found["description"] = (
            f"{found.get('description', '')} (pattern {found.pop('pattern')})".strip()
        )
    if not all(map(_compiles, found.get("patternProperties", ()))):
        del found["patternProperties"]
        found.pop("additionalProperties", None)
    return found


def _part(key: str, value: Any) -> Any:
    if key in _BY_NAME and isinstance(value, dict):
        return {name: _converted(part) for name, part in value.items()}
    return value if key in _DATA else _converted(value)


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return False
    return True
