"""JSON schemas in the small dialect that every provider accepts.

What the dialect cannot say goes into the description. Tools check their arguments in full.
"""

import json
from typing import Any

from memory_bandit.state import Json

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_MAX_NESTED_REFERENCES = 8
_SAID_IN_WORDS = {
    "default": "default",
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
    "multipleOf": "a multiple of",
    "minLength": "min length",
    "maxLength": "max length",
    "minItems": "min items",
    "maxItems": "max items",
    "pattern": "pattern",
    "format": "format",
}


def resolved(parameters: Json) -> Json:
    """Write out a schema's references. One to an enclosing schema names it instead."""

    def written_out(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [written_out(item, within) for item in part]
        if not isinstance(part, dict):
            return part
        reference = part.get("$ref") if isinstance(part.get("$ref"), str) else None
        skipped = ("$defs", "definitions", "$ref") if reference or part is parameters else ()
        rest = {key: written_out(one, within) for key, one in part.items() if key not in skipped}
        if reference is None:
            return rest
        target = _pointed_at(reference, parameters)
        if reference in within or len(within) >= _MAX_NESTED_REFERENCES:
            fields = ", ".join(target.get("properties", {}))
            said = f"{rest.get('description', '')} Nested in the same way, with {fields}.".strip()
            return {"type": target.get("type", "object"), **rest, "description": said}
        return written_out(target, (*within, reference)) | rest

    found: Json = written_out(parameters, ())
    return found


def _pointed_at(reference: str, root: Json) -> Json:
    """Follow a reference. Return an empty schema if it leads outside, or nowhere."""
    found: Any = root if reference.startswith("#") else {}
    for step in reference.split("/")[1:]:
        found = (
            found.get(step.replace("~1", "/").replace("~0", "~"))
            if isinstance(found, dict)
            else None
        )
    return found if isinstance(found, dict) else {}


def options_of(schema: Any) -> list[Json]:
    """List each plain type that a schema allows, null included."""
    if not isinstance(schema, dict):
        return [{}]
    rest = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf")}
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return [_merged(option, rest) for branch in branches for option in options_of(branch)]
    for part in schema.get("allOf", ()):
        rest = _merged(main_option(part), rest)
    if isinstance(kinds := rest.get("type"), list):
        return [{**rest, "type": kind} for kind in kinds]
    if "const" in rest:
        rest["enum"] = [rest["const"]]
    if "type" not in rest and rest.get("enum"):
        rest["type"] = _JSON_TYPES.get(type(rest["enum"][0]), "string")
    return [rest]


def _merged(one: Json, other: Json) -> Json:
    both = {**one, **other}
    if "properties" in one and "properties" in other:
        both["properties"] = one["properties"] | other["properties"]
    if "required" in one and "required" in other:
        both["required"] = list(dict.fromkeys([*one["required"], *other["required"]]))
    return both


def usable_options(schema: Any) -> list[Json]:
    return [option for option in options_of(schema) if option.get("type") != "null"] or [{}]


def main_option(schema: Any) -> Json:
    return usable_options(schema)[0]


def portable(parameters: Json) -> Json:
    """Make a schema that any provider takes. A union at the root becomes one object."""
    branches = usable_options(resolved(parameters))
    properties = {k: v for branch in branches for k, v in branch.get("properties", {}).items()}
    needs = [branch.get("required", []) for branch in branches]
    required = [name for name in needs[0] if all(name in other for other in needs)]
    found = {"type": "object", **_members({"properties": properties, "required": required}, False)}
    if any(len(names) > len(required) for names in needs):
        found["description"] = "Give " + ", or ".join(
            " and ".join(names) for names in needs if names
        )
    return found


def _members(schema: Json, nested: bool) -> Json:
    given = schema.get("properties", {})
    required = [name for name in schema.get("required", []) if name in given]
    properties = {name: _portable(value, name in required) for name, value in given.items()}
    for name, value in properties.items():
        if nested and name not in required:  # or Gemini's client would call it required
            value["default"] = main_option(given[name]).get("default")
        if name == "title":  # or that client would make up a garbled description
            value.setdefault("description", "Title")
    return {"properties": properties} | ({"required": required} if required else {})


def _portable(original: Any, required: bool = True) -> Json:
    """Convert a schema. Null is on offer only where leaving the argument out is not."""
    options = options_of(original) if required else usable_options(original)
    if len(options) == 1:
        return _plain_type(options[0])
    shared = original.get("description", "")
    branches = [_plain_type({k: v for k, v in one.items() if v != shared}) for one in options]
    return {"anyOf": branches} | ({"description": shared} if shared else {})


def _plain_type(schema: Json) -> Json:
    kind, notes = schema.get("type"), []
    found: Json = {"type": kind or "string"}
    if kind == "object" and schema.get("properties"):
        found |= _members(schema, nested=True)
    elif kind == "object":  # Gemini empties or refuses an object without properties
        found["type"] = "string"
        values = schema.get("additionalProperties")
        typed = isinstance(values, dict) and values
        notes.append(
            "JSON object" + (f" whose values are {_json(_portable(values))}" if typed else "")
        )
    elif kind == "array" and (parts := schema.get("prefixItems")):
        kinds = [_portable(part) for part in parts]
        found["items"] = kinds[0] if kinds.count(kinds[0]) == len(kinds) else {"type": "string"}
        notes.append("in order: " + ", ".join(one.get("type", "any") for one in kinds))
    elif kind == "array":
        found["items"] = _portable(schema.get("items"))
    elif allowed := schema.get("enum"):
        if all(isinstance(value, str) for value in allowed):
            found["enum"] = allowed
        else:
            notes.append(f"one of {_json(allowed)}")
    for key, words in _SAID_IN_WORDS.items():
        if schema.get(key) is not None and (key == "default" or not isinstance(schema[key], bool)):
            notes.append(f"{words} {_json(schema[key])}")
    description = f"{schema.get('description', '')} ({'; '.join(notes)})".removesuffix(
        " ()"
    ).strip()
    return found | ({"description": description} if description else {})


def unpacked(value: Any, original: Any) -> Any:
    """Parse JSON text wherever the schema wants an object or an array."""
    options = usable_options(original)
    kinds = {option.get("type") for option in options}
    if isinstance(value, str) and kinds & {"object", "array"} and "string" not in kinds:
        try:
            parsed = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value
        value = parsed if isinstance(parsed, dict | list) else value
    if isinstance(value, dict):
        properties = {
            k: v for one in reversed(options) for k, v in one.get("properties", {}).items()
        }
        return {
            key: unpacked(item, properties[key]) if key in properties else item
            for key, item in value.items()
        }
    if isinstance(value, list) and (
        items := next((o["items"] for o in options if "items" in o), None)
    ):
        return [unpacked(item, items) for item in value]
    return value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
