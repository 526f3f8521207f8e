"""The JSON of a step, the schema that holds a model to it, and the tools as it is told of them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from pydantic_core import from_json

from memory_bandit.models.protocols.written_calls import first_json_object
from memory_bandit.models.replies import without_reasoning
from memory_bandit.models.request import SCHEMA_NAME, as_tool_output
from memory_bandit.state import Json


class Step(NamedTuple):
    name: str
    args: Json | None = None  # None if the model has only chosen
    plan: Sequence[Any] | None = None  # as it was written before the call

    def __str__(self) -> str:
        arguments = {} if self.args is None else {"arguments": self.args}
        return json.dumps({"call": {"name": self.name, **arguments}}, ensure_ascii=False)


def closed_object(**properties: Json) -> Json:
    fields = {"properties": properties, "required": list(properties)}
    return {"type": "object", **fields, "additionalProperties": False}


def step_schema(choices: dict[str, Json | None], **before: Json) -> Json:
    """Allow one of the choices, each with its parameters, or by name alone if it has None."""

    def option(names: list[str], **arguments: Json) -> Json:
        return closed_object(name={"type": "string", "enum": names}, **arguments)

    options = [
        option([name], arguments=_closed(parameters))
        for name, parameters in choices.items()
        if parameters is not None
    ]
    if by_name := [name for name, parameters in choices.items() if parameters is None]:
        options.insert(0 if by_name[0] == next(iter(choices)) else len(options), option(by_name))
    return closed_object(**before, call={"anyOf": options})


def choices_in(schema: Json | None) -> dict[str, Json | None]:
    """Undo `step_schema`. Any other schema has no choices."""
    options = (schema or {}).get("properties", {}).get("call", {}).get("anyOf", ())
    members = [one["properties"] for one in options if "name" in one["properties"]]
    return {name: one.get("arguments") for one in members for name in one["name"]["enum"]}


def _closed(schema: Json) -> Json:
    """Forbid keys that the schema does not mention, since some servers allow them unless told."""
    found = dict(schema)
    if "properties" in schema:
        found["properties"] = {name: _closed(one) for name, one in schema["properties"].items()}
        found.setdefault("additionalProperties", False)
    if isinstance(free := schema.get("additionalProperties"), dict):
        found["additionalProperties"] = _closed(free)
    if "items" in schema:
        found["items"] = _closed(schema["items"])
    if "anyOf" in schema:
        found["anyOf"] = [*map(_closed, schema["anyOf"])]
    return found


def step_in(reply: AIMessage) -> Step | None:
    """Read a reply that is a step and nothing else, bare or in a fence."""
    calls, text = reply.tool_calls, without_reasoning(reply.text)
    if calls and calls[0]["name"] == SCHEMA_NAME:
        return _step(calls[0]["args"])
    if calls:  # some servers turn what was written into a call
        return Step(calls[0]["name"], calls[0]["args"]) if len(calls) == 1 else None
    return _step(first_json_object(text)) if text.startswith(("{", "```")) else None


def step_so_far(text: str) -> Step | None:
    """Read a step that is still being written."""
    try:
        return _step(from_json(without_reasoning(text), allow_partial="trailing-strings"))
    except ValueError:
        return None


def _step(found: Any) -> Step | None:
    call = found.get("call") if isinstance(found, dict) else None
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        return None
    args, plan = call.get("arguments"), found.get("plan")
    return Step(
        call["name"],
        args if isinstance(args, dict) else None,
        plan if isinstance(plan, list) else None,
    )


def as_steps(message: BaseMessage) -> str:
    """Write a message of the history. What the model said beside its calls is left out."""
    if isinstance(message, ToolMessage):
        return as_tool_output(message.text)
    if isinstance(message, AIMessage) and message.tool_calls:
        return "\n".join(str(Step(call["name"], call["args"])) for call in message.tool_calls)
    return message.text


def signatures(tools: Sequence[Json]) -> list[str]:
    return [
        f"{tool['name']}({_members(tool['parameters'])}): {' '.join(tool['description'].split())}"
        for tool in tools
    ]


def _members(schema: Json) -> str:
    required = schema.get("required", ())
    named = [
        f"{name}{'' if name in required else '?'}: {_type(one)}"
        + (f" ({one['description']})" if one.get("description") else "")
        for name, one in schema["properties"].items()
    ]
    if free := schema.get("additionalProperties"):
        named.append(f"<any key>: {_type(free if isinstance(free, dict) else {})}")
    return ", ".join(named)


def _type(schema: Json) -> str:
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    return f"{{{_members(schema)}}}" if "properties" in schema else schema.get("type", "any")
