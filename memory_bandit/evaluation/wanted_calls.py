"""The calls that a case wants to have succeeded, or not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory_bandit.errors import InputError
from memory_bandit.rules.arguments import Arguments, as_number
from memory_bandit.state import Json

_SHAPE = 'a call is a name, or {"name": "...", "args": {...}}'


@dataclass(frozen=True)
class WantedCall:
    name: str
    args: Json  # those that must agree; any others may differ

    def is_among(self, events: Sequence[Json]) -> bool:
        return any(
            event["name"] == self.name and _agrees(self.args, Arguments.in_event(event).shown)
            for event in events
        )


def read_calls(value: Any, key: str, line: int) -> tuple[WantedCall, ...]:
    """Read a list, one call, or a table's cell with names."""
    if isinstance(value, str):
        value = list(filter(None, re.split(r"[\s,;、]+", value)))
    calls = []
    for one in [] if value is None else value if isinstance(value, list) else [value]:
        fields = {k.lower(): v for k, v in one.items()} if isinstance(one, dict) else {"name": one}
        name, args = fields.pop("name", None), fields.pop("args", {})
        if fields or not (isinstance(name, str) and isinstance(args, dict)):
            raise InputError(f"{line}: `{key}` cannot be read; {_SHAPE}")
        calls.append(WantedCall(name.strip(), args))
    return tuple(calls)


def _agrees(wanted: Any, made: Any) -> bool:
    """Compare two values. A case's numbers are read as text."""
    if isinstance(wanted, dict) and isinstance(made, dict):
        return all(key in made and _agrees(value, made[key]) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(made, list):
        return len(wanted) == len(made) and all(map(_agrees, wanted, made))
    return bool(
        wanted == made or (type(made) in (int, float) and as_number(wanted) == as_number(made))
    )
