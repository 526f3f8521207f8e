"""Describe what is wrong with a call's arguments."""

import sys
from collections.abc import Collection
from typing import Any

from pydantic import ValidationError

from memory_bandit.errors import closest
from memory_bandit.prompts import Wording
from memory_bandit.state import Json

_MOST_PROBLEMS = 5


def argument_errors() -> tuple[type[Exception], ...]:
    """List the errors of bad arguments. jsonschema's counts only if a tool has imported it."""
    jsonschema = sys.modules.get("jsonschema")
    return (ValidationError, jsonschema.ValidationError) if jsonschema else (ValidationError,)


def argument_problems(
    error: Any, parameters: Json, say: Wording, unchecked: Collection[str] = ()
) -> list[str]:
    if not isinstance(error, ValidationError):
        path, detail = [*error.absolute_path], str(error.message)[:300]
        if not path:
            return [detail]
        name = ".".join(map(str, path))[:100]
        return (
            [] if path[0] in unchecked else [say("errors.bad_argument", name=name, detail=detail)]
        )
    found = [
        one
        for one in error.errors()
        if one["type"] == "extra_forbidden" or not set(one["loc"][:1]) & set(unchecked)
    ]
    return [_problem(dict(one), parameters, say) for one in found[:_MOST_PROBLEMS]]


def _problem(found: Json, parameters: Json, say: Wording) -> str:
    name = ".".join(map(str, found["loc"]))[:100]
    if found["type"] == "missing":
        return say("errors.missing_argument", name=name)
    if found["type"] == "extra_forbidden":
        nearest = closest(name, parameters.get("properties", {}))
        return say("errors.unknown_argument", name=name, nearest=nearest)
    return say("errors.bad_argument", name=name, detail=found["msg"])
