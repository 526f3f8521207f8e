"""A thread's successful calls, indexed so that a rule takes the same time in any turn."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory_bandit.state import Json

NEVER = -1


@dataclass(frozen=True)
class PastCall:
    """A successful call. `args` are JSON values, after validation and with the defaults."""

    name: str
    args: dict[str, Any]
    result: str
    turn: int


class CallLog:
    """It only grows. A place is an index into `calls`."""

    def __init__(self) -> None:
        self.calls: list[PastCall] = []
        self.turn_began = 0  # the place of this turn's first call
        self._places: dict[str, list[int]] = defaultdict(list)
        # By tool and argument names: how many calls are indexed, and the latest with each value.
        self._indexes: dict[tuple[str, ...], tuple[int, dict[str, int]]] = {}

    def begin_turn(self) -> None:
        self.turn_began = len(self.calls)

    def add(self, call: PastCall) -> None:
        self._places[call.name].append(len(self.calls))
        self.calls.append(call)

    def latest(self, tool: str, agreeing: Json | None = None) -> int:
        """The place of the tool's last call that had these arguments, or `NEVER`."""
        places = self._places[tool]
        if not agreeing:
            return places[-1] if places else NEVER
        names = sorted(agreeing)
        indexed, index = self._indexes.get((tool, *names), (0, {}))
        for place in places[indexed:]:
            index[_key(self.calls[place].args, names)] = place
        self._indexes[tool, *names] = len(places), index
        return index.get(_key(agreeing, names), NEVER)


def _key(args: Json, names: Sequence[str]) -> str:
    return json.dumps([_comparable(args.get(name)) for name in names], sort_keys=True)


def _comparable(value: Any) -> Any:
    """Two tools may type one id differently, so 7, 7.0 and "7" agree."""
    if isinstance(value, dict):
        return {str(key): _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if type(value) in (int, float) else value
