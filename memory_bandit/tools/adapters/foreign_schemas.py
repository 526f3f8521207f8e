"""Schemas as servers in other languages write them, in the form that Python can check."""

import re
from typing import Any

from memory_bandit.state import Json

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
