"""Turns a tool's JSON schema into the plain form that models are sent, and reads values back.

The plain form takes every value that the tool does. It has no references, no union at its root,
and only the keywords `type`, `enum`, `anyOf`, `items`, `properties`, `required`,
`additionalProperties` and `description`. Other limits go into the description, and the tool checks
them. `models/schema_limits.py` has what some providers cannot take even of this.
"""

import json
from collections.abc import Iterable
from math import isfinite
from typing import Any

from memory_bandit.state import Json

_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}
_MAX_NESTED_REFERENCES = 8
_SHARED = ("description", "default")  # said once for a union, and not for each of its types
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
            kind = {"type": target["type"]} if "type" in target else {}
            return {**kind, **rest, "description": said}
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
    options = [rest]
    for branches in [schema.get("anyOf") or schema.get("oneOf"), *zip(schema.get("allOf", ()))]:
        if branches:
            parts = [option for branch in branches for option in options_of(branch)]
            options = [_merged(part, option) for option in options for part in parts]
    return [one for option in options for one in _by_type(option)]


def _by_type(schema: Json) -> list[Json]:
    if "const" in schema:
        schema = {**schema, "enum": [schema["const"]]}
    if values := schema.get("enum"):
        kinds = [_JSON_TYPES.get(type(value), "string") for value in values]
        pairs = list(zip(kinds, values, strict=True))
        return [
            {**schema, "type": kind, "enum": [value for own, value in pairs if own == kind]}
            for kind in dict.fromkeys(kinds)
        ]
    if isinstance(schema.get("type"), list):
        return [{**schema, "type": kind} for kind in schema["type"]]
    return [schema]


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
    """Return the plain form. A union at the root becomes one object that takes every branch."""
    branches = [_members(branch) for branch in usable_options(resolved(parameters))]
    found: Json = {"type": "object", "properties": {}}
    for name in dict.fromkeys(name for branch in branches for name in branch["properties"]):
        forms = (one["properties"].get(name, one.get("additionalProperties")) for one in branches)
        found["properties"][name] = _any_of(form for form in forms if form is not None)
    needs = [branch.get("required", []) for branch in branches]
    if required := [name for name in needs[0] if all(name in other for other in needs)]:
        found["required"] = required
    if free := [one["additionalProperties"] for one in branches if "additionalProperties" in one]:
        found["additionalProperties"] = _any_of(free) or True
    if any(len(names) > len(required) for names in needs):
        found["description"] = "Give " + ", or ".join(map(_what_it_needs, branches))
    return found


def _what_it_needs(branch: Json) -> str:
    def said(name: str) -> str:
        values = branch["properties"][name].get("enum", ())
        return f"{name}={_json(values[0])}" if len(values) == 1 else name

    return " and ".join(map(said, branch.get("required", ()))) or "none of these"


def _members(schema: Json) -> Json:
    """Convert an object's keys. `additionalProperties` is there if it has free ones."""
    required, free = schema.get("required", []), schema.get("additionalProperties", False)
    if "patternProperties" in schema or schema.get("unevaluatedProperties", False) is not False:
        free = True
    given = schema.get("properties", {})
    given = given | {name: free or {} for name in required if name not in given}
    found: Json = {"properties": {name: _portable(value) for name, value in given.items()}}
    found |= {"required": required} if required else {}
    return found | ({} if free is False else {"additionalProperties": _portable(free) or True})


def _portable(original: Any) -> Json:
    if len(options := options_of(original)) == 1:
        return _plain_type(options[0])
    shared = _plain_type({key: original[key] for key in _SHARED if key in original})
    own = (
        {k: v for k, v in one.items() if k not in _SHARED or k not in original} for one in options
    )
    return _any_of(map(_plain_type, own)) | shared


def _any_of(forms: Iterable[Any]) -> Json:
    """Join plain schemas. Lists of texts become one list, and `True` takes anything."""
    options: list[Json] = []
    for form in forms:
        form = {} if form is True else form
        for one in form["anyOf"] if form.keys() == {"anyOf"} else [form]:
            listed = next((old for old in options if old.keys() == {"type", "enum"}), None)
            if listed and one.keys() == listed.keys():
                listed["enum"] = list(dict.fromkeys([*listed["enum"], *one["enum"]]))
            elif one not in options:
                options.append(dict(one))
    return {} if {} in options else options[0] if len(options) == 1 else {"anyOf": options}


def _plain_type(schema: Json) -> Json:
    kind, notes = schema.get("type"), []
    found: Json = {"type": kind} if kind else {}
    if kind == "object" or (not kind and "properties" in schema):
        is_free = not schema.get("properties")  # an object with no named key is a mapping
        found |= _members({"additionalProperties": is_free} | schema)
    elif kind == "array" and (parts := schema.get("prefixItems")):
        kinds = [_portable(part) for part in parts]
        is_bounded = schema.get("maxItems", len(parts) + 1) <= len(parts)
        found["items"] = _any_of(kinds) if is_bounded else {}
        notes.append("in order: " + ", ".join(one.get("type", "any") for one in kinds))
    elif kind == "array":
        found["items"] = _portable(schema.get("items"))
    elif (allowed := schema.get("enum")) and kind != "null":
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
    """Parse JSON text wherever the schema takes no text, and write a number where it wants text."""
    options = usable_options(original)
    kinds = {option.get("type") for option in options}
    kinds |= {"integer", "number"} if kinds & {"integer", "number"} else set()
    if isinstance(value, str) and not kinds & {"string", None}:
        try:
            parsed = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value
        is_finite = not isinstance(parsed, float) or isfinite(parsed)
        value = parsed if _JSON_TYPES[type(parsed)] in kinds and is_finite else value
    elif type(value) in (int, float) and kinds == {"string"}:
        return str(value)
    if isinstance(value, dict):
        return {key: unpacked(item, _at(options, "object", key)) for key, item in value.items()}
    if isinstance(value, list):
        return [unpacked(item, _at(options, "array", at)) for at, item in enumerate(value)]
    return value


def _at(options: list[Json], kind: str, place: Any) -> Json:
    """Return all that a schema's options take under one key or at one index."""

    def taken(one: Json) -> Any:
        if kind == "array":
            first = one.get("prefixItems", ())
            return first[place] if place < len(first) else one.get("items", {})
        free = {} if "patternProperties" in one else one.get("additionalProperties", {})
        return one.get("properties", {}).get(place, free)

    fitting = [one for one in options if one.get("type", kind) == kind]
    # A branch that names the key says more of it than one that does not.
    named = [one for one in fitting if place in one.get("properties", ())]
    return {"anyOf": [taken(one) for one in named or fitting]}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
