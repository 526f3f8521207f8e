"""Describes, checks and calls a LangChain tool."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jsonschema
from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel, PydanticUserError
from referencing import Registry

from memory_bandit.errors import InputError
from memory_bandit.state import Json
from memory_bandit.tools.tool import ToolResult, View


class LangChainTool:
    def __init__(self, tool: BaseTool) -> None:
        self._tool = tool
        self.description = tool.description
        self.parameters = _parameters_of(tool)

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

    def checked_call(self, args: Json, view: View) -> Callable[[], Any]:
        self.validate(args)
        return partial(self._invoke, args)

    def _invoke(self, args: Json) -> Any:
        """The tool's answer; or, if it only works asynchronously, the awaitable that gives it."""
        has_function = getattr(self._tool, "func", None) is not None
        if has_function or getattr(self._tool, "coroutine", None) is None:
            try:
                return answer_of(self._tool.invoke(tool_call(self._tool, args)))
            except NotImplementedError:
                if has_function:
                    raise
        return _invoke_async(self._tool, args)


async def _invoke_async(tool: BaseTool, args: Json) -> Any:
    return answer_of(await tool.ainvoke(tool_call(tool, args)))


def _parameters_of(tool: BaseTool) -> Json:
    try:
        written = tool.args_schema
        if not isinstance(written, dict):
            written = convert_to_openai_function(tool)["parameters"]
        schema = {"type": "object", "properties": {}, **written}
        _validator_for(schema).check_schema(schema)
    except (PydanticUserError, jsonschema.SchemaError) as error:
        cause = error.message.splitlines()[0]
        raise InputError(f"Tool {tool.name}: its arguments have no JSON schema: {cause}") from None
    return schema


def tool_call(tool: BaseTool, args: Json) -> ToolCall:
    """Only a whole call is answered with a message, which says whether it succeeded."""
    return ToolCall(type="tool_call", id=f"call_{tool.name}", name=tool.name, args=dict(args))


def answer_of(output: Any) -> ToolResult:
    if not isinstance(output, ToolMessage):
        return output if isinstance(output, ToolResult) else ToolResult(output)
    blocks = [output.content] if isinstance(output.content, str) else output.content
    return ToolResult("\n".join(map(_block_text, blocks)), ok=output.status != "error")


def _block_text(block: str | dict[str, Any]) -> str:
    """Images and files are named, not passed on as pages of base64."""
    if isinstance(block, str):
        return block
    if "text" in block:
        return str(block["text"])
    parts = (block.get(key) for key in ("type", "mime_type", "url"))
    return f"[{' '.join(str(part)[:200] for part in parts if part)}]"


def _validator_for(schema: Json) -> Any:
    return jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)


def _validate(args: Json, schema: Json) -> None:
    # With an empty registry, a `$ref` to a URL is never fetched.
    _validator_for(schema)(schema, registry=Registry()).validate(args)
