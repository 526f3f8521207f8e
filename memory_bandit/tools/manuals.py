"""A tool's manual: its arguments, their types and defaults, and a sample call."""

import json
from typing import Any

from memory_bandit.prompts import Wording, localized
from memory_bandit.state import Json
from memory_bandit.tools.schemas import main_option, resolved, usable_options
from memory_bandit.tools.tool import Tool, is_subtool

_SAMPLES = {"string": "…", "integer": 1, "number": 1, "boolean": True}


def manual(tool: Tool, say: Wording) -> str:
    schema = resolved(tool.parameters)
    described = {
        name: value["description"]
        for name, value in schema.get("properties", {}).items()
        if isinstance(value, dict) and value.get("description")
    }
    return say(
        "tools.manual",
        signature=f"{tool.name}({_members(schema)})",
        description=localized(tool.description, say),
        described=described,
        sample=_sample_call(tool.name, _sample({**schema, "type": "object"})),
    )


def _sample_call(name: str, args: Json) -> str:
    if is_subtool(name):
        return f"subtool_do(subtool_name={_json(name)}, args_dict='{_json(args)}')"
    return f"{name}({', '.join(f'{key}={_json(value)}' for key, value in args.items())})"


def _members(schema: Json) -> str:
    members = []
    for name, value in schema.get("properties", {}).items():
        default = main_option(value).get("default")
        optional = "" if name in schema.get("required", []) or default is not None else "?"
        suffix = "" if default is None else f" = {_json(default)}"
        members.append(f"{name}{optional}: {_type(value)}{suffix}")
    return ", ".join(members)


def _type(original: Any) -> str:
    return " | ".join(dict.fromkeys(map(_plain_type, usable_options(original))))


def _plain_type(schema: Json) -> str:
    if "enum" in schema:
        return "|".join(map(_json, schema["enum"]))
    if schema.get("type") == "array":
        return f"[{_type(schema.get('items'))}]"
    if schema.get("properties"):
        return f"{{{_members(schema)}}}"
    span = f" {schema.get('minimum', '')}..{schema.get('maximum', '')}"
    return str(schema.get("type", "any")) + ("" if span == " .." else span)


def _sample(original: Any) -> Any:
    schema = main_option(original)
    if schema.get("examples") or schema.get("enum"):
        return (schema.get("examples") or schema["enum"])[0]
    if schema.get("type") == "array":
        return [_sample(schema.get("items"))]
    if schema.get("type") == "object":
        properties = schema.get("properties", {})
        return {name: _sample(properties.get(name)) for name in schema.get("required", [])}
    return schema.get("minimum", _SAMPLES.get(schema.get("type", "string")))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
