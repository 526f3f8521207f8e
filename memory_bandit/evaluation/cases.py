"""A chat agent's test cases: reading them from a file, and judging an answer."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memory_bandit.common.files import read_text
from memory_bandit.common.records import is_json, json_records, table_records
from memory_bandit.common.storable import storable
from memory_bandit.common.tool_names import known_argument
from memory_bandit.errors import InputError, closest
from memory_bandit.rules.arguments import Arguments, as_number
from memory_bandit.state import Json
from memory_bandit.tools.tool import Toolbox

_CALL_SHAPE = 'a call is a name, or {"name": "...", "args": {...}}'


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
            raise InputError(f"{line}: `{key}` cannot be read; {_CALL_SHAPE}")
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


MAX_BYTES = 20_000_000
MAX_CASES = 10_000
MAX_MESSAGES = 100

_SHAPE = 'a case is {"input": "...", "expected": "..."}'
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Case:
    messages: tuple[str, ...] = ()  # sent in order, in one thread
    expected: tuple[str, ...] = ()  # any one will do
    line: int | None = None
    calls: tuple[WantedCall, ...] = ()
    not_calls: tuple[WantedCall, ...] = ()

    def accepts_calls(self, events: Sequence[Json]) -> bool:
        """Judge a ledger. A call that may have succeeded counts against it, and never for it."""
        made = [event for event in events if event["type"] == "tool"]
        succeeded = [event for event in made if event["ok"]]
        possibly = [event for event in made if event["ok"] or event.get("outcome") == "unknown"]
        return all(call.is_among(succeeded) for call in self.calls) and not any(
            call.is_among(possibly) for call in self.not_calls
        )

    def accepts(self, reply: str | None) -> bool:
        text = _folded(reply or "")
        return not self.expected or any(_holds(text, _folded(one)) for one in self.expected)


def read_cases(path: Path, encoding: str | None = None) -> list[Case]:
    """Read JSON, or a table with a column `input`."""
    text = read_text(path, MAX_BYTES, encoding)
    as_json = is_json(text) or path.suffix.lower() in (".json", ".jsonl")
    # Numbers stay as they are written.
    rows = (
        json_records(text, parse_int=str, parse_float=str)
        if as_json
        else table_records(text, ["input"])
    )
    cases: dict[tuple[str, ...], Case] = {}
    try:
        for line, row in rows:
            case = _case(row, line)
            if earlier := cases.get(case.messages):
                raise InputError(f"{line}: the input repeats that of line {earlier.line}")
            if len(cases) == MAX_CASES:
                raise InputError(f"{line}: more than {MAX_CASES:,} cases")
            cases[case.messages] = case
    except InputError as error:
        raise InputError(f"{path}:{error}") from None
    if not cases:
        raise InputError(f"{path}: holds no case; {_SHAPE}")
    return list(cases.values())


def check_names(cases: Sequence[Case], toolboxes: Sequence[Toolbox], path: Path) -> None:
    """Refuse a misspelt name, with which `not_calls` would pass whatever happened."""
    tools = {name: tool for toolbox in toolboxes for name, tool in toolbox.tools.items()}
    for case in cases:
        for call in (*case.calls, *case.not_calls):
            try:
                if call.name not in tools:
                    nearest = closest(call.name, tools)
                    raise InputError(f"no tool is named {call.name!r}; the nearest is {nearest!r}")
                for name in call.args:
                    known_argument(name, tools[call.name].argument_types, call.name, ())
            except InputError as error:
                raise InputError(f"{path}:{case.line}: {error}") from None


def _case(row: Any, line: int) -> Case:
    if not isinstance(row, dict):
        raise InputError(f"{line}: {_SHAPE}")
    fields = {_folded(key): value for key, value in row.items()}
    messages = _texts(fields.get("input"), "input", line)
    calls, not_calls = (read_calls(fields.get(key), key, line) for key in ("calls", "not_calls"))
    only_calls = (calls or not_calls) and not fields.get("expected")
    expected = () if only_calls else _texts(fields.get("expected"), "expected", line)
    if len(messages) > MAX_MESSAGES:
        raise InputError(f"{line}: more than {MAX_MESSAGES} messages")
    return Case(messages, expected, line, calls, not_calls)


def _texts(value: Any, key: str, line: int) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        raise InputError(f"{line}: `{key}` must be text, or a list of texts; {_SHAPE}")
    return tuple(storable(item.strip()) for item in items)


def _folded(text: str) -> str:
    flat = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _THOUSANDS.sub("", flat.replace("’", "'").replace("−", "-"))


def _holds(text: str, wanted: str) -> bool:
    """Match whole words and numbers: 4 is not in 42, 4.5 or -4. Japanese has no word ends."""
    before = after = ""
    if wanted[0].isdigit():
        before = r"(?<![\da-z])(?<!\d\.)(?<!(?<![\da-z])-)"
    elif _is_spaced(wanted[0]):
        before = r"(?<![\da-zß-ԯ])"
    if wanted[-1].isdigit():
        after = r"(?!\d|\.0*[1-9])"
    elif _is_spaced(wanted[-1]):
        after = r"(?![\da-zß-ԯ])"
    return re.search(before + re.escape(wanted) + after, text) is not None


def _is_spaced(character: str) -> bool:
    """Return whether it is a Latin, Greek or Cyrillic letter."""
    return character.isalpha() and character <= "ԯ"
