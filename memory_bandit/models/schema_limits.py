"""What a provider gets in place of the parts of a plain schema that it cannot take.

`tools/schemas.py` makes the plain schema, and `docs/reference/models.md` has the table of limits.
"""

import json
import logging
import re
from functools import cache, lru_cache
from typing import Any

from memory_bandit.state import Json

_PLAIN_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_SCALARS = [{"type": kind} for kind in ("string", "number", "boolean", "null")]

log = logging.getLogger(__name__)


def for_gemini(tool: Json) -> Any:
    return _gemini_declaration(json.dumps(tool))


@lru_cache(1024)
def _gemini_declaration(written: str) -> Any:
    from google.genai.types import FunctionDeclaration, JSONSchema, Schema

    tool = json.loads(written)
    root = tool.get("parameters") or {"type": "object"}
    found = FunctionDeclaration(name=tool["name"], description=tool.get("description"))
    if _has_free_parts(root) or _has_a_lone_null(root):
        found.parameters_json_schema = root
    elif root.get("properties"):
        found.parameters = Schema.from_json_schema(json_schema=JSONSchema(**root))
    return found


def with_flat_types(tool: Json) -> Json:
    def flat(schema: Json) -> Json:
        if not schema.keys() & {"anyOf", "properties"}:
            return schema
        kinds = _kinds(schema)
        typed = {} if None in kinds else {"type": kinds[0] if len(kinds) == 1 else kinds}
        is_all_said = all(one.keys() == {"type"} for one in schema.get("anyOf", [{}]))
        return typed | _described(schema, "" if is_all_said else f"Schema: {_json(schema)}")

    root = tool["parameters"]
    free = root.get("additionalProperties")
    others = f"Any other argument: {_json(free if isinstance(free, dict) else {})}" if free else ""
    properties = {name: flat(schema) for name, schema in root["properties"].items()}
    said = _described(tool, root.get("description", ""), others)
    return tool | said | {"parameters": root | {"properties": properties}}


def with_plain_names(tool: Json) -> Json:
    root = tool["parameters"]
    odd = {name: one for name, one in root["properties"].items() if not _PLAIN_NAME.fullmatch(name)}
    if not odd:
        return tool
    needed = [name for name in root.get("required", ()) if name in odd]
    parameters = {
        **root,
        "properties": {name: one for name, one in root["properties"].items() if name not in odd},
        "required": [name for name in root.get("required", ()) if name not in odd],
        "additionalProperties": True,
    }
    more = (
        f"More arguments: {json.dumps({'properties': odd, 'required': needed}, ensure_ascii=False)}"
    )
    return tool | _described(tool, more) | {"parameters": parameters}


def without_free_values(root: Json, owner: str) -> Json:
    """Ask for an argument that has free parts as JSON text, which `unpacked` reads."""

    def held(name: str, schema: Json) -> Json:
        if not _has_free_parts(schema):
            return schema
        if (kinds := set(_kinds(schema))) & {"string", None}:  # text would be taken as it stands
            _warn(f"an object or an array for the argument {name!r} of {owner}")
            return {"anyOf": _SCALARS} | _described(schema)
        text = {"anyOf": [_SCALARS[0], _SCALARS[-1]]} if "null" in kinds else _SCALARS[0]
        return text | _described(schema, f"JSON text that fits: {_json(schema)}")

    if root.get("additionalProperties"):
        _warn(f"any argument of {owner} but {', '.join(root['properties']) or 'the named ones'}")
    properties = {name: held(name, schema) for name, schema in root["properties"].items()}
    return root | {"properties": properties, "additionalProperties": False}


def _has_free_parts(schema: Json) -> bool:
    is_free = schema.get("additionalProperties") or not schema.keys() & {"type", "anyOf"}
    return bool(is_free) or any(map(_has_free_parts, _parts(schema)))


def _has_a_lone_null(schema: Json) -> bool:
    """Gemini's own dialect has null only as a mark on one other type."""
    parts, null = _parts(schema), _SCALARS[-1]
    if len(schema.get("anyOf", ())) == 2:
        parts = [one for one in parts if one != null]
    return schema.get("type") == "null" or any(map(_has_a_lone_null, parts))


def _parts(schema: Json) -> list[Json]:
    items = [schema["items"]] if "items" in schema else []
    return [*schema.get("anyOf", ()), *schema.get("properties", {}).values(), *items]


def _kinds(schema: Json) -> list[Any]:
    if "anyOf" not in schema:
        return [schema.get("type")]
    return list(dict.fromkeys(kind for one in schema["anyOf"] for kind in _kinds(one)))


def _described(part: Json, *more: str) -> Json:
    text = " ".join(filter(None, [part.get("description"), *more]))
    return {"description": text} if text else {}


def _json(schema: Json) -> str:
    return json.dumps({k: v for k, v in schema.items() if k != "description"}, ensure_ascii=False)


@cache  # once a process
def _warn(what: str) -> None:
    log.warning("When Claude's reply is held to a schema, it cannot give %s.", what)
