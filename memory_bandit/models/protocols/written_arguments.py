"""Reads a call's arguments from the text that a model wrote."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Collection
from typing import Any

from memory_bandit.state import Json

NO_INPUT = {"", "none", "null", "n/a", "無し", "なし"}
# No tool has this argument, so the model is answered with the right call.
_UNREADABLE = "(not valid JSON)"


def read_arguments(given: str, schema: Json) -> Json:
    """An object, `name=value` pairs, nothing, or the bare value of the tool's one argument."""
    text = re.sub(r"^`+(?:json)?|`+$", "", given).strip()
    properties = schema.get("properties", {})
    if text.casefold() in NO_INPUT:
        return {}
    if text.startswith("{") or (text.partition("=")[0].strip() in properties and "=" in text):
        found = first_json_object(text) if text.startswith("{") else None
        found = _python_arguments(text) if found is None else found
        return {_UNREADABLE: text} if found is None else found
    name = (schema.get("required") or list(properties) or ["input"])[0]
    if properties.get(name, {}).get("type") in ("integer", "number"):
        text = unicodedata.normalize("NFKC", text)
    quoted = re.fullmatch(r'"([^"]*)"', text)
    return {name: quoted[1] if quoted else text}


def _python_arguments(text: str) -> Json | None:
    """`{'a': 1,}` or `a=1, b="x"`. Only literals are read; nothing is run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            call: Any = ast.parse(f"f({text[:100_000]})", mode="eval").body
        if call.args:
            return dict(ast.literal_eval(call.args[0]))
        return {str(pair.arg): ast.literal_eval(pair.value) for pair in call.keywords}
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return None


def is_python_call(text: str, names: Collection[str]) -> bool:
    """Return whether the text is just `tool(a=1)`, or a list of such calls."""
    if not text.lstrip("[").startswith(tuple(f"{name}(" for name in names)):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            found = ast.parse(text[:100_000], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    calls = found.elts if isinstance(found, ast.List) else [found]
    return all(isinstance(call, ast.Call) and isinstance(call.func, ast.Name) for call in calls)


def first_json_object(text: str) -> Json | None:
    try:
        found: Any = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    return dict(found)
