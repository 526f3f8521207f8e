"""The record: every attempt to call a tool, and every text with its author."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from memory_bandit.events import Outcome
from memory_bandit.rules.arguments import Arguments

NEVER = -1
# Characters of a tool's own text that are kept, unless the model is shown more.
MAX_RECORDED_RESULT = 1_000_000

SUCCEEDED: tuple[Outcome, ...] = ("ok",)
MAY_HAVE_SUCCEEDED: tuple[Outcome, ...] = ("ok", "unknown")
STARTED: tuple[Outcome, ...] = ("ok", "failed", "unknown")


@dataclass(frozen=True)
class Attempt:
    """One call. `args` are JSON values, after validation and with the defaults."""

    name: str
    args: dict[str, Any]
    result: str  # the tool's own text; empty if it gave none
    turn: int
    outcome: Outcome = "ok"

    @property
    def data(self) -> Any:
        """The JSON value that the tool returned or wrote, else None."""
        try:
            return json.loads(self.result)
        except (ValueError, RecursionError):
            return None


@dataclass(frozen=True)
class Message:
    """What the user said, or was told."""

    role: Literal["user", "assistant"]
    text: str
    turn: int


@dataclass(frozen=True)
class Text:
    """A text that the model may copy from, or, if its own, one that it gave a tool to keep."""

    author: Literal["user", "author", "tool", "model"]
    text: str
    asked: str = ""  # for a result, the model's arguments


class Record:
    """It only grows. A place is an index into `attempts`."""

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self.calls: list[Attempt] = []  # the successful ones
        self.messages: list[Message] = []
        self.texts: list[Text] = []
        self.texts_seen = 0  # how many of them came before the model's latest reply
        self.withheld: set[str] = set()  # the user's messages that a check stopped
        self.turn_began = 0  # the place of this turn's first attempt
        self._approvals: set[object] = set()
        self._arguments: list[Arguments] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        self._last_overlapped: dict[str, int] = {}
        # For each kind of question: how many attempts are indexed, and the latest by answer.
        self._indexes: dict[object, tuple[int, dict[tuple[str, ...], int]]] = {}

    def begin_turn(self) -> None:
        self.turn_began = len(self.attempts)
        self._approvals.clear()

    def begin_visit(self) -> None:
        """Number all earlier turns 0, since each visit of a parent graph counts its own from 1."""
        lists: list[list[Any]] = [self.attempts, self.calls, self.messages]
        for entries in lists:
            entries[:] = [replace(one, turn=0) if one.turn else one for one in entries]

    def add(self, attempt: Attempt, arguments: Arguments, overlapped: Collection[str] = ()) -> None:
        """Add an attempt, which began while earlier calls of the tools `overlapped` still ran."""
        place = len(self.attempts)
        self._arguments.append(arguments)
        self.attempts.append(attempt)
        self._places[attempt.name].append(place)
        self._last_overlapped |= dict.fromkeys(overlapped, place)
        if attempt.outcome == "ok":
            self.calls.append(attempt)
        if self._approvals:
            self._approvals.discard((attempt.name, arguments.keys()))

    def approve(self, tool: str, arguments: Arguments) -> None:
        self._approvals.add((tool, arguments.keys()))

    def is_approved(self, tool: str, arguments: Arguments) -> bool:
        """Tell whether a person has allowed this very call, and no attempt has used that up."""
        return (tool, arguments.keys()) in self._approvals

    def latest(
        self, tool: str, outcomes: tuple[Outcome, ...], agreeing: Mapping[str, str] | None = None
    ) -> int:
        """Find the place of the tool's last such attempt, or `NEVER`, as fast in any turn.

        `agreeing` maps names of its arguments to the `Arguments.key` that each must have.
        """
        wanted, places = agreeing or {}, self._places[tool]
        question = (tool, outcomes, *wanted)
        indexed, index = self._indexes.get(question, (0, {}))
        for place in (new := places[indexed:]):
            if self.attempts[place].outcome in outcomes:
                index[tuple(map(self._arguments[place].key, wanted))] = place
        self._indexes[question] = indexed + len(new), index
        return index.get(tuple(wanted.values()), NEVER)

    def latest_effect(self, tool: str) -> int:
        """Find the last place at which the tool may have acted. An overdue call acts late."""
        return max(self.latest(tool, MAY_HAVE_SUCCEEDED), self._last_overlapped.get(tool, NEVER))
