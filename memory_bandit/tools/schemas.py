"""JSON schemas in the small dialect that every provider accepts. Tools validate the rest."""

import json
from typing import Any

from langchain_core.utils.json_schema import dereference_refs

from memory_bandit.state import Json

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def resolved(parameters: Json) -> Json:
    """The schema with its references written out."""
    return dereference_refs(parameters)


def main_option(schema: Any) -> Json:
    """One plain type for a schema that may be a union: the first that is not null."""
    if not isinstance(schema, dict):
        return {}
    options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    if options:
        rest = {key: value for key, value in schema.items() if not key.endswith("Of")}
        usable = (option for option in map(main_option, options) if option.get("type") != "null")
        return {**next(usable, {}), **rest}
    kind = schema.get("type")
    if isinstance(kind, list):
        return {**schema, "type": next((name for name in kind if name != "null"), "string")}
    if "const" in schema:
        schema = {**schema, "enum": [schema["const"]]}
    if kind is None and schema.get("enum"):
        return {**schema, "type": _JSON_TYPES.get(type(schema["enum"][0]), "string")}
    return dict(schema)


def portable(parameters: Json) -> Json:
    schema = resolved(parameters)
    return {"type": "object", **_members(schema)}


def _members(schema: Json) -> Json:
    properties = {name: _portable(value) for name, value in schema.get("properties", {}).items()}
    if "title" in properties:  # Gemini's client would make up a garbled description
        properties["title"].setdefault("description", "Title")
    required = [name for name in schema.get("required", []) if name in properties]
    return {"properties": properties} | ({"required": required} if required else {})


def _portable(original: Any) -> Json:
    schema = main_option(original)
    kind = schema.get("type", "string")
    notes = [schema.get("description", "")]
    found: Json = {"type": kind}
    if kind == "object" and schema.get("properties"):
        found |= _members(schema)
    elif kind == "object":  # Gemini empties or refuses an object without properties
        found["type"] = "string"
        notes.append("(JSON object)")
    elif kind == "array":
        found["items"] = _portable(schema.get("items") or (schema.get("prefixItems") or [{}])[0])
    elif allowed := schema.get("enum"):
        if all(isinstance(value, str) for value in allowed):
            found["enum"] = allowed
        else:
            notes.append(json.dumps(allowed))
    description = " ".join(filter(None, notes))
    return found | ({"description": description} if description else {})


def unpacked(value: Any, original: Any) -> Any:
    """The value with JSON text parsed wherever the schema wants an object or an array."""
    schema = main_option(original)
    if isinstance(value, str) and schema.get("type") in ("object", "array"):
        try:
            parsed = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value
        value = parsed if isinstance(parsed, dict | list) else value
    if isinstance(value, dict) and (properties := schema.get("properties")):
        return {key: unpacked(item, properties.get(key)) for key, item in value.items()}
    if isinstance(value, list) and "items" in schema:
        return [unpacked(item, schema["items"]) for item in value]
    return value
