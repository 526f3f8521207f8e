"""Validate outside data with pydantic, and describe the first mistake for a person."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from memory_bandit.errors import DefinitionError, KeyPath, nearest_hint

T = TypeVar("T")


def validated(kind: type[T], value: Any, place: KeyPath = (), *, strict: bool = False) -> T:
    """Validate a value, or raise `DefinitionError`.

    The message never repeats the value, which may be a secret.
    """
    try:
        found: T = _adapter(cast(Any, kind)).validate_python(value, strict=strict or None)
    except ValidationError as error:
        # A misspelt key is also a missing one; the misspelling is the more useful to hear of.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        where = (*place, *first["loc"])
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            known = getattr(kind, "model_fields", None) or getattr(kind, "__annotations__", ())
            hint = nearest_hint(str(where[-1]), known) if len(first["loc"]) == 1 else ""
            problem = f"unknown key{hint}"
        elif first["type"] in ("model_type", "dict_type"):
            problem = "must be a mapping of keys to values"
        raise DefinitionError(where, problem) from None
    return found


def check_parameters(function: Callable[..., Any], names: Sequence[str], place: KeyPath) -> None:
    try:
        inspect.signature(function).bind(*names)
    except TypeError:
        raise DefinitionError(place, f"must be a function of ({', '.join(names)})") from None
    except ValueError:  # some built-in functions do not tell
        pass


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
